// Takes hold of the API for the runner, and follows the site's tools: registered, started, returned, threw.

agent.probeName = "watcher_probe";
agent.renamed = {};
agent.registered = new Set();

/** @param {unknown} value */
const isObject = (value) => Object(value) === value;

/**
 * Shows the engine a dictionary of the page's, with some members replaced, and as a rehearsal has it.
 * The Proxy is not over the dictionary itself, since a frozen one could then not be overridden.
 * @param {any} source
 * @param {(name: string) => string | null} sourceName null for a member that is gone
 * @param {Record<string, (value: any) => unknown>} [replace]
 */
function view(source, sourceName, replace = {}) {
  if (!isObject(source)) return source;
  /** @param {string | symbol} name */
  const read = (name) => {
    if (typeof name !== "string") return source[name];
    const from = sourceName(name);
    const value = from === null ? undefined : source[from];
    return Object.hasOwn(replace, name) ? replace[name](value) : value;
  };
  return new Proxy(
    {},
    {
      get: (_, name) => read(name),
      has: (_, name) => name in source,
      ownKeys: () => Reflect.ownKeys(source),
      getOwnPropertyDescriptor(_, name) {
        const descriptor = Reflect.getOwnPropertyDescriptor(source, name);
        return descriptor && { value: read(name), enumerable: descriptor.enumerable, writable: true, configurable: true };
      },
    },
  );
}

/**
 * Records the members of a dictionary that the page passes, and returns the engine's view of it.
 * @param {string} definition @param {any} source @param {string} at
 * @param {Record<string, (value: any) => unknown>} [replace]
 */
function passed(definition, source, at, replace) {
  if (isObject(source)) for (const name in source) agent.use(`${definition}.${name}`, at);
  const renamed = agent.renamed[definition] ?? {};
  return view(source, (name) => (Object.hasOwn(renamed, name) ? renamed[name] : name), replace);
}

/** The other way round: the page's view of the second argument of execute. @param {any} options */
function received(options) {
  const definition = "ToolExecuteCallbackOptions";
  const renamed = agent.renamed[definition] ?? {};
  return view(options, (name) => {
    if (name !== "then") agent.use(`${definition}.${name}`, undefined, !(name in options));
    if (Object.hasOwn(renamed, name)) return null;
    return Object.keys(renamed).find((old) => renamed[old] === name) ?? name;
  });
}

/** @param {string} name @param {unknown} execute */
function follow(name, execute) {
  if (typeof execute !== "function") return execute;
  /** @param {unknown} error */
  const threw = (error) => {
    agent.report("threw", { name, at: agent.stackOf(error), text: agent.describe(error) });
    throw error;
  };
  /** @param {unknown} value */
  const returned = (value) => {
    agent.report("returned", { name, missing: value === undefined });
    return value;
  };
  return agent.proxy(execute, {
    apply(target, self, args) {
      agent.report("started", { name });
      args[1]?.signal?.addEventListener("abort", () => agent.report("aborted", { name }));
      let result;
      try {
        result = Reflect.apply(target, self, args.length > 1 ? args.with(1, received(args[1])) : args);
      } catch (error) {
        threw(error);
      }
      return typeof result?.then === "function" ? result.then(returned, threw) : returned(result);
    },
  });
}

/**
 * Whether the page's own polyfill is making a tool of a form. The stack cannot tell, since that polyfill is a script of the site.
 * @param {any} tool
 */
function madeOfForm(tool) {
  if (!agent.config.ownPolyfill || !("agentInvoked" in SubmitEvent.prototype)) return false;
  const same = (/** @type {unknown} */ a, /** @type {unknown} */ b) => String(a ?? "").trim() === String(b ?? "").trim();
  return agent
    .queryAll("form[toolname]")
    .some((form) => same(form.getAttribute("toolname"), tool.name) && same(form.getAttribute("tooldescription"), tool.description));
}

/** The errors of withdrawn registrations. An aborted fetch has the very same words. */
const withdrawals = new WeakSet();

/** @param {Function} target @param {unknown} self @param {any[]} args */
function registerTool(target, self, args) {
  const [tool, options] = args;
  if (!isObject(tool) || tool.name === agent.probeName) return Reflect.apply(target, self, args);
  const at = madeOfForm(tool) ? "" : agent.caller();
  const name = String(tool.name);
  const shown = [
    passed("ModelContextTool", tool, at, {
      execute: (execute) => follow(name, execute),
      annotations: (annotations) => passed("ToolAnnotations", annotations, at),
    }),
    passed("ModelContextRegisterToolOptions", options, at),
  ];
  const signal = shown[1]?.signal;
  const accepted = () => {
    agent.report("registered", { name });
    if (!at || signal?.aborted) return;
    agent.registered.add(name);
    signal?.addEventListener("abort", () => agent.registered.delete(name));
  };
  /** @param {any} error */
  const refused = (error) => {
    const withdrawn = signal?.aborted && error?.name === "AbortError";
    if (withdrawn) withdrawals.add(error);
    agent.report(withdrawn ? "withdrawn" : "refused", { name, at, text: agent.describe(error) });
    throw error;
  };
  let result;
  try {
    result = Reflect.apply(target, self, shown.slice(0, args.length));
  } catch (error) {
    refused(error);
  }
  // The page gets the derived promise, so a rejection that it ignores is still unhandled.
  if (typeof result?.then === "function") return result.then((/** @type {unknown} */ value) => (accepted(), value), refused);
  accepted();
  return result;
}

