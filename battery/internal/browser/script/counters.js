// Finds the numbers by which a page may show a call's effect, each as an expression that a driver can observe.

const { stringify } = JSON;

/**
 * @typedef {object} Counter
 * @property {string} name
 * @property {string} js
 * @property {boolean} [zeroIfAbsent] it reads 0 where what it counts does not exist yet
 */

/** @param {string} text */
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Short lines such as "Bookings: 2", "Basket (2)" and "2 items". @returns {Counter[]} */
function shownNumbers() {
  return (document.body?.innerText ?? "").split("\n").flatMap((line) => {
    if (/\d\s*(s|secs?|seconds?|min|minutes?)\b/.test(line)) return []; // a clock
    const label = /^(\D{0,20}\p{L}\D{0,20})\d+(?:\D{0,20})$/u.exec(line)?.[1];
    const noun = /^\d+ (\p{L}+?)s?(?: \D{0,30})?$/u.exec(line)?.[1];
    const pattern = label ? `${escaped(label)}(\\d+)` : noun && `(\\d+) ${noun}`;
    return pattern ? { name: label ?? `${noun}s`, js: `Number(/^${pattern}/m.exec(document.body.innerText)?.[1])` } : [];
  });
}

/** Lists and tables that have a name of their own, or lie in something that has. @returns {Counter[]} */
function listLengths() {
  return [...document.querySelectorAll("ul, ol, tbody, [role=list]")].flatMap((list) => {
    const holder = list.closest("[data-testid], [id], [aria-label]");
    const attribute = ["data-testid", "id", "aria-label"].find((name) => holder?.getAttribute(name));
    const name = attribute && holder?.getAttribute(attribute);
    // Digits and colons mark a generated id, and these hold an app whole or its passing notices.
    if (!name || /[\d:«]|^_*(root|app|next|nuxt|main)$|toast|notif|snack/i.test(name)) return [];
    const scope = attribute === "id" ? `#${CSS.escape(name)}` : `[${attribute}=${stringify(name)}]`;
    const items = list.localName === "tbody" ? "tr" : list.matches("ul, ol") ? "li" : "[role=listitem]";
    return { name, js: `document.querySelectorAll(${stringify(`${scope} ${items}`)}).length`, zeroIfAbsent: true };
  });
}

/** Lists in storage, whole or as a field. @param {"localStorage" | "sessionStorage"} store @returns {Counter[]} */
function storedLengths(store) {
  /** @template T @param {() => T} read @returns {T | undefined} */
  const attempt = (read) => {
    try {
      return read();
    } catch {
      return undefined; // storage may be denied, and may hold other than JSON
    }
  };
  return Object.entries(attempt(() => window[store]) ?? {}).flatMap(([key, text]) => {
    const value = /\d{3}|queue|event|analytic|\blogs?\b/i.test(key) ? undefined : attempt(() => JSON.parse(text));
    const read = `JSON.parse(${store}.getItem(${stringify(key)}))`;
    if (Array.isArray(value)) return { name: key, js: `${read}?.length ?? 0`, zeroIfAbsent: true };
    const lists = Object.keys(value ?? {}).filter((field) => Array.isArray(value[field]) && /^[a-z_]+$/i.test(field));
    return lists.map((field) => ({ name: field, js: `${read}?.${field}?.length ?? 0`, zeroIfAbsent: true }));
  });
}

agent.commands.counters = () => {
  const all = [shownNumbers(), listLengths(), storedLengths("localStorage"), storedLengths("sessionStorage")];
  return all.flatMap((kind) => [...new Map(kind.map((counter) => [counter.js, counter])).values()].slice(0, 30));
};
