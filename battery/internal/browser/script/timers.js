// Tracks the page's timers, to tell a page that is done from one that has more to do.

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

let mark = 0;

agent.commands.markTimers = () => {
  mark = serial;
};

/**
 * Waits for the timers that are pending now, but not for those they set, or a page that polls would never be done.
 * @param {number} longest the longest delay to wait for
 * @param {boolean} sinceMark whether to leave out those set before markTimers
 * @returns {Promise<{waited: boolean, idleMs: number}>} idleMs is the time since any timer fired
 */
agent.commands.awaitTimers = async (longest, sinceMark) => {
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
  return { waited: ids.length > 0, idleMs: performance.now() - lastFired };
};

agent.commands.nextFrame = () => Promise.race([new Promise((resolve) => requestAnimationFrame(resolve)), agent.sleep(250)]);
