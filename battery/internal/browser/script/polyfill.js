/**
 * Runs an injected polyfill. A frame that is touched before its page has loaded gets its scripts in
 * an empty document, and not again, since the page takes over that window. There the polyfill would
 * bind to the wrong document, so it waits until the page first asks for the API.
 * @param {() => void} install
 */
function installPolyfill(install) {
  const blank = () => location.href === "about:blank";
  const source = blank() && frameElement?.getAttribute("src");
  if (!source || source.startsWith("about:")) return install.call(window);
  const hosts = [Document.prototype, Navigator.prototype];
  for (const host of hosts) {
    Object.defineProperty(host, "modelContext", {
      configurable: true,
      get() {
        if (blank()) return undefined;
        for (const each of hosts) Reflect.deleteProperty(each, "modelContext");
        install.call(window);
        return this.modelContext;
      },
    });
  }
}
