// Notes the work that the browser does for a script on another thread. Go sees the requests.

const global = /** @type {any} */ (globalThis);
const { then } = Promise.prototype;
const NativePromise = Promise;
const { addEventListener } = EventTarget.prototype;

const bodyReaders = "arrayBuffer blob bytes formData json text";

/** By interface, the methods that answer with a promise and need no person to keep it. */
const promising = {
  Blob: bodyReaders,
  Cache: "add addAll delete keys match matchAll put",
  CacheStorage: "delete has keys match open",
  CookieStore: "delete get getAll set",
  FileSystemDirectoryHandle: "getDirectoryHandle getFileHandle removeEntry",
  FileSystemFileHandle: "createSyncAccessHandle createWritable getFile",
  FontFace: "load",
  HTMLImageElement: "decode",
  IDBFactory: "databases",
  LockManager: "query request",
  Permissions: "query",
  ReadableStreamDefaultReader: "read",
  Response: bodyReaders,
  ServiceWorkerContainer: "getRegistration getRegistrations register",
  StorageManager: "estimate getDirectory persisted",
  SubtleCrypto: "decrypt deriveBits deriveKey digest encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey",
  WebAssembly: "compile compileStreaming instantiate instantiateStreaming",
};

/** By interface, the methods whose result, or else whose object, tells of the end by an event. */
const announcing = {
  IDBFactory: { methods: "deleteDatabase open", ends: "success error blocked" },
  IDBDatabase: { methods: "transaction", ends: "complete abort" },
  FileReader: { methods: "readAsArrayBuffer readAsDataURL readAsText", ends: "loadend" },
};

/** @param {string} name @param {string} methods @param {(result: any, self: any) => unknown} follow gives the page's result */
function followMethods(name, methods, follow) {
  for (const method of methods.split(" ")) {
    agent.wrap(global[name]?.prototype ?? global[name], method, (target, self, args) => follow(Reflect.apply(target, self, args), self));
  }
}

/** A service worker is installed and started after its registration has answered. @param {any} registration */
function followInstallation(registration) {
  const worker = registration.installing;
  if (!worker) return;
  const end = agent.expect("ServiceWorker");
  addEventListener.call(worker, "statechange", () => ["activated", "redundant"].includes(worker.state) && end());
}

for (const [name, methods] of Object.entries(promising)) {
  followMethods(name, methods, (promise) => {
    if (!(promise instanceof NativePromise)) return promise;
    const end = agent.expect(name);
    /** @param {any} value */
    const kept = (value) => {
      if (name === "ServiceWorkerContainer" && value) followInstallation(value);
      end();
      return value;
    };
    /** @param {unknown} error */
    const broken = (error) => {
      end();
      throw error;
    };
    // The page gets the derived promise, so a rejection that it ignores is still unhandled.
    return then.call(promise, kept, broken);
  });
}

for (const [name, { methods, ends }] of Object.entries(announcing)) {
  followMethods(name, methods, (result, self) => {
    const end = agent.expect(name);
    for (const type of ends.split(" ")) addEventListener.call(result ?? self, type, () => end(), { once: true });
    return result;
  });
}

// A broadcast goes by way of the browser, and reaches the newest channel of its name last.
const NativeChannel = BroadcastChannel;
agent.wrap(NativeChannel.prototype, "postMessage", (target, self, args) => {
  const echo = new NativeChannel(self.name);
  const end = agent.expect("BroadcastChannel");
  const heard = () => (echo.close(), end());
  echo.onmessage = echo.onmessageerror = heard;
  try {
    return Reflect.apply(target, self, args);
  } catch (error) {
    heard();
    throw error;
  }
});

// So does a message to a service worker, and nothing tells of its arrival. A question that takes the same way stands in.
followMethods("ServiceWorker", "postMessage", () => {
  const end = agent.expect("ServiceWorker");
  const waited = () => agent.sleep(100).then(() => end());
  then.call(global.navigator.serviceWorker?.getRegistration() ?? NativePromise.resolve(), waited, waited);
});

// A message between threads is on neither's queue for a moment, so each one asks for another round.
if (global.WorkerGlobalScope) {
  const message = () => agent.expect("message")();
  addEventListener.call(global, "message", message);
  followMethods("MessagePort", "postMessage", message);
}