/** @param {any} context @returns {AgentEngine} */
function hold(context) {
  // Early polyfills list and call tools only through this.
  const testing = context.getTools && context.executeTool ? undefined : /** @type {any} */ (navigator).modelContextTesting;
  const { registerTool, unregisterTool, getTools, executeTool } = context;
  return {
    context,
    native: /^function registerTool\(\) \{\s+\[native code\]/.test(Function.prototype.toString.call(registerTool)),
    register: registerTool.bind(context),
    unregister: unregisterTool?.bind(context),
    list: async (options) => agent.untracked(() => (testing ? testing.listTools() : getTools.call(context, options))),
    execute: async (entry, input, options) =>
      testing ? testing.executeTool(entry.name, input, options) : executeTool.call(context, entry, input, options),
  };
}

/** @param {any} context */
function watch(context) {
  const owner = agent.ownerOf(context, "registerTool");
  agent.wrap(owner, "registerTool", registerTool);
  agent.wrap(owner, "unregisterTool", (target, self, args) => {
    agent.registered.delete(args[0]?.name ?? args[0]);
    return Reflect.apply(target, self, args);
  });
  for (const [method, definition, index] of /** @type {const} */ ([
    ["getTools", "ModelContextGetToolOptions", 0],
    ["executeTool", "ModelContextExecuteToolOptions", 2],
  ])) {
    agent.wrap(owner, method, (target, self, args) =>
      Reflect.apply(target, self, args.map((arg, i) => (i === index ? passed(definition, arg, agent.caller()) : arg))),
    );
  }
  agent.watchMembers(owner, "ModelContext");
  agent.watchAbsent(owner, "ModelContext", (name) => /tool|context|interaction/i.test(name));
  for (const [host, definition] of /** @type {const} */ ([[document, "Document"], [navigator, "Navigator"]])) {
    const entry = agent.ownerOf(host, "modelContext");
    if (entry) agent.watchMembers(entry, definition, ["modelContext"]);
  }
  context.addEventListener?.("toolchange", () => agent.report("toolchange"));
  context.addEventListener?.("toolactivated", formStarted);
}

/** A form has no execute to follow. @param {any} event */
function formStarted(event) {
  if (event.type !== "submit") agent.report("activated", { name: event.toolName });
  else if (event.agentInvoked) agent.report("started", { name: event.target.getAttribute("toolname") });
}

/** @returns {any} */
function findContext() {
  if (!agent.config.nativeOnly) return /** @type {any} */ (document).modelContext ?? /** @type {any} */ (navigator).modelContext;
  const getter = Object.getOwnPropertyDescriptor(Document.prototype, "modelContext")?.get;
  return /^function get modelContext\(\) \{\s+\[native code\]/.test(String(getter)) ? getter?.call(document) : undefined;
}

agent.adopt = () => {
  if (agent.engine) return agent.engine;
  const context = findContext();
  if (typeof context?.registerTool !== "function") return undefined;
  agent.engine = hold(context);
  if (agent.config.watch) watch(context);
  return agent.engine;
};

// What the runner itself touches is not the site's use, even while a script of the site is on the stack.
function adoptUnseen() {
  const { use } = agent;
  agent.use = () => {};
  try {
    agent.adopt();
  } catch {
    // A polyfill that is half installed is adopted at the runner's next command.
  } finally {
    agent.use = use;
  }
}

// In a frame, Chromium now and then never answers an API that was touched before the page's own scripts ran.
function adoptAtFirstUse() {
  const entries = [document, navigator].flatMap((host) => {
    const owner = agent.ownerOf(host, "modelContext");
    const descriptor = owner && Object.getOwnPropertyDescriptor(owner, "modelContext");
    return descriptor ? [{ owner, descriptor }] : [];
  });
  if (entries.some(({ descriptor }) => !descriptor.get || !descriptor.configurable)) return adoptUnseen();
  /** @param {Function} _ @param {any} self */
  const apply = (_, self) => {
    for (const { owner, descriptor } of entries) Object.defineProperty(owner, "modelContext", descriptor);
    adoptUnseen();
    return self.modelContext;
  };
  for (const { owner, descriptor } of entries) {
    Object.defineProperty(owner, "modelContext", { ...descriptor, get: agent.proxy(descriptor.get, { apply }) });
  }
}

if (agent.config.watch) {
  window.addEventListener("toolactivated", formStarted);
  window.addEventListener("submit", formStarted, true);
  window.addEventListener("unhandledrejection", ({ reason }) => {
    if (withdrawals.has(reason)) agent.report("withdrawal-unhandled", { text: agent.describe(reason) });
  });
  if (window === top || agent.config.reshape.length > 0) adoptUnseen();
  else adoptAtFirstUse();
}

// A page's own polyfill arrives later, and must be adopted before its first registerTool.
if (agent.config.watch && agent.config.ownPolyfill) {
  for (const [owner, method] of /** @type {const} */ ([[Object, "defineProperty"], [Object, "defineProperties"], [Reflect, "defineProperty"]])) {
    agent.wrap(owner, method, (target, self, args) => {
      const result = Reflect.apply(target, self, args);
      if (!agent.engine && (args[1] === "modelContext" || (isObject(args[1]) && "modelContext" in args[1]))) adoptUnseen();
      return result;
    });
  }
  for (const { prototype } of [Document, Navigator]) {
    const link = new Proxy(Object.create(Object.getPrototypeOf(prototype)), {
      set(above, name, value, receiver) {
        const done = Reflect.set(above, name, value, receiver);
        if (name === "modelContext") adoptUnseen();
        return done;
      },
    });
    Reflect.setPrototypeOf(prototype, link);
  }
}
