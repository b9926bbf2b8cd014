/**
 * Runs in each document after the agent, and tells Go what DevTools would and WebDriver BiDi does not.
 * @param {Agent & {evaluate?: (script: string) => Promise<string>}} agent
 * @param {(message: string) => void} channel takes a bridgeMessage
 */
function bridge(agent, channel) {
  "use strict";
  // Taken now, since a page may replace them.
  const { stringify } = JSON;
  const { then } = Promise.prototype;
  const { addEventListener } = EventTarget.prototype;
  const NativeError = Error;
  const run = eval;

  /** @param {string} kind @param {object} [fields] */
  const send = (kind, fields) => channel(stringify({ kind, ...fields }));
  /** @param {string} type @param {(event: any) => void} listener */
  const on = (type, listener) => addEventListener.call(window, type, (event) => event.isTrusted && event.target === window && listener(event), true);

  send("created", { text: origin });
  if (window === top) {
    addEventListener.call(window, "beforeunload", (event) => event.isTrusted && send("leaving"));
    // The protocol is silent about going back from a fragment.
    on("popstate", () => send("moved", { text: location.href }));
  }

  /** As DevTools does, this passes over toJSON. @this {any} @param {string} key */
  function asItIs(key) {
    return this[key];
  }
  agent.evaluate = async (script) => {
    try {
      return stringify({ value: await run(script) }, asItIs);
    } catch (error) {
      return stringify({ thrown: agent.describe(error) });
    }
  };

  // Errors.

  /** @param {any} value */
  const isError = (value) => typeof value?.message === "string" && typeof value.stack === "string";

  /** Gives an id by which to withdraw it. @param {Event} event @param {object} fields */
  function thrown(event, fields) {
    const id = `${performance.timeOrigin} ${event.timeStamp} ${++exceptions}`;
    send("thrown", { id, ...fields });
    // This listener is the first, and one of the page's may yet deal with it.
    const end = agent.expect("error");
    agent.sleep(0).then(() => {
      if (event.defaultPrevented) send("handled", { id });
      end();
    });
    return id;
  }
  let exceptions = 0;

  on("error", (/** @type {ErrorEvent} */ event) => {
    // With no line it is from another origin's script, and left to the log, or no exception at all.
    if (!event.lineno) return;
    const at = `    at ${event.filename}:${event.lineno}:${event.colno || 1}\n`;
    const text = event.error == null ? event.message : agent.describe(event.error);
    thrown(event, { text, stack: agent.stackOf(event.error) || at, at });
  });

  /** @type {WeakMap<object, string>} */
  const rejections = new WeakMap();
  on("unhandledrejection", (/** @type {PromiseRejectionEvent} */ event) => {
    const stack = agent.stackOf(event.reason);
    rejections.set(event.promise, thrown(event, { rejection: true, text: agent.describe(event.reason), stack, at: stack }));
  });
  on("rejectionhandled", ({ promise }) => rejections.has(promise) && send("handled", { id: rejections.get(promise) }));

  agent.wrap(console, "error", (target, self, args) => {
    const at = agent.stackOf(new NativeError());
    const error = args.find(isError);
    const text = args.map((arg) => agent.describe(arg)).join(" ");
    send("console", { text, error: error && agent.describe(error), stack: agent.stackOf(error) || at, at });
    return Reflect.apply(target, self, args);
  });

  // Work that Go learns of late, or never. A request is announced by another process, and workers are out of reach.

  agent.wrap(window, "fetch", (target, self, args) => {
    const end = agent.expect("fetch");
    // The page gets the derived promise, so a rejection that it ignores is still unhandled.
    return then.call(Reflect.apply(target, self, args), (response) => (end(), response), (error) => {
      end();
      throw error;
    });
  });

  /** Notes work that ends with one of some events, or after a time. @param {EventTarget} target @param {string} kind @param {string[]} types */
  function expectEvent(target, kind, types) {
    const end = agent.expect(kind);
    for (const type of types) addEventListener.call(target, type, () => end(), { once: true });
    agent.sleep(agent.config.settleMs).then(() => end(true));
  }

  // What a page adds is still parsed and run after its request has ended. The page's own load covers what came before.
  const loads = "iframe:is([src], [srcdoc]):not([loading=lazy]), script[src]:not([nomodule]), link[rel=stylesheet]";
  const additions = new MutationObserver((records) => {
    for (const node of records.flatMap((record) => [...record.addedNodes])) {
      if (!(node instanceof Element)) continue;
      for (const element of node.matches(loads) ? [node] : node.querySelectorAll(loads)) expectEvent(element, "load", ["load", "error"]);
    }
  });
  addEventListener.call(window, "DOMContentLoaded", () => additions.observe(document, { childList: true, subtree: true }), true);

  for (const [owner, method, ends] of /** @type {const} */ ([[XMLHttpRequest, "send", ["loadend"]], [Worker, "postMessage", ["message", "error"]]])) {
    agent.wrap(owner.prototype, method, (target, self, args) => {
      const result = Reflect.apply(target, self, args);
      expectEvent(self, method, [...ends]);
      return result;
    });
  }
  for (const [name, ends] of /** @type {const} */ ([["Worker", ["message", "error"]], ["WebSocket", ["open", "close"]]])) {
    const { prototype } = window[name];
    const watched = agent.proxy(window[name], {
      construct(target, args, newTarget) {
        const made = Reflect.construct(target, args, newTarget);
        expectEvent(made, name, [...ends]);
        return made;
      },
    });
    Object.defineProperty(window, name, { value: watched });
    Object.defineProperty(prototype, "constructor", { value: watched });
  }
}
