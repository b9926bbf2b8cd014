// Records which parts of the API the site's code touches, what its CSP blocks, and where, without changing what it sees.

const NativeError = /** @type {any} */ (Error);
const seen = new Set();
const maxCalls = 12;

/** @typedef {{url: string, line: number, column: number, async?: boolean}} Call */

/** Reads a stack as Firefox prints it, which goes on past an await or a timer. @param {string} text @returns {Call[]} */
const geckoCalls = (text) =>
  [...text.matchAll(/^([^@\n]*)@(.*):(\d+):(\d+)$/gm)].map(([, name, url, line, column]) => ({ url, line: +line, column: +column, async: name.includes("*") }));

const onGecko = "lineNumber" in new NativeError();

/** @returns {Call[]} the calls under way */
function stack() {
  if (onGecko) {
    const calls = geckoCalls(new NativeError().stack);
    const earlier = calls.findIndex((call) => call.async);
    return calls.slice(0, earlier < 0 ? maxCalls : Math.min(earlier, maxCalls));
  }
  const { prepareStackTrace, stackTraceLimit } = NativeError;
  Reflect.set(NativeError, "stackTraceLimit", maxCalls);
  Reflect.set(NativeError, "prepareStackTrace", (/** @type {unknown} */ _, /** @type {unknown} */ sites) => sites);
  const sites = new NativeError().stack;
  Reflect.set(NativeError, "stackTraceLimit", stackTraceLimit);
  if (prepareStackTrace) Reflect.set(NativeError, "prepareStackTrace", prepareStackTrace);
  else Reflect.deleteProperty(NativeError, "prepareStackTrace");
  if (!Array.isArray(sites)) return [];
  return sites.map((site) => ({ url: site.getScriptNameOrSourceURL(), line: site.getLineNumber(), column: site.getColumnNumber() }));
}

/** A line of a Stack in package source. @param {string} url @param {number} line @param {number} column */
const frame = (url, line, column) => `    at ${url}:${line}:${column}\n`;

agent.caller = () => {
  let calls = "";
  for (const { url, line, column } of stack()) {
    if (url === agent.config.polyfillURL) break;
    if (url && url !== agent.config.agentURL) calls += frame(url, line, column);
  }
  return calls;
};

agent.stackOf = (error) => {
  try {
    const text = String(error.stack ?? "");
    if (!onGecko) return text.replace(/^[^]*?(?=^    at )/m, "");
    const calls = geckoCalls(text).filter(({ url }) => url !== agent.config.agentURL);
    return calls.slice(0, maxCalls).map(({ url, line, column }) => frame(url, line, column)).join("");
  } catch {
    return "";
  }
};

agent.use = (name, calls = agent.caller(), missing = false) => {
  const [at] = calls.split("\n");
  const key = `${name} ${at}`;
  if (!at || seen.has(key)) return;
  seen.add(key);
  agent.report("use", { name, at, missing });
};

agent.watchMembers = (prototype, definition, names = Object.getOwnPropertyNames(prototype)) => {
  for (const name of names) {
    const descriptor = /** @type {any} */ (Object.getOwnPropertyDescriptor(prototype, name));
    if (!descriptor || name === "constructor") continue;
    for (const part of ["value", "get", "set"]) {
      if (typeof descriptor[part] !== "function") continue;
      descriptor[part] = agent.proxy(descriptor[part], {
        apply(target, self, args) {
          agent.use(`${definition}.${name}`);
          return Reflect.apply(target, self, args);
        },
      });
    }
    Reflect.defineProperty(prototype, name, descriptor);
  }
};

// A getter for a missing name would make `in` true. A Proxy further up the prototype chain
// is asked only for what the prototype lacks, and can give the true answer.
agent.watchAbsent = (prototype, definition, matters) => {
  /** @param {object} above @param {string | symbol} name */
  const note = (above, name) => {
    if (typeof name === "string" && matters(name) && !(name in above)) agent.use(`${definition}.${name}`, undefined, true);
  };
  const link = new Proxy(Object.create(Object.getPrototypeOf(prototype)), {
    get(above, name, receiver) {
      note(above, name);
      return Reflect.get(above, name, receiver);
    },
    has(above, name) {
      note(above, name);
      return name in above;
    },
  });
  Reflect.setPrototypeOf(prototype, link);
};

// A blocked image, font or style breaks no tool.
const breaksCode = /^(script|connect|worker|frame|child)-src|^form-action|trusted-types/;

window.addEventListener(
  "securitypolicyviolation",
  ({ disposition, effectiveDirective, blockedURI, sourceFile, lineNumber, columnNumber }) => {
    if (disposition !== "enforce" || !breaksCode.test(effectiveDirective)) return;
    const at = lineNumber ? frame(sourceFile, lineNumber, columnNumber || 1) : "";
    agent.report("blocked", { name: effectiveDirective.replace(/-(elem|attr)$/, ""), text: blockedURI, at });
  },
  true,
);

if (agent.config.watch) {
  const global = /** @type {any} */ (window);
  agent.watchAbsent(Navigator.prototype, "Navigator", (name) => name.startsWith("modelContext"));
  agent.watchAbsent(Document.prototype, "Document", (name) => name.startsWith("modelContext"));
  agent.watchMembers(SubmitEvent.prototype, "SubmitEvent", ["agentInvoked", "respondWith"]);
  for (const name of ["Tool", "ToolActivatedEvent", "ToolCancelEvent"]) {
    if (global[name]) agent.watchMembers(global[name].prototype, name);
  }
  agent.wrap(EventTarget.prototype, "addEventListener", (target, self, args) => {
    if (typeof args[0] === "string" && /^tool(change|activated|cancel)$/.test(args[0])) {
      agent.use(`${self && self === agent.engine?.context ? "ModelContext" : "Window"}.on${args[0]}`);
    }
    return Reflect.apply(target, self, args);
  });
}
