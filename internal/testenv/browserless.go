package testenv

import (
	"os"
	"testing"

	"webmcp-watcher/internal/localserver"
	"webmcp-watcher/internal/secret"
)

// Browserless starts the real one on loopback, with these variables, and returns its http address.
// `make test-grid` installs it.
func Browserless(t testing.TB, env map[string]secret.String) string {
	t.Helper()
	temp, err := os.MkdirTemp("", "grid") // it holds sockets, whose paths must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(temp) })
	env["HOST"], env["PORT"], env["TMPDIR"] = "127.0.0.1", localserver.PortPlaceholder, secret.String(temp)
	env["PLAYWRIGHT_BROWSERS_PATH"] = secret.String(installed(t, "grid/browsers"))
	server, err := localserver.Start(t.Context(), localserver.Command{
		Args: []string{installed(t, "node24/bin/node"), "node_modules/@browserless.io/browserless/build/index.js"},
		Dir:  installed(t, "grid"), Env: env, URL: "http://127.0.0.1:" + localserver.PortPlaceholder,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server.URL
}
