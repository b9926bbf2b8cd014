// Finds a page's links, and how to click each without the risk of clicking another.

const { aria, squeeze } = agent;
const { stringify } = JSON;

/** The marks by which frameworks make a link send a request that writes. */
const writes =
  ":is([data-method], [data-turbo-method]):not([data-method=get i], [data-turbo-method=get i]), " +
  "[data-confirm], [data-turbo-confirm], [hx-post], [hx-put], [hx-patch], [hx-delete], [hx-confirm]";

/** An SVG link's href is no text. @param {Element} link */
function addressOf(link) {
  const written = link.getAttribute("href") ?? "";
  return URL.canParse(written, link.baseURI) ? new URL(written, link.baseURI) : undefined;
}

/** A fragment is a route of a hash router, unless it names a place in a document. @param {URL} address */
function withoutAnchor(address) {
  const name = address.hash.slice(1);
  const inThisDocument = address.pathname === location.pathname && address.search === location.search;
  const isAnchor = () => /^(top)?$/i.test(name) || [...document.querySelectorAll("[id], a[name]")].some(hasName);
  const hasName = (/** @type {Element} */ target) => [target.id, target.getAttribute("name")].some((own) => own && [own, encodeURI(own)].includes(name));
  const isRoute = /^[/!]/.test(name) || (inThisDocument && !isAnchor());
  return isRoute ? address.href : address.href.split("#")[0];
}

/** Whether a click only goes to the link's address, in this window. @param {Element} link */
function isPlain(link) {
  const target = link.getAttribute("target") ?? document.querySelector("base[target]")?.getAttribute("target") ?? "";
  const holdsControl = link.querySelector("button, input, [role=button]") !== null;
  return aria.role(link) === "link" && /^(_self|_top)?$/i.test(target) && !holdsControl && !link.matches(`${writes}, [onclick], [download]`);
}

/** @param {Element} link */
const nameOf = (link) => squeeze(aria.name(link) || link.textContent || "").slice(0, 200);

agent.commands.links = () => {
  const links = agent.queryAll(":is(a, area)[href]").flatMap((element) => {
    const address = element.ownerDocument === document && addressOf(element);
    if (!address) return [];
    const written = element.getAttribute("href") ?? "";
    return [{ element, written, url: withoutAnchor(address), name: nameOf(element), plain: isPlain(element) }];
  });
  const otherNames = new Set(agent.queryAll("[role=link]:not([href])").map(nameOf));
  /** Whether each link that shares a trait goes plainly to the same place. @param {"name" | "written"} trait */
  const agreeing = (trait) => {
    /** @type {Map<string, string>} */
    const places = new Map();
    for (const link of links) places.set(link[trait], link.plain && (places.get(link[trait]) ?? link.url) === link.url ? link.url : "");
    return places;
  };
  const [byName, byAddress] = [agreeing("name"), agreeing("written")];
  return links.map(({ element, written, url, name }) => {
    let selector = "";
    // A name with a number, such as "Cart (2)", is soon another.
    if (/^\D{1,60}$/.test(name) && byName.get(name) && !otherNames.has(name)) selector = `role=link[name=${stringify(name)}]`;
    else if (byAddress.get(written) && !written.includes("//")) selector = `a[href=${stringify(written)}]`;
    return { url, name, selector, writes: element.matches(writes), download: element.hasAttribute("download") };
  });
};

let heldForm = false;

/** Keeps a link's own handler from sending a form in this document. */
agent.commands.holdForms = () => {
  const hold = () => void (heldForm = true);
  addEventListener("submit", (event) => (event.preventDefault(), event.stopImmediatePropagation(), hold()), true);
  agent.wrap(HTMLFormElement.prototype, "submit", hold);
};

agent.commands.heldForm = () => heldForm;
