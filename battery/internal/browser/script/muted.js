// Reports the crashes that a page keeps from the console, and so from DevTools: it cancels
// the error's event, or replaces console.error. Its visitors meet them all the same.

const setTimer = setTimeout.bind(window);

/** Routers and players throw other errors on purpose, and mute them for that reason. @param {unknown} value */
const isCrash = (value) => /^(Type|Reference|Range)Error: (?!Failed to fetch($| \()|network error$|NetworkError)/.test(agent.describe(value));

/** @param {string} kind @param {string} how @param {unknown} error */
const report = (kind, how, error) => agent.report(kind, { name: how, text: agent.describe(error), at: agent.stackOf(error) });

/** This listener is the first, so it looks again once the page's have run. @param {Event} event @param {string} how @param {unknown} error */
const reportIfCancelled = (event, how, error) => {
  if (isCrash(error)) setTimer(() => event.defaultPrevented && report("muted", how, error));
};

const rejection = "unhandled rejection: ";
window.addEventListener("error", (event) => reportIfCancelled(event, "uncaught ", event.error), true);
window.addEventListener("unhandledrejection", (event) => reportIfCancelled(event, rejection, event.reason), true);
window.addEventListener("rejectionhandled", ({ reason }) => isCrash(reason) && setTimer(() => report("muted-handled", rejection, reason)), true);

let current = console.error;
/** Those that need no wrapper: the browser's own, and the wrappers themselves. */
const heard = new WeakSet([current]);
/** The page's latest function, its wrapper, and what that replaced. @type {{value: Function, wrapper: Function, replaced: typeof console.error} | undefined} */
let latest;
/** Wrappers that a page has taken for the function before its own, and that function. @type {WeakMap<Function, Function>} */
const mistaken = new WeakMap();
Reflect.defineProperty(console, "error", {
  configurable: true,
  enumerable: true,
  get: () => current,
  set(value) {
    if (this !== console) return void Reflect.defineProperty(this, "error", { value, configurable: true, enumerable: true, writable: true });
    let replaced = current;
    // A page that sets its function again did not know it in the wrapper. It calls that next, which must not lead back to it.
    if (latest && latest.value === value && latest.wrapper === current) mistaken.set(current, (replaced = latest.replaced));
    current = value;
    if (typeof value !== "function" || heard.has(value)) return;
    /** @type {typeof console.error} */
    const wrapper = agent.proxy(value, {
      apply(target, self, args) {
        const crash = args.find((arg) => Error.prototype.isPrototypeOf(arg) && isCrash(arg));
        if (crash) report("muted", "console.error: ", crash);
        return Reflect.apply(mistaken.get(wrapper) ?? target, self, args);
      },
    });
    current = wrapper;
    latest = { value, wrapper, replaced };
    heard.add(wrapper);
  },
});
