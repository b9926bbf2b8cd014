// An element's role, accessible name and states, as assistive technology and Playwright see them.

/** @param {any} node @returns {Element | null} the element that it is drawn in */
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;

/** @param {Element | null} element @param {string} selector @returns {Element | null} */
const closest = (element, selector) => (!element || element.matches(selector) ? element : closest(parentOf(element), selector));

const named = ":is([aria-label], [aria-labelledby])";
const sectioning = "article, aside, main, nav, section, [role=article], [role=complementary], [role=main], [role=navigation], [role=region]";

/** HTML's own roles. The first selector that matches decides. @type {[string, string][]} */
const implicitRoles = [
  [":is(a, area)[href]", "link"],
  ["button, input:is([type=button], [type=submit], [type=reset], [type=image], [type=file])", "button"],
  ["input[type=checkbox]", "checkbox"],
  ["input[type=radio]", "radio"],
  ["input[type=range]", "slider"],
  ["input[type=number]", "spinbutton"],
  ["input[type=hidden]", ""],
  ["input[list]", "combobox"],
  ["input[type=search]", "searchbox"],
  ["input, textarea", "textbox"],
  ["select[multiple], select[size]:not([size='0'], [size='1']), datalist", "listbox"],
  ["select", "combobox"],
  ["h1, h2, h3, h4, h5, h6", "heading"],
  [`img[alt='']:not([title], ${named})`, "presentation"],
  ["img, svg", "img"],
  ["ul, ol, menu", "list"],
  ["li", "listitem"],
  ["nav", "navigation"],
  ["aside", "complementary"],
  [`header:not(:is(${sectioning}) *)`, "banner"],
  [`footer:not(:is(${sectioning}) *)`, "contentinfo"],
  [`section${named}`, "region"],
  [`form${named}`, "form"],
  ["fieldset, details", "group"],
  ["thead, tbody, tfoot", "rowgroup"],
  ["tr", "row"],
  ["th[scope=row], th[scope=rowgroup], tr:has(> td) > th:not([scope])", "rowheader"],
  ["th", "columnheader"],
  ["table:is([role=grid], [role=treegrid]) td", "gridcell"],
  ["td", "cell"],
  ["output", "status"],
  ["progress", "progressbar"],
  ["hr", "separator"],
  ["p", "paragraph"],
  ["em", "emphasis"],
  ["del", "deletion"],
  ["ins", "insertion"],
  ["sub", "subscript"],
  ["sup", "superscript"],
  ["dt, dfn", "term"],
  ["dd", "definition"],
  ["html", "document"],
];
const ownRole = "article, blockquote, caption, code, dialog, figure, main, mark, math, meter, option, search, strong, table, time";

/** @param {Element} element */
function role(element) {
  const [given] = (element.getAttribute("role") ?? "").trim().split(/\s+/);
  // What takes the focus cannot be mere decoration.
  const overruled = /^(none|presentation)$/.test(given) && /** @type {HTMLElement} */ (element).tabIndex >= 0;
  if (given && !overruled) return given;
  if (element.matches(ownRole)) return element.localName;
  return implicitRoles.find(([selector]) => element.matches(selector))?.[1] ?? "";
}

/** A CSS selector for all that may have a role, which spares a large page the test of each element. @param {string} wanted */
const candidates = (wanted) => ["[role]", wanted, ...implicitRoles.filter(([, role]) => role === wanted).map(([selector]) => selector)].join(", ");

/** @param {Element} element @returns {boolean} */
function hidden(element) {
  if (closest(element, "[aria-hidden=true]")) return true;
  const style = getComputedStyle(element);
  // These have no box of their own.
  const parent = style.display === "contents" || element.matches("option, optgroup") ? parentOf(element) : null;
  if (parent) return style.display === "none" || hidden(parent);
  return !element.checkVisibility({ visibilityProperty: true });
}

/** @param {Element} element @returns {Element[]} */
function labelledBy(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  return (element.getAttribute("aria-labelledby") ?? "").split(/\s+/).flatMap((id) => root.getElementById(id) ?? []);
}

const namedByContent = new Set(
  "button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio row rowheader switch tab tooltip treeitem".split(" "),
);

/**
 * How far the computation of a name has come.
 * @typedef {object} Naming
 * @property {Set<Element>} visited
 * @property {boolean} [inner] the element is a part of another's name
 * @property {boolean} [referenced] aria-labelledby led here, and is not followed twice
 * @property {boolean} [withHidden] a hidden label still names its control
 */

