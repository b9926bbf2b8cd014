// A JSON webhook that appends each message's headline to a file.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

createServer(async (request, reply) => {
  const { headline } = await json(request);
  appendFileSync("/run/received", `${headline}\n`);
  reply.end();
}).listen(8099, "127.0.0.1");
