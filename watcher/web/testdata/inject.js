// Puts into the page what a hole in its escaping would, and returns once four kinds of thing are refused.
(decoy) =>
  new Promise((resolve) => {
    addEventListener("securitypolicyviolation", () => violations.size >= 4 && resolve([...violations].sort()));
    const add = (name, properties) => document.body.append(Object.assign(document.createElement(name), properties));
    add("script", { textContent: "window.ran = true" });
    add("style", { textContent: "body { display: none }" });
    add("img", { src: decoy });
    fetch(decoy).catch(() => {});
  });
