// Says what the page has in place of something that a step did not find, as selectors to paste.

const { aria, squeeze } = agent;
const { stringify } = JSON;

const fields = /^(textbox|searchbox|combobox|listbox|spinbutton|slider)$/;
const controls = /^(button|link|checkbox|radio|switch|tab|option|menuitem\w*|treeitem|combobox)$/;

/** The roles that each step is likely to be meant for. Anything may be seen. @type {Record<string, RegExp | undefined>} */
const suitable = { fill: fields, select: fields, press: fields, click: controls, check: controls };

/** The ways to select an element. @param {Element} element @returns {string[]} */
function spellings(element) {
  /** @param {string | null | undefined} text @param {(text: string) => string} spell */
  const spelt = (text, spell) => (text?.trim() && text.length <= 200 ? [spell(squeeze(text))] : []);
  const role = aria.hidden(element) ? "" : aria.role(element);
  const isLeaf = element.childElementCount === 0 && !element.matches("textarea");
  return [
    ...spelt(role && aria.name(element), (name) => `role=${role}[name=${stringify(name)}]`),
    ...spelt(agent.labelsOf(element)[0], (label) => `label=${label}`),
    ...spelt(element.getAttribute("data-testid"), (id) => `testid=${id}`),
    ...spelt(element.getAttribute("id"), (id) => `#${CSS.escape(id)}`),
    ...spelt(isLeaf ? element.textContent : "", (text) => `text=${text}`),
  ];
}

/** @param {string} text */
const letterPairs = (text) => new Set(Array.from(text.slice(1), (_, i) => text.slice(i, i + 2).toLowerCase()));

/** Dice's coefficient, from 0 to 1. @param {Set<string>} a @param {Set<string>} b */
const likeness = (a, b) => (2 * [...a].filter((pair) => b.has(pair)).length) / (a.size + b.size);

/** @param {string} action @param {string} wanted the selector, and any text @param {number} count */
agent.commands.nearest = (action, wanted, count) => {
  const pairs = letterPairs(wanted);
  const candidates = agent
    .queryAll("*")
    .filter((element) => !element.matches("html, body") && agent.visible(element))
    .flatMap((element) => {
      const suits = suitable[action]?.test(aria.role(element));
      const scored = spellings(element).map((selector) => ({ selector, score: likeness(pairs, letterPairs(selector)) }));
      const [best] = scored.sort((a, b) => b.score - a.score);
      // A control of the right kind is worth naming however it reads. Anything else must be alike.
      if (!best || (suits === false && best.score < 0.6)) return [];
      return [best];
    });
  return [...new Set(candidates.sort((a, b) => b.score - a.score).map(({ selector }) => selector))].slice(0, count);
};
