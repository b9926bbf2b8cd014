package runner_test

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
)

func TestServeCommand(t *testing.T) {
	t.Parallel()
	const server = `const fs = require("fs");
let resets = 0;
fs.writeFileSync("port", process.env.PORT);
require("http").createServer((request, response) => {
  if (request.url === "/crash") { console.error("out of " + process.env.KEY); process.exit(3); }
  if (request.url === "/reset") resets++;
  response.setHeader("Content-Type", "text/html");
  response.end(process.argv[1].replace("RESETS", resets));
}).listen(process.env.PORT, "127.0.0.1");`
	job := fixture{tools: "a crash", cases: `[{id: c1, tool: a, expect: {result: 1}}, {id: c2, tool: crash}]`}.job(t, native)
	page := prelude + `<script>tool("a", () => RESETS); tool("crash", async () => { for (;;) await fetch("/crash"); })</script>`
	dir := t.TempDir()
	job.Site.Files, job.Site.URL = nil, "http://127.0.0.1:{{port}}/"
	job.Site.Reset = &runner.Reset{URL: job.Site.URL + "reset"}
	job.Site.Serve = &runner.Serve{
		Command: []string{"node", "-e", server, page}, Dir: dir, Env: map[string]secret.String{"PORT": "{{port}}", "KEY": "database-key"},
	}
	want(t, run(t, shared, job), "c2 fail/effect: *serve: the command stopped (exit status 3): out of [redacted]")

	job.Cases = []string{"c1"}
	want(t, run(t, shared, job))
	port := script(t, filepath.Join(dir, "port"))
	if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+string(port)); err == nil {
		conn.Close()
		t.Error("the server outlived the run")
	}

	if err := os.WriteFile(filepath.Join(dir, "broken.js"), []byte(`throw "no " + process.env.KEY`), 0o600); err != nil {
		t.Fatal(err)
	}
	job.Site.Serve.Command = []string{"node", "broken.js"}
	want(t, run(t, shared, job), "* error: serve: the command stopped (exit status 1): *no [redacted]")
}

func TestSinglePageApp(t *testing.T) {
	t.Parallel()
	job := fixture{
		page:  `<script>tool("a", async () => [location.pathname, (await fetch("/gone.json")).status])</script>`,
		files: map[string]string{"about/index.html": prelude + `<script>tool("a", () => "its own page")</script>`, "users/photo.png": "x"},
		tools: "a",
		cases: `[{id: start, tool: a, expect: {result: [/orders/7, 404]}},
  {id: dotted, tool: a, before: [{goto: /users/ana.silva/}], expect: {result: [/users/ana.silva/, 404]}},
  {id: folder, tool: a, before: [{goto: /users}], expect: {result: [/users, 404]}},
  {id: page, tool: a, before: [{goto: /about/}], expect: {result: its own page}}]`,
	}.job(t, native)
	job.Site.Start = "/orders/7"
	want(t, run(t, shared, job), "* fail/missing-tool: /orders/7 answered HTTP 404")
	job.Site.SPA = true
	want(t, run(t, shared, job))
}
