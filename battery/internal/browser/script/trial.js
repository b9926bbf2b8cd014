// Finds the origin-trial tokens in meta tags, and which script wrote each: a third-party token counts only from its own.

/** @type {WeakMap<object, string>} */
const writers = new WeakMap();

/** @param {Function} target @param {any} self @param {any[]} args */
function noteWriter(target, self, args) {
  if (self instanceof HTMLMetaElement) writers.set(self, /at (.*):\d+:\d+/.exec(agent.caller())?.[1] ?? "");
  return Reflect.apply(target, self, args);
}

if (agent.config.watchTokens) {
  const content = /** @type {any} */ (Object.getOwnPropertyDescriptor(HTMLMetaElement.prototype, "content"));
  Object.defineProperty(HTMLMetaElement.prototype, "content", { ...content, set: agent.proxy(content.set, { apply: noteWriter }) });
  agent.wrap(Element.prototype, "setAttribute", noteWriter);
}

agent.commands.trialTokens = () =>
  [...document.querySelectorAll('head meta[http-equiv="origin-trial" i]')].map((meta) => ({
    token: meta.getAttribute("content") ?? "",
    script: writers.get(meta),
  }));
