// Starts the page, and offers its tools to agents where the browser has WebMCP.
import { bookSeat, onAgenda, releaseSeats, render } from "./page.js";
import { bookings, commentsOn, search } from "./workshops.js";

/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} title
 * @property {string} description
 * @property {object} inputSchema
 * @property {Record<string, boolean>} annotations
 * @property {(input: Record<string, string>, call?: {signal?: AbortSignal}) => Promise<object>} execute
 *   Older engines pass no second argument, or one without a signal.
 */

/** @type {{registerTool(tool: Tool, options: {signal: AbortSignal}): Promise<void> | void} | undefined} */
// @ts-ignore: TypeScript's DOM library does not have WebMCP yet.
const modelContext = document.modelContext;

const workshopId = { type: "string", description: "A workshop's id, such as w-301." };

/** @type {Tool} */
const searchWorkshops = {
  name: "search_workshops",
  title: "Search workshops",
  description: "Lists this week's workshops in order of day, with the seats left in each.",
  inputSchema: {
    type: "object",
    properties: { topic: { type: "string", description: "food, boats or wood. Leave out for all." } },
  },
  annotations: { readOnlyHint: true },
  execute: async ({ topic }) => search(topic),
};

/** @type {Tool} */
const readComments = {
  name: "read_comments",
  title: "Read comments",
  description: "Returns what visitors wrote about a workshop.",
  inputSchema: { type: "object", properties: { workshop: workshopId }, required: ["workshop"] },
  annotations: { readOnlyHint: true, untrustedContentHint: true },
  execute: async ({ workshop }) => commentsOn(workshop),
};

/** @type {Tool} */
const myBookings = {
  name: "my_bookings",
  title: "My bookings",
  description: "Lists the seats that this visitor has booked.",
  inputSchema: { type: "object", properties: {} },
  annotations: { readOnlyHint: true },
  execute: async () => ({ bookings }),
};

/** @type {Tool} */
const bookSeatTool = {
  name: "book_seat",
  title: "Book a seat",
  description: "Books one seat in a workshop, once the person has confirmed it.",
  inputSchema: {
    type: "object",
    properties: { workshop: workshopId, name: { type: "string", description: "Who the seat is for." } },
    required: ["workshop", "name"],
  },
  annotations: { consequentialHint: true },
  execute: ({ workshop, name }, call) => bookSeat(workshop, name, call?.signal),
};

/** @type {Tool} */
const releaseSeatsTool = {
  name: "release_seats",
  title: "Release seats",
  description: "Gives up this visitor's seats in a workshop, once the person has confirmed it.",
  inputSchema: { type: "object", properties: { workshop: workshopId }, required: ["workshop"] },
  annotations: { consequentialHint: true },
  execute: ({ workshop }, call) => releaseSeats(workshop, call?.signal),
};

/**
 * Registers tools until the controller that it returns is aborted.
 * @param {Tool[]} tools
 */
function offer(tools) {
  const registration = new AbortController();
  const { signal } = registration;
  tools.forEach(async (tool) => {
    try {
      await modelContext?.registerTool(tool, { signal });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  });
  return registration;
}

/** @type {AbortController | undefined} */
let siteTools;
/** @type {AbortController | undefined} */
let routeTools;

function enterRoute() {
  routeTools?.abort(); // the last route's
  routeTools = offer(onAgenda() ? [releaseSeatsTool] : []);
  render();
}

function start() {
  siteTools = offer([searchWorkshops, readComments, myBookings, bookSeatTool]);
  enterRoute();
}

/** @param {PageTransitionEvent} event */
function stop(event) {
  // The browser is keeping the page for the back button, and no script will run again to offer the tools.
  if (event.persisted) return;
  siteTools?.abort();
  routeTools?.abort();
}

addEventListener("hashchange", enterRoute);
addEventListener("pagehide", stop);
start();
document.documentElement.dataset.ready = "";
