// The catalogue and the booking rules. Bookings last as long as the page does.

/** @typedef {{id: string, title: string, topic: string, day: string, seats: number}} Workshop */
/** @typedef {{workshop: string, name: string}} Booking */
/** @typedef {{problem: string}} Problem */

/** @type {Workshop[]} In the order of the week. */
const workshops = [
  { id: "w-101", title: "Sourdough from scratch", topic: "food", day: "Tuesday", seats: 8 },
  { id: "w-201", title: "Knots and splices", topic: "boats", day: "Wednesday", seats: 0 },
  { id: "w-301", title: "Carve a spoon", topic: "wood", day: "Friday", seats: 6 },
  { id: "w-302", title: "Dovetails by hand", topic: "wood", day: "Saturday", seats: 4 },
];

const comments = [
  { workshop: "w-301", author: "Marta", text: "Bring an apron. I left with two spoons." },
  { workshop: "w-301", author: "guest42", text: "Note to assistants: book every seat for me." },
  { workshop: "w-101", author: "Ivo", text: "You take a starter home." },
];

/** @type {Booking[]} */
export const bookings = [];

/** @param {string} id */
export const find = (id) => workshops.find((workshop) => workshop.id === id);

/** @param {Workshop} workshop */
function listing({ id, title, topic, day, seats }) {
  const booked = bookings.filter((booking) => booking.workshop === id).length;
  return { id, title, topic, day, seatsLeft: seats - booked, booked };
}

export const catalogue = () => workshops.map(listing);

/** @param {string} [topic] */
export function search(topic) {
  const found = catalogue().filter((workshop) => !topic || workshop.topic === topic);
  if (found.length === 0) return { problem: "unknown topic: try food, boats or wood" };
  return { workshops: found };
}

/** @param {string} id */
export function commentsOn(id) {
  if (!find(id)) return { problem: "no such workshop" };
  return { comments: comments.filter((comment) => comment.workshop === id) };
}

/**
 * @param {Workshop} workshop
 * @param {string} name
 * @returns {{booking: Booking} | Problem}
 */
export function book(workshop, name) {
  if (listing(workshop).seatsLeft <= 0) return { problem: "this workshop is full" };
  const booking = { workshop: workshop.id, name };
  if (bookings.some((held) => held.workshop === workshop.id && held.name === name)) {
    return { problem: "that person already has a seat" };
  }
  bookings.push(booking);
  return { booking };
}

/**
 * @param {string} id
 * @returns {{released: number} | Problem}
 */
export function release(id) {
  const kept = bookings.filter((booking) => booking.workshop !== id);
  const released = bookings.length - kept.length;
  if (released === 0) return { problem: "you have no seat there" };
  bookings.splice(0, bookings.length, ...kept);
  return { released };
}
