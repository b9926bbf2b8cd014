// Uses the server of weather.json through the official clients. For each line of input, a URL, a protocol
// version and a transport, it prints why each client that speaks the version gave up: "" if it did not.
import { createInterface } from "node:readline";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { SSEClientTransport as Legacy1 } from "@modelcontextprotocol/sdk/client/sse.js";
import { Client as Client2, SSEClientTransport as Legacy2, StreamableHTTPClientTransport as Transport2 } from "@modelcontextprotocol/client";

console.warn = console.debug = () => {};

async function useEverything(client) {
  const tools = [];
  let cursor;
  do {
    const page = await client.listTools(cursor === undefined ? undefined : { cursor });
    tools.push(...page.tools);
    // 1.x remembers the output schemas of the last page alone, so each tool is called while its page is the last.
    for (const tool of page.tools) await useTool(client, tool);
    cursor = page.nextCursor;
  } while (cursor !== undefined && tools.length < 10); // an altered cursor may lead back to the first page
  if (tools.map((tool) => tool.name).join() !== "forecast,map") throw new Error("a tool is missing");

  const offers = client.getServerCapabilities();
  if (offers.prompts) await client.listPrompts();
  if (offers.resources) await client.listResources(), await client.listResourceTemplates();
}

async function useTool(client, { name, _meta }) {
  const result = await client.callTool({ name, arguments: { town: "Porto" } });
  if (result.isError) throw new Error("the tool gave an error");
  const uri = _meta?.ui?.resourceUri;
  if (typeof uri !== "string" || !uri.startsWith("ui://")) return;
  const { contents } = await client.readResource({ uri });
  if (!contents.some((part) => part.text || part.blob)) throw new Error("the tool's interface is empty");
}

async function refusal(Client, Transport, url, options) {
  const client = new Client({ name: "differential", version: "1" }, options);
  try {
    await client.connect(new Transport(new URL(url)));
    await useEverything(client);
    return "";
  } catch (error) {
    return String(error).replace(/\s+/g, " ").slice(0, 300);
  } finally {
    await client.close();
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const [url, version, transport] = line.split(" ");
  const legacy = transport === "legacy";
  const modern = version >= "2026-07-28";
  console.log(JSON.stringify({
    v1: modern ? "" : await refusal(Client1, legacy ? Legacy1 : Transport1, url),
    v2: await refusal(Client2, legacy ? Legacy2 : Transport2, url, modern ? { versionNegotiation: { mode: "auto" } } : undefined),
  }));
}
