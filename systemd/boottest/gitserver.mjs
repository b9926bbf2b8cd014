// Serves the repositories in /srv/git by git's plain HTTP protocol, to whoever has the token.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";

createServer(async (request, reply) => {
  if (request.headers.authorization !== `Basic ${btoa("x-access-token:hush-token")}`) return reply.writeHead(403).end();
  const file = await readFile(`/srv/git${new URL(request.url, "http://localhost").pathname}`).catch(() => null);
  reply.writeHead(file ? 200 : 404).end(file);
}).listen(8098, "127.0.0.1");
