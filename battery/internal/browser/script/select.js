// Finds what a selector names, in open shadow trees and frames of the same origin too. Package selector parses it.

/** @param {Element} element */
const innerRoot = (element) => element.shadowRoot ?? /** @type {HTMLIFrameElement} */ (element).contentDocument;

/**
 * @param {Document | ShadowRoot | Element} root
 * @param {string} css
 * @returns {Element[]}
 */
function search(root, css) {
  const found = [...root.querySelectorAll(css)];
  for (const element of [/** @type {Element} */ (root), ...root.querySelectorAll("*")]) {
    const inner = innerRoot(element);
    if (inner?.nodeType) found.push(...search(inner, css));
  }
  return found;
}

agent.queryAll = (css) => search(document, css);

agent.squeeze = (text) => text.replace(/[\u200b\u00ad]/g, "").replace(/\s+/g, " ").trim();

/** @param {SelectorPattern} pattern @returns {(text: string) => boolean} */
function matcher({ operator, value, flags }) {
  if (operator === "regexp") {
    const expression = new RegExp(value, flags);
    return (text) => expression.test(agent.squeeze(text));
  }
  /** @param {string} text */
  const plain = (text) => agent.squeeze(flags === "i" ? text.toLowerCase() : text);
  const wanted = plain(value);
  if (operator === "=") return (text) => plain(text) === wanted;
  const method = /** @type {const} */ ({ "*=": "includes", "^=": "startsWith", "$=": "endsWith" })[operator];
  return (text) => plain(text)[method](wanted);
}

/**
 * Returns a reader of elements' text, which remembers: each ancestor would read its whole subtree again.
 * @returns {(node: any) => string}
 */
function textReader() {
  const known = new Map();
  /** @param {any} node @returns {string} */
  const compute = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.matches?.("head, head *, script, style, noscript")) return "";
    if (node.matches?.("input:is([type=button], [type=submit])")) return node.value;
    return [...node.childNodes, ...(node.shadowRoot?.childNodes ?? [])].map(read).join("");
  };
  /** @param {any} node */
  const read = (node) => known.get(node) ?? known.set(node, compute(node)).get(node);
  return read;
}

/** The runs of text between an element's children. @param {Element} element */
function ownTexts(element) {
  if (element.matches("input")) return [textReader()(element)];
  const runs = [""];
  for (const child of element.childNodes) {
    if (child.nodeType === Node.TEXT_NODE) runs[runs.length - 1] += child.nodeValue;
    else if (child.nodeType === Node.ELEMENT_NODE) runs.push("");
  }
  return runs;
}

agent.labelsOf = (element, read = textReader()) => {
  const references = agent.aria.labelledBy(element);
  if (references.length > 0) return references.map(read);
  const given = element.getAttribute("aria-label");
  return given?.trim() ? [given] : [.../** @type {HTMLInputElement} */ (element).labels ?? []].map(read);
};

/** Each kind of selector, as a search inside one scope. @type {Record<string, (scope: any, part: Required<SelectorPart>) => Element[]>} */
const engines = {
  css: (scope, { css }) => search(scope, css),
  role(scope, { role, text, states = {} }) {
    const { aria } = agent;
    const named = text && matcher(text);
    return search(scope, aria.candidates(role))
      .filter((element) => aria.role(element) === role && !aria.hidden(element))
      .filter((element) => Object.entries(states).every(([state, value]) => aria.states[state](element) === value))
      .filter((element) => !named || named(aria.name(element)));
  },
  label(scope, { text }) {
    const [matches, read] = [matcher(text), textReader()];
    return search(scope, "*").filter((element) => agent.labelsOf(element, read).some(matches));
  },
  testid(scope, { text }) {
    const matches = matcher(text);
    return search(scope, "[data-testid]").filter((element) => matches(element.getAttribute("data-testid") ?? ""));
  },
  text(scope, { text }) {
    const [matches, read] = [matcher(text), textReader()];
    const elements = [...(scope === document ? [] : [scope]), ...search(scope, "*")].filter(read);
    if (text.operator === "=") return elements.filter((element) => ownTexts(element).some(matches));
    // The smallest element that holds the text.
    const holds = (/** @type {Element} */ element) => matches(read(element));
    return elements.filter((element) => holds(element) && ![...element.children, ...(element.shadowRoot?.children ?? [])].some(holds));
  },
};

agent.select = (parts) => {
  /** @type {any[]} */
  let found = [document];
  for (const part of parts) {
    if (part.engine === "nth") found = found.at(part.index) ? [found.at(part.index)] : [];
    else found = [...new Set(found.flatMap((scope) => engines[part.engine](scope, /** @type {Required<SelectorPart>} */ (part))))];
  }
  return found;
};
