// The line to Go, and helpers for the other scripts.

const global = /** @type {any} */ (globalThis);
const send = global[agent.config.binding];
delete global[agent.config.binding];

// Taken now, since a page may replace them.
const { parse, stringify } = JSON;
const setTimer = setTimeout.bind(global);
const clearTimer = clearTimeout.bind(global);
const NativePromise = Promise;
const NativeURL = URL;
const { addEventListener } = EventTarget.prototype;

agent.commands = {};
agent.invoke = (command, args) => agent.commands[command](...parse(args));
agent.report = (kind, fields) => send(stringify({ kind, ...fields }));

agent.describe = (error) => {
  try {
    if (typeof error?.message === "string") return `${error.name ?? "Error"}: ${error.message}`;
    return typeof error === "object" ? stringify(error) : String(error);
  } catch {
    return "a value that cannot be shown";
  }
};

// A Proxy keeps the function's name and length, but always prints as nameless native code.
/** @type {WeakMap<Function, Function>} */
const originals = new WeakMap();

agent.proxy = (original, handler) => {
  const proxy = new Proxy(original, handler);
  originals.set(proxy, originals.get(original) ?? original);
  return proxy;
};

agent.ownerOf = (object, name) => {
  while (object && !Object.hasOwn(object, name)) object = Object.getPrototypeOf(object);
  return object;
};

agent.wrap = (object, name, apply) => {
  const owner = agent.ownerOf(object, name);
  const descriptor = owner && Object.getOwnPropertyDescriptor(owner, name);
  if (typeof descriptor?.value !== "function") return;
  Reflect.defineProperty(owner, name, { ...descriptor, value: agent.proxy(descriptor.value, { apply }) });
};

agent.wrap(Function.prototype, "toString", (target, self, args) => Reflect.apply(target, originals.get(self) ?? self, args));

agent.sleep = (ms) => new Promise((resolve) => setTimer(resolve, ms));

agent.within = (ms, promise) =>
  new NativePromise((resolve) => {
    const timer = setTimer(resolve, ms);
    promise.then(() => (clearTimer(timer), resolve()));
  });

// Tries again on each change of the document. Styles, frames and shadow trees change unseen, hence the tick.
agent.until = async (test, ms) => {
  const end = performance.now() + ms;
  for (let tick = 1; ; tick = Math.min(2 * tick, 32)) {
    const value = await test();
    if (value || performance.now() >= end) return value;
    /** @type {MutationObserver | undefined} */
    let observer;
    await new Promise((resolve) => {
      observer = new MutationObserver(resolve);
      observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
      setTimer(resolve, tick);
    });
    observer?.disconnect();
  }
};

// Also catches a wrong MIME type, a failed integrity check and a block by CSP.
global.window?.addEventListener(
  "error",
  (/** @type {Event} */ { target }) => {
    if (!(target instanceof HTMLScriptElement)) return;
    // An inline module whose import fails has no address but the page's.
    agent.report("script", { name: target.src || (target.type === "module" ? document.URL : "") });
  },
  true,
);

// A worker that does not load tells only its own object, with a plain Event. What it throws comes as an ErrorEvent.
for (const kind of ["Worker", "SharedWorker"]) {
  const NativeWorker = global.window?.[kind];
  if (!NativeWorker) continue;
  global[kind] = NativeWorker.prototype.constructor = agent.proxy(NativeWorker, {
    construct(target, args, subclass) {
      const worker = Reflect.construct(target, args, subclass);
      const { href } = new NativeURL(args[0], document.baseURI);
      addEventListener.call(worker, "error", (event) => event instanceof ErrorEvent || agent.report("script", { name: href }));
      return worker;
    },
  });
}
