// Plays a generated start-up in a page, a frame or a worker. See startup_test.go.

const spin = (ms) => {
  for (const end = performance.now() + ms; performance.now() < end; );
};
const event = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
const answered = (request) => event(request, "success").then(() => request.result);
const unique = () => crypto.randomUUID();
const slow = (ms, type) => `${location.origin}/slow?ms=${ms}&type=${type}&${unique()}`;
const times = async (count, step) => {
  for (let i = 0; i < count; i++) await step(i);
};
const attach = (tag, properties) => document.documentElement.appendChild(Object.assign(document.createElement(tag), properties));
const within = (file, inner) => `${location.origin}/${file}?${encodeURIComponent(JSON.stringify(inner))}`;

// Each takes about ms, by one way of being later.
const steps = {
  promises: ({ ms }) => times(ms, () => null),
  timer: ({ ms }) => new Promise((resolve) => setTimeout(resolve, ms)),
  timers: ({ ms }) => times(6, () => new Promise((resolve) => setTimeout(resolve, ms / 6))),
  interval: ({ ms }) =>
    new Promise((resolve) => {
      let ticks = 0;
      const id = setInterval(() => ++ticks === 5 && (clearInterval(id), resolve()), ms / 5);
    }),
  channel({ ms }) {
    const { port1, port2 } = new MessageChannel();
    port1.start();
    return times(ms / 5, () => (spin(5), port2.postMessage(0), event(port1, "message")));
  },
  broadcast({ ms }) {
    const name = unique();
    const [from, to] = [new BroadcastChannel(name), new BroadcastChannel(name)];
    return times(2, () => (spin(ms / 10), from.postMessage(0), event(to, "message")));
  },
  task: ({ ms }) => scheduler.postTask(() => {}, { delay: ms, priority: "background" }),
  yield: ({ ms }) => times(ms / 10, () => (spin(5), scheduler.yield())),
  async indexedDB({ ms }) {
    const opening = indexedDB.open(unique());
    opening.onupgradeneeded = () => opening.result.createObjectStore("rows");
    const database = await answered(opening);
    await times(ms / 20, (i) => answered(database.transaction("rows", "readwrite").objectStore("rows").put(i, i)));
  },
  async cache() {
    const cache = await caches.open(unique());
    await cache.put(`${location.origin}/kept`, new Response("kept"));
    await (await cache.match(`${location.origin}/kept`)).text();
  },
  async crypto({ ms }) {
    const key = await crypto.subtle.importKey("raw", new Uint8Array(8), "PBKDF2", false, ["deriveBits"]);
    await crypto.subtle.deriveBits({ name: "PBKDF2", hash: "SHA-256", salt: new Uint8Array(8), iterations: ms * 1000 }, key, 256);
  },
  wasm: ({ ms }) => WebAssembly.instantiateStreaming(fetch(slow(ms, "application/wasm"))),
  lock: () => navigator.locks.request(unique(), () => {}),
  fetch: ({ ms }) => fetch(slow(ms, "text/plain")).then((response) => response.text()),
  elsewhere: ({ ms }) => fetch(slow(ms, "text/plain").replace("127.0.0.1", "localhost")),
  async stream({ ms }) {
    const reader = (await fetch(slow(ms, "text/plain"))).body.getReader();
    while (!(await reader.read()).done);
  },

  // The rest need a document.
  import: ({ ms }) => import(slow(ms, "text/javascript")),
  script: ({ ms }) => event(attach("script", { src: slow(ms, "text/javascript") }), "load"),
  style: ({ ms }) => event(attach("link", { rel: "stylesheet", href: slow(ms, "text/css") }), "load"),
  xhr({ ms }) {
    const request = new XMLHttpRequest();
    request.open("GET", slow(ms, "text/plain"));
    request.send();
    return event(request, "load");
  },
  message: ({ ms }) => times(ms / 10, () => (spin(5), postMessage("self"), event(self, "message"))),
  frames: ({ ms }) => times(ms / 30, () => new Promise(requestAnimationFrame)),
  idle: () => new Promise((resolve) => requestIdleCallback(resolve, { timeout: 1000 })),
  visible: () => new Promise((resolve) => new IntersectionObserver(resolve).observe(document.documentElement)),

  // These play an inner start-up somewhere else.
  frame: ({ inner }) => new Promise((resolve) => (attach("iframe", { src: within("frame.html", inner) }).done = resolve)),
  worker: ({ inner }) => event(new Worker(within("worker.js", inner)), "message"),
  async moduleWorker({ inner }) {
    const source = `import "${location.origin}/startup.js"; onmessage = ({data}) => play(data).then(() => postMessage(0))`;
    const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), { type: "module" });
    worker.postMessage(inner);
    await event(worker, "message");
  },
  async serviceWorker({ inner }) {
    const registration = await navigator.serviceWorker.register(within("service-worker.js", inner), { scope: `/${unique()}/` });
    const worker = registration.installing;
    while (worker.state !== "activated") await event(worker, "statechange");
    const { port1, port2 } = new MessageChannel();
    worker.postMessage(0, [port2]);
    port1.start();
    await event(port1, "message");
  },
};

const tool = (name) => ({ name, description: name, execute: () => "ok" });
const raise = (action) => queueMicrotask(action);

const endings = {
  nothing() {},
  throw: (name) => raise(() => { throw new Error(name) }),
  reject: (name) => void Promise.reject(new Error(name)),
  log: (name) => console.error(name),
  tool: (name) => raise(() => document.modelContext?.registerTool(tool(name))),
  carelessTool: (name) => raise(() => document.modelContext.registerTool(tool(name))),
  // Says how the functions that a test bench might wrap look from here.
  looks(name) {
    const getter = Object.getOwnPropertyDescriptor(Document.prototype, "modelContext")?.get;
    const { registerTool, getTools } = document.modelContext ?? {};
    const text = [getter, registerTool, getTools, setTimeout, addEventListener, caches.open, Function.prototype.toString]
      .map((each) => `${each} ${each?.name} ${each?.length}`)
      .join();
    console.error(`${name}_${[...text].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) >>> 0, 0)}`);
  },
};

globalThis.play = async ({ steps: chain, ending, name }) => {
  for (const step of chain) await steps[step.kind](step);
  endings[ending](name);
};

// The beacon tells the test that the visitor's browser has got this far.
globalThis.start = ({ chains, poller }) => {
  if (poller) (function poll() { setTimeout(poll, 100) })();
  onload = () => chains.forEach((chain) => play(chain).then(() => navigator.sendBeacon("/done")));
  document.modelContext?.registerTool(tool("first"));
};

globalThis.given = () => JSON.parse(decodeURIComponent(location.search.slice(1)));
