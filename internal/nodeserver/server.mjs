// The example's MCP server again, on the TypeScript SDK. It passes the same batteries.
//   node server.mjs         stdio, either protocol generation
//   node server.mjs old     stdio, the older handshake alone
//   node server.mjs http    streamable HTTP on loopback; prints its URL
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { McpServer, createMcpHandler, inputRequired } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";

const workshops = [
  { id: "w-101", title: "Sourdough from scratch", topic: "food", day: "Tuesday", seatsLeft: 8, booked: 0 },
  { id: "w-201", title: "Knots and splices", topic: "boats", day: "Wednesday", seatsLeft: 0, booked: 0 },
  { id: "w-301", title: "Carve a spoon", topic: "wood", day: "Friday", seatsLeft: 6, booked: 0 },
  { id: "w-302", title: "Dovetails by hand", topic: "wood", day: "Saturday", seatsLeft: 4, booked: 0 },
];
const bookings = new Set();

const answer = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value });
const refuse = (text) => ({ content: [{ type: "text", text }], isError: true });

// A Standard Schema that lists as the given JSON Schema. It spares each start a validator's compile.
const schema = (json) => ({
  "~standard": {
    version: 1,
    vendor: "workshops",
    validate: (value) => ({ value }),
    jsonSchema: { input: () => json, output: () => json },
  },
});

function searchWorkshops({ topic }) {
  const found = workshops.filter((workshop) => !topic || workshop.topic === topic);
  if (found.length === 0) return refuse("unknown topic: try food, boats or wood");
  return answer({ workshops: found });
}

function bookSeat({ workshop: id, name }, context) {
  const workshop = workshops.find((candidate) => candidate.id === id);
  if (!workshop) return refuse("no such workshop");
  if (!name?.trim()) return refuse("a name is needed");
  const reply = context.mcpReq.inputResponses?.seat;
  if (!reply) return ask(`Book a seat in “${workshop.title}” for ${name}?`);
  if (reply.action !== "accept" || !reply.content.confirm) return refuse("the booking was not confirmed");
  if (workshop.seatsLeft === 0) return refuse("this workshop is full");
  if (bookings.has(`${id} ${name}`)) return refuse("that person already has a seat");
  bookings.add(`${id} ${name}`);
  workshop.seatsLeft--;
  workshop.booked++;
  return answer({ booking: { workshop: id, name } });
}

function ask(message) {
  const requestedSchema = { type: "object", required: ["confirm"], properties: { confirm: { type: "boolean" } } };
  return inputRequired({ inputRequests: { seat: inputRequired.elicit({ message, requestedSchema }) } });
}

function newServer() {
  const server = new McpServer({ name: "workshops-node", version: "1.0.0" });
  server.registerTool("search_workshops", {
    title: "Search workshops",
    description: "Lists this week's workshops in order of day, with the seats left in each.",
    inputSchema: schema({
      type: "object",
      properties: { topic: { type: "string", description: "food, boats or wood. Leave out for all." } },
    }),
    outputSchema: schema({
      type: "object",
      required: ["workshops"],
      properties: { workshops: { type: "array", items: { type: "object", required: ["id", "title", "seatsLeft"] } } },
    }),
    annotations: { readOnlyHint: true },
  }, searchWorkshops);
  server.registerTool("book_seat", {
    title: "Book a seat",
    description: "Books one seat in a workshop, once the person has confirmed it.",
    inputSchema: schema({
      type: "object",
      required: ["workshop", "name"],
      properties: {
        workshop: { type: "string", description: "A workshop's id, such as w-301." },
        name: { type: "string", description: "Who the seat is for." },
      },
    }),
    annotations: { destructiveHint: false },
  }, bookSeat);
  return server;
}

function serveHTTP() {
  const handler = createMcpHandler(newServer);
  const listener = createServer(async (request, response) => {
    const { method, headers } = request;
    const body = method === "POST" ? Readable.toWeb(request) : undefined;
    const reply = await handler.fetch(new Request(url() + request.url, { method, headers, body, duplex: "half" }));
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    for await (const chunk of reply.body ?? []) response.write(chunk);
    response.end();
  });
  const url = () => `http://127.0.0.1:${listener.address().port}`;
  listener.listen(0, "127.0.0.1", () => console.log(url()));
}

const way = process.argv[2];
if (way === "http") serveHTTP();
else if (way === "old") await newServer().connect(new StdioServerTransport());
else serveStdio(newServer);
