package lab

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/battery/runner"
)

// Its one tool is named for the release that the upgrade command left in its folder.
const servesItsRelease = `import { createServer } from "node:http";
import { readdirSync } from "node:fs";
const name = readdirSync(".").find((file) => file.startsWith("sdk-"));
createServer(async (request, response) => {
  if (request.method !== "POST") return response.writeHead(405).end();
  const { id } = JSON.parse(Buffer.concat(await request.toArray()));
  const result = { supportedVersions: ["2026-07-28"], tools: [{ name }] };
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ jsonrpc: "2.0", id, result }));
}).listen(process.argv[2], "127.0.0.1");`

func TestAnUpgradedCommandServesItsURL(t *testing.T) {
	l, _ := newLab(t)
	site := upgradedBy(t, "touch", "sdk-{{version}}")
	write(t, filepath.Join(site.Server.Dir, "server.mjs"), servesItsRelease)
	site.Server.Command, site.Server.URL = append(site.Server.Command, "{{port}}"), "http://127.0.0.1:{{port}}/mcp"

	bench := upgradeTo(t, l, site, "2.0.0")
	defer bench.Close()
	tools, err := runner.ServerTools(t.Context(), *bench.Server, time.Minute)
	if err != nil || len(tools) != 1 || !strings.HasSuffix(tools[0].Name, "2.0.0") {
		t.Errorf("got %v, %v", tools, err)
	}
}

func TestAServersHistoryOutlastsACycle(t *testing.T) {
	l, _ := newLab(t)
	site := Site{Name: "shop", Server: &runner.Server{URL: "http://127.0.0.1/mcp"}}
	first := l.withHistory(site).History
	l.Rest()
	other := site
	other.Name = "other"
	if first == nil || l.withHistory(site).History != first || l.withHistory(other).History == first {
		t.Error("want one history for each site")
	}
}
