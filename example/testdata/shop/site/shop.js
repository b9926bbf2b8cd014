// A single-page shop. It has no tools until someone signs in, and checks out only from the cart.
const $ = (selector) => document.querySelector(selector);
const cart = [];
let routeTools;

async function api(path, body) {
  const response = await fetch(`/api/${path}`, body && { method: "POST", body: JSON.stringify(body) });
  return response.json();
}

const wrapped = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });

function offer(name, annotations, execute, signal) {
  const tool = { name, description: name.replaceAll("_", " "), inputSchema: { type: "object" }, annotations, execute };
  return document.modelContext?.registerTool(tool, { signal });
}

function add({ sku }) {
  cart.push(sku);
  return { ok: true, cart };
}

async function checkout({ note }) {
  $("#ask").hidden = false;
  const paid = await new Promise((resolve) => {
    $("#pay").onclick = () => resolve(true);
    $("#not-now").onclick = () => resolve(false);
  });
  $("#ask").hidden = true;
  if (!paid) return { ok: false, reason: "not paid" };
  const order = await api("orders", { note, skus: cart.splice(0) });
  $("#receipt").textContent = order.ok ? `Thank you. Order ${order.id}` : order.reason;
  return order;
}

function route() {
  const inCart = location.pathname === "/cart";
  $("#shelf").hidden = inCart;
  $("#cart").hidden = !inCart;
  $("#lines").textContent = cart.join(", ");
  routeTools?.abort();
  routeTools = new AbortController();
  if (inCart) offer("checkout", { consequentialHint: true }, checkout, routeTools.signal);
}

function enter() {
  $("#login").hidden = true;
  $("#shop").hidden = false;
  offer("find_tea", { readOnlyHint: true }, async () => wrapped(await api("teas")));
  offer("get_order", { readOnlyHint: true }, ({ id }) => api(`orders/${id}`));
  offer("add_to_cart", {}, async (input) => add(input));
  route();
}

$("#login").onsubmit = async (event) => {
  event.preventDefault();
  const credentials = { email: $("#email").value, password: $("#password").value };
  console.log("signing in with", JSON.stringify(credentials)); // careless, as real pages are
  const answer = await api("login", credentials);
  if (answer.ok) enter();
  else $("#refusal").textContent = answer.reason;
};
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = (event) => {
    event.preventDefault();
    history.pushState(null, "", link.href);
    route();
  };
}
addEventListener("popstate", route);
$("#add-sencha").onclick = () => add({ sku: "sencha" });
$("#order").onclick = () => checkout({ note: $("#note").value });

if ((await api("session")).ok) enter();
else $("#login").hidden = false;
