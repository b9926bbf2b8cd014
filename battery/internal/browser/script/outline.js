// Describes what a page shows, for drafting a driver: its login form, its texts, and a sign that it is ready.

const { aria, squeeze } = agent;
const { stringify } = JSON;

/** @param {string} css */
const shown = (css) => agent.queryAll(css).filter(agent.visible);

/** @param {Element} element */
function selectorOf(element) {
  const label = squeeze(agent.labelsOf(element)[0] ?? "");
  const name = squeeze(aria.name(element));
  const field = element.getAttribute("name");
  if (label && element.matches("input")) return `label=${stringify(label)}`;
  if (name && !aria.hidden(element)) return `role=${aria.role(element)}[name=${stringify(name)}]`;
  if (field) return `${element.localName}[name=${stringify(field)}]`;
  if (element.id) return `#${CSS.escape(element.id)}`;
  return element.hasAttribute("type") ? `${element.localName}[type=${stringify(element.getAttribute("type"))}]` : `${element.localName}:not([type])`;
}

const typed = "input:is(:not([type]), [type=text], [type=email], [type=tel], [type=number], [type=password]):not([readonly], :disabled)";
const buttons = "button, input:is([type=submit], [type=button], [type=image]), [role=button]";
const signsIn = /\b(log|sign)[ -]?(in|on)\b|\b(continue|next|submit|enter|entrar|anmelden|connexion)\b/i;
const signsInElsewhere = /\b(with|google|apple|github|microsoft|facebook|sso|passkey)\b/i;

/** The field's form, or else the least that holds the field and a button. @param {HTMLInputElement} field */
function groupOf(field) {
  /** @type {Element} */
  let group = field.form ?? field;
  while (!field.form && group.parentElement && !hasButton(group)) group = group.parentElement;
  return group;
}

/** The eye beside a password is no such button. @param {Element} group */
const hasButton = (group) => [...group.querySelectorAll(buttons)].some((button) => signsIn.test(aria.name(button)));

agent.commands.loginForm = () => {
  const passwords = /** @type {HTMLInputElement[]} */ (shown("input[type=password]:not([autocomplete=new-password])"));
  // Two in one form are for choosing a password.
  const alone = passwords.find((field) => !field.form || field.form.querySelectorAll("input[type=password]").length === 1);
  const key = alone ?? /** @type {HTMLInputElement | undefined} */ (passwords.length ? undefined : shown("input[autocomplete~=username]")[0]);
  if (!key) return null;
  const group = groupOf(key);
  const within = (/** @type {string} */ css) => [...group.querySelectorAll(css)].filter(agent.visible);
  const own = within(buttons).filter((button) => !signsInElsewhere.test(aria.name(button)));
  const submits = own.filter((button) => /** @type {HTMLButtonElement} */ (button).type === "submit");
  const submit = [...submits, ...own].find((button) => signsIn.test(aria.name(button))) ?? (key.form && submits.at(-1));
  return {
    fields: /** @type {HTMLInputElement[]} */ ([...new Set([...within(typed), key])]).map((field) => ({
      selector: selectorOf(field),
      name: squeeze(aria.name(field)) || field.name || field.id,
      type: field.type,
    })),
    submit: submit ? selectorOf(submit) : "",
  };
};

/** @param {SelectorPart[]} selector */
agent.commands.isPassword = (selector) => agent.select(selector).some((element) => element.matches("input[type=password]"));

/** Each text on the page, with what holds it. */
agent.commands.texts = () =>
  shown("body, body *, :host *").flatMap((element) => {
    const role = aria.role(element);
    const isControl = /^(button|link)$/.test(role) && !aria.hidden(element);
    const hasOwnText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.nodeValue?.trim());
    if (element.matches("textarea") || !(isControl || hasOwnText)) return [];
    return {
      text: squeeze(isControl ? aria.name(element) : (element.textContent ?? "")).slice(0, 2000),
      control: isControl ? role : "",
      heading: element.closest("h1, h2, h3, [role=heading]") !== null,
      inFrame: element.closest("nav, header, [role=navigation], [role=banner]") !== null,
      announced: element.closest("output, [role=status], [role=alert], [aria-live]") !== null,
    };
  });

// None has a text or a class in it, so that rewording or restyling a page does not make it unready.
const structure = ["main h1", "main > *", "h1", "nav a[href]"];
const content = ["button", "input", "a[href]", "h2", "p"];

/** Prefers what the page's scripts made, since that is missing when they fail. */
agent.commands.readySign = async () => {
  const present = (/** @type {string} */ css) => shown(css).length > 0;
  /** @type {Document | undefined} */
  let served;
  try {
    const answer = await fetch(location.href, { cache: "force-cache", headers: { Accept: "text/html" }, redirect: "error" });
    served = new DOMParser().parseFromString(await answer.text(), "text/html");
  } catch {
    // The page's policy forbids it, and any sign will then do.
  }
  return structure.find((css) => present(css) && served?.querySelector(css) === null) ?? [...structure, ...content].find(present) ?? "";
};

/** Whether the app has changed its own path since the document was loaded. */
agent.commands.routedItself = () => {
  const [load] = performance.getEntriesByType("navigation");
  return URL.canParse(load?.name) && new URL(load.name).pathname !== location.pathname;
};
