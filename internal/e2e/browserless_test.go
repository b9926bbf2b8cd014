package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"webmcp-watcher/internal/localserver"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/testenv"
)

// startBrowserless starts the real one on loopback, with these variables, and returns its http address.
func startBrowserless(t *testing.T, env map[string]secret.String) string {
	t.Helper()
	dir, node := testenv.Browserless(t)
	temp, err := os.MkdirTemp("", "grid") // it holds sockets, whose paths must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(temp) })
	env["HOST"], env["PORT"], env["TMPDIR"] = "127.0.0.1", localserver.PortPlaceholder, secret.String(temp)
	env["PLAYWRIGHT_BROWSERS_PATH"] = secret.String(filepath.Join(dir, "browsers"))
	server, err := localserver.Start(t.Context(), localserver.Command{
		Args: []string{node, "node_modules/@browserless.io/browserless/build/index.js"},
		Dir:  dir, Env: env, URL: "http://127.0.0.1:" + localserver.PortPlaceholder,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server.URL
}
