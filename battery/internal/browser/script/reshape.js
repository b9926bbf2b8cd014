// Rehearses a spec draft: removes, renames or moves parts of the API for the page. The runner keeps agent.engine.

const global = /** @type {any} */ (window);

/** The dictionaries that engine.js shows through a view, with the members that no engine can do without. @type {Record<string, string[]>} */
const dictionaries = {
  ModelContextTool: ["name", "description", "execute"],
  ToolAnnotations: [],
  ModelContextRegisterToolOptions: [],
  ModelContextGetToolOptions: [],
  ModelContextExecuteToolOptions: [],
  ToolExecuteCallbackOptions: [],
};

/** The one instance of each interface that a member can move from. @type {Record<string, unknown>} */
const instances = { Window: window, Document: document, Navigator: navigator, ModelContext: agent.engine?.context };

/** @typedef {"made" | "caught-up" | "impossible"} Outcome */

/** @param {string} definition */
const holderOf = (definition) => (definition === "Window" ? global : global[definition]?.prototype);

/** @param {string} name @param {string} [to] @returns {Outcome} */
function reshapeDefinition(name, to) {
  if (name in dictionaries) return "impossible";
  // A name that is no global may be a dictionary, so its absence proves nothing.
  if (!global[name]) return to && global[to] ? "caught-up" : "impossible";
  if (to) global[to] = global[name];
  else for (const member of Object.keys(global[name].prototype)) delete global[name].prototype[member];
  delete global[name];
  return "made";
}

/** @param {string} definition @param {string} member @param {string} [to] @returns {Outcome} */
function reshapeMember(definition, member, to) {
  const [toDefinition, toMember = member] = to?.split(".") ?? [];
  if (definition in dictionaries) {
    if (to ? toDefinition !== definition : dictionaries[definition].includes(member)) return "impossible";
    (agent.renamed[definition] ??= {})[member] = to ? toMember : null;
    return "made";
  }
  const holder = holderOf(definition);
  const destination = to && holderOf(toDefinition);
  if (!holder || (to && !destination)) return "impossible";
  const descriptor = /** @type {any} */ (Object.getOwnPropertyDescriptor(holder, member));
  if (!descriptor) return !to || toMember in destination ? "caught-up" : "impossible";
  if (to && !Object.hasOwn(destination, toMember)) {
    if (toDefinition !== definition) {
      if (!instances[definition]) return "impossible";
      for (const part of ["value", "get", "set"]) descriptor[part] &&= descriptor[part].bind(instances[definition]);
    }
    Object.defineProperty(destination, toMember, descriptor);
  }
  delete holder[member];
  // An event goes with its handler attribute.
  if (member.startsWith("on") && toMember !== member) renameEvent(instances[definition], member.slice(2), toMember.slice(2));
  else if (member.startsWith("on") && !to) renameEvent(instances[definition], member.slice(2));
  return "made";
}

/** @param {unknown} source @param {string} type @param {string} [toType] */
function renameEvent(source, type, toType) {
  agent.wrap(EventTarget.prototype, "addEventListener", (target, self, args) => {
    if (self !== source || !agent.caller()) return Reflect.apply(target, self, args);
    if (args[0] === type) return agent.use(`ModelContext.on${type}`, undefined, true);
    return Reflect.apply(target, self, toType && args[0] === toType ? args.with(0, type) : args);
  });
}

const outcomes = agent.config.reshape.map(({ name, to }) => {
  const [definition, member] = name.split(".");
  if (!agent.engine) return "impossible";
  return member ? reshapeMember(definition, member, to) : reshapeDefinition(definition, to);
});

// The browser reads every dictionary member that it knows, so a registration that is aborted from the start shows which those are.
async function membersRead() {
  const read = new Set();
  /** @param {string} definition @param {any} dictionary */
  const spy = (definition, dictionary) =>
    new Proxy(dictionary, { get: (_, name) => (read.add(`${definition}.${String(name)}`), dictionary[name]) });
  const tool = { name: agent.probeName, description: "Never registered.", execute() {}, annotations: spy("ToolAnnotations", {}) };
  try {
    await agent.engine?.register(spy("ModelContextTool", tool), spy("ModelContextRegisterToolOptions", { signal: AbortSignal.abort() }));
  } catch {
    // Refused, as intended.
  }
  return read;
}

agent.commands.reshaped = async () => {
  const read = await membersRead();
  return agent.config.reshape.map(({ name, to }, i) => {
    const probed = /^(ModelContextTool|ToolAnnotations|ModelContextRegisterToolOptions)\./.test(name);
    if (outcomes[i] !== "made" || !probed || read.has(name)) return outcomes[i];
    return !to || read.has(to) ? "caught-up" : "impossible";
  });
};