/** The steps of the W3C's Accessible Name Computation, in their order. @param {any} element @param {Naming} naming @returns {string} */
function nameOf(element, naming) {
  if (naming.visited.has(element) || element.matches("script, style, noscript, template")) return "";
  if (naming.inner && !naming.withHidden && hidden(element)) return "";
  const references = naming.referenced ? [] : labelledBy(element);
  const fromReferences = fromLabels(references, { ...naming, referenced: true });
  if (fromReferences.trim()) return fromReferences;
  naming.visited.add(element);
  const value = naming.inner ? embeddedValue(element) : undefined;
  if (value !== undefined) return value;
  const sources = [
    () => element.getAttribute("aria-label"),
    () => fromMarkup(element, naming),
    () => (naming.inner || namedByContent.has(role(element))) && fromContent(element, naming),
    () => element.getAttribute("title"),
    () => element.getAttribute("placeholder"),
  ];
  let blank = "";
  for (const source of sources) {
    const text = source() || "";
    if (text.trim()) return text;
    blank ||= text;
  }
  return blank;
}

/** @param {Element[]} labels @param {Naming} naming */
const fromLabels = (labels, naming) => labels.map((label) => nameOf(label, { ...naming, inner: true, withHidden: hidden(label) })).join(" ");

/** A control inside a label stands for its value. @param {any} element @returns {string | undefined} */
function embeddedValue(element) {
  if (element.matches("input[type=password]")) return "";
  if (element.matches("select")) return [...element.selectedOptions].map((option) => option.label).join(" ");
  if (element.matches("input, textarea") && /^(textbox|searchbox|combobox|spinbutton|slider)$/.test(role(element))) return element.value;
  return undefined;
}

/** @param {any} element @param {Naming} naming @returns {string | null} */
function fromMarkup(element, naming) {
  if (element.matches("input:is([type=button], [type=submit], [type=reset])")) {
    return element.value || { submit: "Submit", reset: "Reset" }[/** @type {string} */ (element.type)];
  }
  if (element.labels?.length > 0) return fromLabels([...element.labels], naming);
  if (element.matches("img, area, input[type=image]")) return element.getAttribute("alt");
  if (!element.matches("fieldset, figure, table, svg")) return null;
  const caption = element.querySelector(":scope > :is(legend, figcaption, caption, title)");
  return caption && fromLabels([caption], naming);
}

/** @param {any} element @param {Naming} naming */
function fromContent(element, naming) {
  const assigned = element.assignedNodes?.() ?? [];
  const children = assigned.length > 0 ? assigned : [...(element.shadowRoot ?? element).childNodes];
  const parts = children.map((/** @type {any} */ child) => {
    if (child.nodeType === Node.TEXT_NODE) return child.data;
    if (child.nodeType !== Node.ELEMENT_NODE) return "";
    const text = nameOf(child, { ...naming, inner: true });
    return getComputedStyle(child).display === "inline" && child.localName !== "br" ? text : ` ${text} `;
  });
  return generated(element, "::before") + parts.join("") + generated(element, "::after");
}

/** The text that CSS adds, or its alternative after a slash. @param {Element} element @param {string} pseudo */
function generated(element, pseudo) {
  const { content, display } = getComputedStyle(element, pseudo);
  const text = /(?:^|\/ )"((?:\\.|[^"\\])*)"$/.exec(content)?.[1].replace(/\\(.)/g, "$1") ?? "";
  if (!text || display === "none") return "";
  return display === "inline" ? text : ` ${text} `;
}

/** Each is "true", "false", "mixed" or a number, or null if it does not apply. @type {Record<string, (element: any) => string | null>} */
const states = {
  checked(element) {
    if (!element.matches("input:is([type=checkbox], [type=radio])")) return element.ariaChecked ?? "false";
    return element.indeterminate ? "mixed" : String(element.checked);
  },
  pressed: (element) => element.ariaPressed ?? "false",
  selected: (element) => (element.matches("option") ? String(element.selected) : (element.ariaSelected ?? "false")),
  expanded: (element) => (element.matches("details") ? String(element.open) : element.ariaExpanded),
  disabled: (element) => String(element.matches(":disabled") || closest(element, "[aria-disabled]")?.ariaDisabled === "true"),
  level: (element) => /^h([1-6])$/.exec(element.localName)?.[1] ?? element.ariaLevel,
};

agent.aria = { role, candidates, hidden, labelledBy, states, name: (element) => nameOf(element, { visited: new Set() }) };
