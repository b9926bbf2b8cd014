// Says what a page has put before the person since a call began.

const { aria, squeeze } = agent;

const controlRoles = /^(button|link|checkbox|radio|switch|menuitem|textbox|combobox|spinbutton)$/;
const mostControls = 20;
const mostTexts = 8;

/** @param {Element} element */
const usable = (element) => agent.visible(element) && !aria.hidden(element);

/** @param {Element} element */
const nameOf = (element) => squeeze(aria.name(element));

/** @param {Element} element */
const enabled = (element) => aria.states.disabled(element) === "false";

const controls = () => agent.queryAll("a, button, input, select, textarea, [role]").filter((element) => controlRoles.test(aria.role(element)) && usable(element));

/** The elements that show a text of their own, each with all that it reads. @returns {Map<Element, string>} */
function texts() {
  /** @param {Element} element */
  const hasText = (element) => [...element.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.nodeValue?.trim());
  const shown = agent.queryAll("*").filter((element) => hasText(element) && usable(element));
  return new Map(shown.map((element) => [element, squeeze(/** @type {HTMLElement} */ (element).innerText ?? "")]));
}

/** A framework may keep an element and change what it says, so each is remembered with its words. @param {Element} element */
const stateOf = (element) => `${enabled(element)} ${nameOf(element)}`;

let before = { controls: new Map(), texts: new Map() };

agent.commands.markScene = () => {
  before = { controls: new Map(controls().map((element) => [element, stateOf(element)])), texts: texts() };
};

/** @param {Element} element */
const dialogOf = (element) => element.closest("dialog, [role=dialog], [role=alertdialog]");

/** @param {string} role @param {string} name @returns {SelectorPart} */
const byRole = (role, name) => ({ engine: "role", role, index: 0, text: name ? { operator: "=", value: name, flags: "" } : undefined });

/** Selects a control by role and name, and more narrowly only where another has both. @param {Element} element */
function selectorOf(element) {
  const [role, name, dialog] = [aria.role(element), nameOf(element), dialogOf(element)];
  let parts = [byRole(role, name)];
  let written = `role=${role}` + (name && `[name="${name.replace(/["\\]/g, "\\$&")}"]`);
  // A modal dialog hides the page's own button of that name, which is there again when nobody is asked.
  const hadNamesake = [...before.controls].some(([other, state]) => other !== element && state.endsWith(` ${name}`));
  if (dialog && (hadNamesake || agent.select(parts).length > 1)) {
    parts = [byRole(aria.role(dialog), ""), ...parts];
    written = `role=${aria.role(dialog)} >> ${written}`;
  }
  const matches = agent.select(parts);
  return matches.length > 1 ? `${written} >> nth=${matches.indexOf(element)}` : written;
}

/** The controls of the latest question. @type {Element[]} */
let asking = [];

/** @param {SelectorPart[]} selector */
agent.commands.isInQuestion = (selector) => agent.select(selector).some((match) => asking.some((control) => match.contains(control) || control.contains(match)));

/** @param {string} form the tool's name if it is a form, whose buttons were there before */
agent.commands.sceneChanges = (form) => {
  /** @param {any} element */
  const endsForm = (element) => form && element.form?.getAttribute("toolname") === form && /^(submit|reset|image)$/.test(element.type);
  const all = controls();
  // A list that is drawn afresh has new elements that are no news.
  const redrawn = new Set([...before.controls].filter(([element]) => !element.isConnected).map(([, state]) => state));
  /** @param {Element} element */
  const isNew = (element) => before.controls.get(element) !== stateOf(element) && (dialogOf(element) || !redrawn.has(stateOf(element)));
  const appeared = all.filter((element) => isNew(element) || endsForm(element));
  const inDialog = appeared.filter(dialogOf);
  asking = inDialog.length > 0 ? inDialog : appeared;

  const known = new Set(before.texts.values());
  const changed = [...texts()].filter(([element, text]) => text && !known.has(text) && !all.some((control) => control.contains(element)));
  const outermost = changed.filter(([element]) => !changed.some(([other]) => other !== element && other.contains(element)));
  return {
    inDialog: inDialog.length > 0,
    texts: outermost.slice(0, mostTexts).map(([, text]) => text.slice(0, 2000)),
    controls: asking.slice(0, mostControls).map((/** @type {any} */ element) => ({
      role: aria.role(element),
      name: nameOf(element),
      selector: selectorOf(element),
      disabled: !enabled(element),
      formAction: endsForm(element) ? element.type.replace("image", "submit") : "",
    })),
  };
};
