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
  const listing = { engine: !!agent.adopt(), tools: /** @type {object[]} */ ([]), forms: [...forms.keys()], refusal: "" };
  try {
    // Fields are read by name, since an interface object has none of its own.
    listing.tools = (await entries(origins)).map((entry) => ({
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
  agent.commands.markTimers();
  try {
    let result = await agent.engine?.execute(entry, convention.textInput ? stringify(input) : input, { signal });
    if (convention.quotesText && typeof result === "string" && result.startsWith('"')) result = parse(result);
    return (typeof result === "string" ? result : (stringify(result) ?? "")).length > limit ? { tooLarge: true } : { result };
  } catch (error) {
    return { error: agent.describe(error) };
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

/** Sends what a page gets when it goes into the back/forward cache and comes out again. */
agent.commands.imitateCache = async () => {
  window.dispatchEvent(new PageTransitionEvent("pagehide", { persisted: true }));
  await agent.sleep(0);
  window.dispatchEvent(new PageTransitionEvent("pageshow", { persisted: true }));
};
