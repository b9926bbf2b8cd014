// Tracks the page's timers and queued work, to tell a page that is done from one that has more to do.

/** @type {Map<unknown, {delay: number, serial: number}>} */
const pending = new Map();
/** @type {Set<() => void>} */
const waiters = new Set();
let serial = 0;
let lastFired = 0;
let tracking = true;

agent.untracked = (action) => {
  tracking = false;
  try {
    return action();
  } finally {
    tracking = true;
  }
};

/** @param {unknown} id */
function forget(id) {
  if (pending.delete(id)) for (const wake of waiters) wake();
}

agent.wrap(window, "setTimeout", (target, self, [callback, delay, ...rest]) => {
  if (!tracking || typeof callback !== "function") return Reflect.apply(target, self, [callback, delay, ...rest]);
  /** @this {unknown} @param {unknown[]} args */
  function fire(...args) {
    lastFired = performance.now();
    forget(id);
    return Reflect.apply(callback, this, args);
  }
  const id = Reflect.apply(target, self, [fire, delay, ...rest]);
  pending.set(id, { delay: Number(delay) || 0, serial: ++serial });
  return id;
});

for (const name of ["clearTimeout", "clearInterval"]) {
  agent.wrap(window, name, (target, self, args) => {
    forget(args[0]);
    return Reflect.apply(target, self, args);
  });
}

const requestFrame = requestAnimationFrame.bind(window);

/** For each queue that the page has used since the mark, a way to wait behind it. @type {Map<string, () => Promise<unknown>>} */
const queues = new Map();

/** @param {object | undefined} owner @param {string} name */
function followQueue(owner, name) {
  if (!owner) return;
  agent.wrap(owner, name, (target, self, args) => {
    // postTask's promise rejects if its signal is aborted.
    const join = () => new Promise((resolve) => Promise.resolve(Reflect.apply(target, self, [resolve, ...args.slice(1)])).catch(resolve));
    const { delay, priority } = args[1] ?? {};
    if (tracking) queues.set(`${name} ${delay} ${priority}`, join);
    return Reflect.apply(target, self, args);
  });
}

followQueue(window, "requestAnimationFrame");
followQueue(window, "requestIdleCallback");
followQueue(/** @type {any} */ (window).Scheduler?.prototype, "postTask");
agent.wrap(Document.prototype, "startViewTransition", (target, self, args) => {
  // Waiting on the transition's own promises would mark their rejection as handled.
  queues.set("startViewTransition", () => agent.until(() => !self.querySelector(":active-view-transition"), 1000));
  return Reflect.apply(target, self, args);
});

/** Reports whether there was anything to wait for. @param {number} ms */
async function awaitQueues(ms) {
  const turns = [...queues.values()].map((join) => join());
  queues.clear();
  if (turns.length > 0) await Promise.race([Promise.allSettled(turns), agent.sleep(ms)]);
  return turns.length > 0;
}

let mark = 0;

agent.commands.markTimers = () => {
  mark = serial;
  queues.clear();
};

/**
 * Waits for the timers that are pending now, but not for those they set, or a page that polls would never be done.
 * @param {number} longest the longest delay to wait for
 * @param {boolean} sinceMark whether to leave out those set before markTimers, and wait for queued work too
 * @returns {Promise<{waited: boolean, idleMs: number}>} idleMs is the time since any timer fired
 */
agent.commands.awaitTimers = async (longest, sinceMark) => {
  const queued = sinceMark && (await awaitQueues(longest));
  const ids = [...pending].filter(([, t]) => t.delay <= longest && (!sinceMark || t.serial > mark)).map(([id]) => id);
  if (ids.length > 0) {
    await new Promise((resolve) => {
      const wake = () => {
        if (ids.some((id) => pending.has(id))) return;
        waiters.delete(wake);
        resolve(undefined);
      };
      waiters.add(wake);
    });
    await agent.sleep(0);
  }
  return { waited: queued || ids.length > 0, idleMs: performance.now() - lastFired };
};

agent.commands.nextFrame = () => Promise.race([new Promise((resolve) => requestFrame(resolve)), agent.sleep(250)]);
