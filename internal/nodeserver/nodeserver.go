// Package nodeserver lays out a twin of the example's MCP server on a real release of
// @modelcontextprotocol/server, for tests. Run `node server.mjs` in the folder; the file's first
// lines list its arguments.
package nodeserver

import (
	"bufio"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/testenv"
)

// Package is the SDK's name on npm.
const Package = "@modelcontextprotocol/server"

// The releases of the SDK that `make deps` installs.
const (
	Newer = "2.6.0"
	Older = "2.3.1"
)

//go:embed server.mjs
var source string

// Dir returns a new folder with server.mjs, package.json and a link to that release of the SDK.
func Dir(t testing.TB, version string) string {
	t.Helper()
	dir := project(t, version)
	link := filepath.Join(dir, "node_modules", Package)
	check(t, os.MkdirAll(filepath.Dir(link), 0o755))
	check(t, os.Symlink(sdk(t, version), link))
	return dir
}

// StandaloneDir is Dir with copies of the SDK and all it needs, so that the folder can itself be
// copied, or be all that a confined process may read. It is much slower.
func StandaloneDir(t testing.TB, version string) string {
	t.Helper()
	dir := project(t, version)
	modules := filepath.Join(dir, "node_modules")
	check(t, os.CopyFS(filepath.Join(modules, Package), os.DirFS(sdk(t, version))))
	for _, name := range []string{"@modelcontextprotocol/core", "@opentelemetry/api", "zod"} {
		check(t, os.CopyFS(filepath.Join(modules, name), os.DirFS(testenv.NodeModule(t, name))))
	}
	return dir
}

// Edit replaces the one occurrence of from in the folder's server.mjs.
func Edit(t testing.TB, dir, from, to string) {
	t.Helper()
	path := filepath.Join(dir, "server.mjs")
	text, err := os.ReadFile(path)
	check(t, err)
	if n := strings.Count(string(text), from); n != 1 {
		t.Fatalf("server.mjs has %q %d times, not once", from, n)
	}
	check(t, os.WriteFile(path, []byte(strings.Replace(string(text), from, to, 1)), 0o644))
}

// Listen serves the folder's server over HTTP until the test ends, and returns its URL.
func Listen(t testing.TB, dir string) string {
	t.Helper()
	r, w, err := os.Pipe()
	check(t, err)
	defer r.Close()
	var stderr child.Tail
	cmd := child.Command(t.Context(), []string{"node", "server.mjs", "http"}, nil)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, w, &stderr
	process, err := child.Start(cmd)
	w.Close()
	check(t, err)
	t.Cleanup(process.Kill)
	url, err := bufio.NewReader(r).ReadString('\n')
	if err != nil {
		t.Fatalf("the server did not start: %v\n%s", process.Wait(), &stderr)
	}
	return strings.TrimSpace(url)
}

func project(t testing.TB, version string) string {
	t.Helper()
	dir := t.TempDir()
	manifest := fmt.Sprintf(`{"private": true, "dependencies": {%q: %q}}`+"\n", Package, version)
	check(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(manifest), 0o644))
	check(t, os.WriteFile(filepath.Join(dir, "server.mjs"), []byte(source), 0o644))
	return dir
}

func sdk(t testing.TB, version string) string {
	t.Helper()
	name, known := map[string]string{Newer: Package, Older: "mcp-server-older"}[version]
	if !known {
		t.Fatalf("%s@%s is not installed for tests", Package, version)
	}
	return testenv.NodeModule(t, name)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
