// Tells a page or worker that is done from one that has more to do. What is queued on its own thread
// is seen, whoever queued it. What waits for a clock or another thread is noted by timers.js and offthread.js.

const global = /** @type {any} */ (globalThis);
const now = performance.now.bind(performance);

/**
 * @typedef {object} Work
 * @property {string} kind the same for work that repeats
 * @property {number} delay
 * @property {number} due
 * @property {number} serial
 */

/** @type {Set<Work>} */
const pending = new Set();
/** The latest serial of each kind that has run since the last round. @type {Map<string, number>} */
const ran = new Map();
let onEnd = () => {};
let serial = 0;
let mark = 0;
let lastRan = 0;
let tracking = true;
/** A frame shares the top document's thread, so Go asks it only once it has work of its own. */
let unannounced = global.window !== global.window?.top;

agent.untracked = (action) => {
  tracking = false;
  try {
    return action();
  } finally {
    tracking = true;
  }
};

agent.expect = (kind, delay = 0) => {
  const work = { kind, delay, due: now() + delay, serial: ++serial };
  if (tracking) pending.add(work);
  if (unannounced) agent.report("working");
  unannounced = false;
  return (cancelled) => {
    if (!pending.delete(work)) return;
    if (!cancelled) {
      lastRan = now();
      ran.set(kind, Math.max(work.serial, ran.get(kind) ?? 0));
    }
    onEnd();
  };
};

// Taken now, before they are wrapped.
const postTask = global.scheduler?.postTask.bind(global.scheduler);
const requestIdle = global.requestIdleCallback?.bind(global);

/** Resolves when the thread has nothing else to run: a task of the lowest priority waits behind all others. */
function emptyQueue() {
  if (postTask) return postTask(() => {}, { priority: "background" });
  return requestIdle ? new Promise(requestIdle) : agent.sleep(0);
}

/** Kinds that were still repeating when an earlier wait lost patience, as those of a page that polls do. */
const endless = new Set();
const linksFollowed = 3;

/** For the current wait, when each kind was first met and in how many rounds. @type {Map<string, {since: number, rounds: number}>} */
const met = new Map();
let currentWait = 0;

/** @param {string} kind */
function onlyRepeats(kind) {
  const { since, rounds } = met.get(kind) ?? { since: 0, rounds: 0 };
  if (rounds < linksFollowed) return false;
  if (now() - since >= agent.config.settleMs) endless.add(kind);
  return endless.has(kind);
}

agent.commands.markWork = () => {
  mark = serial;
};

/**
 * One round of a wait: for the work that is pending now, and then until the thread is idle.
 * @param {IdleRound} round
 * @returns {Promise<{busy: boolean, idleMs: number}>} busy says that another round is needed; idleMs is the time since any work ran
 */
agent.commands.awaitIdle = async ({ wait, leftMs, longestMs, stallMs, sinceMark, repeatsToo }) => {
  if (wait !== currentWait) met.clear();
  currentWait = wait;
  const began = now();
  const after = sinceMark ? mark : 0;
  const matters = (/** @type {string} */ kind, /** @type {number} */ serial) => serial > after && (repeatsToo || !onlyRepeats(kind));
  /** @param {Work} work */
  const worthWaitingFor = (work) => {
    const tooLate = work.delay > longestMs || work.due > began + leftMs;
    const stalled = now() > work.due + stallMs;
    return !tooLate && !stalled && matters(work.kind, work.serial);
  };

  const awaited = [...pending].filter(worthWaitingFor);
  const patience = awaited.reduce((most, work) => Math.max(most, work.due + stallMs - began), 0);
  await agent.within(Math.min(leftMs, patience), new Promise((resolve) => {
    onEnd = () => void (awaited.some((work) => pending.has(work)) || resolve(undefined));
    onEnd();
  }));
  await agent.within(began + leftMs - now(), emptyQueue());

  const kinds = new Set([...pending].filter(worthWaitingFor).map((work) => work.kind));
  for (const [kind, serial] of ran) if (matters(kind, serial)) kinds.add(kind);
  ran.clear();
  for (const kind of kinds) {
    const { since, rounds } = met.get(kind) ?? { since: began, rounds: 0 };
    met.set(kind, { since, rounds: rounds + 1 });
  }
  return { busy: kinds.size > 0, idleMs: now() - lastRan };
};
