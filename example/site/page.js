// What a person sees and clicks. None of it needs WebMCP.
import { book, bookings, catalogue, find, release } from "./workshops.js";

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
const element = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));

const dialog = /** @type {HTMLDialogElement} */ (element("#ask"));
const nameField = /** @type {HTMLInputElement} */ (element("#name"));
const cardTemplate = /** @type {HTMLTemplateElement} */ (element("#card"));

export const onAgenda = () => location.hash === "#agenda";

/**
 * Asks the person. Closing the question, or aborting the signal, counts as no.
 * @param {string} question
 * @param {AbortSignal} [signal]
 * @returns {Promise<boolean>}
 */
function ask(question, signal) {
  if (dialog.open || signal?.aborted) return Promise.resolve(false);
  return new Promise((resolve) => {
    const answered = new AbortController();
    /** @type {(target: EventTarget | undefined, event: string, answer: boolean) => void} */
    const on = (target, event, answer) =>
      target?.addEventListener(event, () => {
        answered.abort();
        dialog.close();
        resolve(answer);
      }, { signal: answered.signal });
    on(element("#yes"), "click", true);
    on(element("#no"), "click", false);
    on(element("#close"), "click", false);
    on(dialog, "cancel", false);
    on(signal, "abort", false);
    element("#question").textContent = question;
    dialog.showModal();
  });
}

/**
 * The one way to a seat, for the form and for agents alike.
 * @param {string} id
 * @param {string} name
 * @param {AbortSignal} [signal]
 */
export async function bookSeat(id, name, signal) {
  const workshop = find(id);
  if (!workshop) return show({ problem: "no such workshop" });
  if (!name?.trim()) return show({ problem: "a name is needed" });
  const agreed = await ask(`Book a seat in “${workshop.title}” for ${name}?`, signal);
  if (!agreed) return show({ problem: "the booking was not confirmed" });
  return show(book(workshop, name));
}

/**
 * @param {string} id
 * @param {AbortSignal} [signal]
 */
export async function releaseSeats(id, signal) {
  const workshop = find(id);
  if (!workshop) return show({ problem: "no such workshop" });
  const sure = await ask(`Give up your seats in “${workshop.title}”?`, signal);
  return show(sure ? release(id) : { problem: "the seats were kept" });
}

/**
 * @template {object} T
 * @param {T} outcome
 */
function show(outcome) {
  element("#notice").textContent = "problem" in outcome ? `Sorry: ${outcome.problem}.` : "";
  render();
  return outcome;
}

export function render() {
  element("#catalogue").hidden = onAgenda();
  element("#cards").replaceChildren(...catalogue().map(card));
  element("#bookings").replaceChildren(...bookings.map(({ workshop, name }) => {
    const item = document.createElement("li");
    item.textContent = `${find(workshop)?.title} (${workshop}) for ${name}`;
    return item;
  }));
}

/** @param {ReturnType<typeof catalogue>[number]} workshop */
function card({ id, title, topic, day, seatsLeft }) {
  const item = document.importNode(cardTemplate.content, true);
  element("small", item).textContent = topic;
  element("h2", item).textContent = title;
  element("p", item).textContent = `${day} · ${seatsLeft > 0 ? `${seatsLeft} left` : "full"}`;
  const button = element("button", item);
  button.dataset.book = id;
  button.addEventListener("click", () => bookSeat(id, nameField.value));
  return item;
}
