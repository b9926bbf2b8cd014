// Lists and calls the site's tools, as an agent does.

const { parse, stringify } = JSON;

/** Schemas are JSON text on older engines. @param {unknown} schema */
const decoded = (schema) => (typeof schema === "string" ? parse(schema) : schema) ?? undefined;

/** @param {any} entry */
const inTopDocument = (entry) => (entry.source ?? entry.window ?? window) === window;

/**
 * The live entries, one for each name: the top document's, if a frame has the same.
 * @param {string[]} origins those of cross-origin frames, whose tools are listed only on request
 */
async function entries(origins) {
  const engine = agent.adopt();
  if (!engine) return [];
  const all = origins.length > 0 ? await engine.list({ fromOrigins: origins }).catch(() => engine.list()) : await engine.list();
  const byName = new Map();
  for (const entry of all) if (!byName.has(entry.name) || inTopDocument(entry)) byName.set(entry.name, entry);
  return [...byName.values()];
}

agent.commands.engine = () => {
  const engine = agent.adopt();
  return { kind: engine ? (engine.native ? "native" : "polyfill") : "absent", secure: isSecureContext };
};

/** @param {string[]} origins */
agent.commands.list = async (origins) => {
  const forms = new Map(agent.queryAll("form[toolname]").map((form) => [form.getAttribute("toolname") ?? "", form]));
  const listing = { engine: !!agent.adopt(), tools: /** @type {object[]} */ ([]), forms: [...forms.keys()], framed: /** @type {string[]} */ ([]), refusal: "", siteKeyed: window.originAgentCluster === false };
  try {
    const live = await entries(origins);
    listing.framed = live.filter((entry) => !inTopDocument(entry)).map((entry) => entry.name);
    // Fields are read by name, since an interface object has none of its own.
    listing.tools = live.map((entry) => ({
      name: entry.name,
      title: entry.title,
      description: entry.description,
      inputSchema: decoded(entry.inputSchema),
      outputSchema: decoded(entry.outputSchema),
      annotations: entry.annotations ?? undefined,
      autosubmit: agent.registered.has(entry.name) ? undefined : forms.get(entry.name)?.hasAttribute("toolautosubmit"),
    }));
  } catch (error) {
    listing.refusal = agent.describe(error);
  }
  return listing;
};

/**
 * Collects errors that the page catches. A hook library turns a tool's throw into an ordinary result, and so
 * loses its stack. All that shows of it is the test `instanceof Error`, whose answer stays the same here.
 */
function watchCaughtErrors() {
  /** @type {Set<Error>} */
  const errors = new Set();
  const isInstance = Function.prototype[Symbol.hasInstance];
  /** @this {Function} @param {any} value */
  function hasInstance(value) {
    const answer = isInstance.call(this, value);
    if (answer && errors.size < 100) errors.add(value);
    return answer;
  }
  const installed = !Object.hasOwn(Error, Symbol.hasInstance) && Reflect.defineProperty(Error, Symbol.hasInstance, { value: hasInstance, configurable: true });
  return { errors, stop: () => installed && Reflect.deleteProperty(Error, Symbol.hasInstance) };
}

/** Reports the caught error that a result quotes, if any. @param {Set<Error>} errors @param {string} result */
function reportQuoted(errors, result) {
  for (const error of errors) {
    const text = agent.describe(error);
    const message = text.slice(text.indexOf(": ") + 2);
    const quoted = message && [message, stringify(message).slice(1, -1)].some((form) => result.includes(form));
    if (quoted) return agent.report("caught", { text, at: agent.stackOf(error) });
  }
}

let caller = new AbortController();

/**
 * @param {string} name @param {object} input @param {string[]} origins
 * @param {{textInput: boolean, quotesText: boolean}} convention
 * @param {number} limit the longest result, in characters
 */
agent.commands.call = async (name, input, origins, convention, limit) => {
  caller = new AbortController();
  const { signal } = caller;
  const entry = (await entries(origins).catch(() => [])).find((entry) => entry.name === name);
  if (!entry) return { missing: true };
  agent.commands.markWork();
  const caught = watchCaughtErrors();
  try {
    let result = await agent.engine?.execute(entry, convention.textInput ? stringify(input) : input, { signal });
    if (convention.quotesText && typeof result === "string" && result.startsWith('"')) result = parse(result);
    const text = typeof result === "string" ? result : (stringify(result) ?? "");
    reportQuoted(caught.errors, text);
    return text.length > limit ? { tooLarge: true } : { result };
  } catch (error) {
    return { error: agent.describe(error) };
  } finally {
    caught.stop();
  }
};

agent.commands.abort = () => caller.abort();

/** Returns the script tools that are still there after a pagehide that is for good. @param {number} ms */
agent.commands.pagehide = async (ms) => {
  const own = [...agent.registered];
  window.dispatchEvent(new PageTransitionEvent("pagehide", { persisted: false }));
  /** @type {string[]} */
  let left = [];
  await agent.until(async () => {
    // A polyfill may stop answering on pagehide, which must not pass for an empty list.
    const names = await entries([]).then(
      (listed) => listed.filter(inTopDocument).map((entry) => entry.name),
      () => [...agent.registered],
    );
    left = own.filter((name) => names.includes(name));
    return left.length === 0;
  }, ms);
  return left.sort();
};

/** Sends what a page gets when it goes into the back/forward cache and comes out again, in Chromium's order. */
agent.commands.imitateCache = async () => {
  /** @param {string} type */
  const tellDocument = (type) => document.dispatchEvent(new Event(type, { bubbles: true }));
  const whileAway = { hidden: { value: true, configurable: true }, visibilityState: { value: "hidden", configurable: true } };

  window.dispatchEvent(new Event("beforeunload", { cancelable: true }));
  window.dispatchEvent(new PageTransitionEvent("pagehide", { persisted: true }));
  Object.defineProperties(document, whileAway);
  tellDocument("visibilitychange");
  tellDocument("freeze");
  await agent.sleep(0);
  tellDocument("resume");
  for (const name of Object.keys(whileAway)) Reflect.deleteProperty(document, name);
  tellDocument("visibilitychange");
  window.dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true }));
};
