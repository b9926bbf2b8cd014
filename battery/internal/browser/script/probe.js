// Tries the engine with a throwaway tool, so that nothing is ever learnt by calling one of the site's.

const name = agent.probeName;
const description = "A throwaway tool with which watcher tries the API.";

/** @param {AgentEngine} engine */
const findProbe = async (engine) => (await engine.list()).find((entry) => entry.name === name);

/** @param {AgentEngine} engine @param {AbortController} registration */
async function removeProbe(engine, registration) {
  registration.abort();
  if (engine.unregister && (await findProbe(engine))) engine.unregister(name);
}

/** @param {() => unknown} action @returns {Promise<string>} the name of its error, or "none" */
async function errorName(action) {
  try {
    await action();
    return "none";
  } catch (error) {
    return /** @type {any} */ (error)?.name ?? "Error";
  }
}

/** @param {string[]} hints */
agent.commands.calibrate = async (hints) => {
  const engine = /** @type {AgentEngine} */ (agent.adopt());
  const registration = new AbortController();
  /** @type {{input: any, options: any}[]} */
  const runs = [];
  const schema = { type: "object", properties: { word: { type: "string" } }, required: ["word"] };
  const fields = ["title", "outputSchema"];
  const annotations = Object.fromEntries(hints.map((hint) => [hint, true]));
  const execute = async (/** @type {unknown} */ input, /** @type {unknown} */ options) => (runs.push({ input, options }), "hi");
  await engine.register({ name, title: "Probe", description, inputSchema: schema, outputSchema: { type: "string" }, annotations, execute }, { signal: registration.signal });
  try {
    const entry = await agent.until(() => findProbe(engine), 1000);
    if (!entry) throw new Error("a tool that was registered is not listed");
    const input = { word: "hi" };
    let textInput = false;
    const result = await engine.execute(entry, input).catch(() => ((textInput = true), engine.execute(entry, JSON.stringify(input))));
    if (runs.length !== 1 || runs[0].input?.word !== "hi") throw new Error("a tool that was called did not get its input");
    await errorName(() => engine.execute(entry, textInput ? "{}" : {}));
    const kept = [...hints.filter((hint) => entry.annotations?.[hint] === true), ...fields.filter((field) => entry[field])];
    return {
      textInput,
      quotesText: result === '"hi"',
      signal: runs[0].options?.signal instanceof AbortSignal,
      validates: runs.length === 1,
      forms: "agentInvoked" in SubmitEvent.prototype || engine.native,
      kept,
      dropped: [...hints, ...fields].filter((part) => !kept.includes(part)),
    };
  } finally {
    await removeProbe(engine, registration);
  }
};

/**
 * Registers the probe, registers it again, calls it, aborts the call and aborts the registration.
 * @param {boolean} textInput
 * @param {number} ms how long to wait for each thing that the engine ought to do
 */
agent.commands.lifecycle = async (textInput, ms) => {
  const engine = /** @type {AgentEngine} */ (agent.adopt());
  const { context } = engine;
  /** @type {string[]} */
  const events = [];
  const listening = new AbortController();
  const registration = new AbortController();
  const count = async () => (await engine.list()).length;
  /** @param {string} type @param {number} times */
  const fired = (type, times) => `on${type}` in context && agent.until(() => events.filter((event) => event === type).length >= times, ms);

  let started = false;
  let finish = () => {};
  const execute = () => ((started = true), new Promise((resolve) => (finish = () => resolve("done"))));
  // The page's own way in, since a site may have wrapped it. A rehearsal may have taken that away.
  const registerTool = agent.config.reshape.length > 0 ? engine.register : context.registerTool.bind(context);
  const register = () => registerTool({ name, description, inputSchema: { type: "object" }, execute }, { signal: registration.signal });

  const counts = [await count()];
  for (const type of ["toolchange", "toolactivated", "toolcancel"]) {
    context.addEventListener?.(type, () => events.push(type), { signal: listening.signal });
  }
  try {
    await register();
    await fired("toolchange", 1);
    counts.push(await count());
    const duplicate = await errorName(register);

    const caller = new AbortController();
    const entry = await findProbe(engine);
    const call = errorName(() => engine.execute(entry, textInput ? "{}" : {}, { signal: caller.signal }));
    await agent.until(() => started, ms);
    await fired("toolactivated", 1);
    caller.abort();
    const abort = await Promise.race([call, agent.sleep(ms).then(() => "none")]);
    await fired("toolcancel", 1);
    finish();

    registration.abort();
    await fired("toolchange", 2);
    counts.push(await count());
    return { counts, started, duplicate, abort, events };
  } finally {
    listening.abort();
    await removeProbe(engine, registration);
  }
};
