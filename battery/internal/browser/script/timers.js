// Notes the work that waits for a clock or a frame.

const global = /** @type {any} */ (globalThis);
const now = performance.now.bind(performance);
const { toString } = Function.prototype;

/** What a callback is for: work that repeats has the same. @param {Function} callback */
const purposeOf = (callback) => toString.call(callback).slice(0, 200);

/**
 * Follows a function that calls back later, and those that take it back.
 * @param {string} name
 * @param {string[]} cancels
 * @param {{timed?: boolean, repeats?: boolean}} [how]
 */
function followScheduler(name, cancels, { timed, repeats } = {}) {
  /** @type {Map<unknown, (cancelled?: boolean) => void>} */
  const ends = new Map();
  /** @param {unknown} id @param {boolean} [cancelled] */
  const end = (id, cancelled) => {
    ends.get(id)?.(cancelled);
    ends.delete(id);
  };
  agent.wrap(global, name, (target, self, args) => {
    const [callback, ms] = args;
    if (typeof callback !== "function") return Reflect.apply(target, self, args);
    const delay = timed && typeof ms !== "object" ? Math.max(Number(ms) || 0, 0) : 0;
    const kind = `${name} ${delay} ${purposeOf(callback)}`;
    // An interval has no last tick, so those after its first count only while it is new.
    const lastTick = repeats ? now() + agent.config.settleMs : 0;
    /** @this {unknown} @param {unknown[]} given */
    function fire(...given) {
      end(id);
      if (now() + delay < lastTick) ends.set(id, agent.expect(kind, delay));
      return Reflect.apply(callback, this, given);
    }
    const id = Reflect.apply(target, self, args.with(0, fire));
    ends.set(id, agent.expect(kind, delay));
    return id;
  });
  for (const cancel of cancels) {
    agent.wrap(global, cancel, (target, self, args) => {
      end(args[0], true);
      return Reflect.apply(target, self, args);
    });
  }
}

const requestFrame = global.requestAnimationFrame?.bind(global);
const nextFrame = () => new Promise((resolve) => requestFrame(resolve));

followScheduler("setTimeout", ["clearTimeout", "clearInterval"], { timed: true });
followScheduler("setInterval", ["clearTimeout", "clearInterval"], { timed: true, repeats: true });
followScheduler("requestAnimationFrame", ["cancelAnimationFrame"]);
followScheduler("requestIdleCallback", ["cancelIdleCallback"]);

agent.wrap(global.Scheduler?.prototype, "postTask", (target, self, args) => {
  const [task, options] = args;
  if (typeof task !== "function") return Reflect.apply(target, self, args);
  const delay = Number(options?.delay) || 0;
  const end = agent.expect(`postTask ${delay} ${purposeOf(task)}`, delay);
  if (options?.signal instanceof AbortSignal) options.signal.addEventListener("abort", () => end(true));
  return Reflect.apply(target, self, args.with(0, () => (end(), task())));
});

/**
 * Notes that each call of a method leaves work, until a promise of our own is kept.
 * @param {object | undefined} owner @param {string} name @param {(self: any) => Promise<unknown>} done
 */
function followUntil(owner, name, done) {
  agent.wrap(owner, name, (target, self, args) => {
    const result = Reflect.apply(target, self, args);
    const end = agent.expect(name);
    done(self).then(() => end());
    return result;
  });
}

// An observer first reports after the next frame is drawn.
for (const observer of [global.IntersectionObserver, global.ResizeObserver]) {
  followUntil(observer?.prototype, "observe", () => nextFrame().then(nextFrame));
}
// Waiting on the transition's own promises would mark their rejection as handled.
followUntil(global.Document?.prototype, "startViewTransition", (page) => agent.until(() => !page.querySelector(":active-view-transition"), 1000));

agent.commands.nextFrame = () => agent.within(250, nextFrame());
