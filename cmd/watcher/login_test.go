package main

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/example/server"
	"webmcp-watcher/internal/fakeoauth"
	"webmcp-watcher/internal/localserver"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/testenv"
)

// emptyRig has no config and no battery, for init to write them.
func emptyRig(t *testing.T) *rig {
	r := newRig(t)
	r.must(os.Remove(r.Path("config.yaml")))
	r.must(os.RemoveAll(r.Path("battery")))
	return r
}

// asPerson runs a command, opens each address that it asks to have opened, and returns all that it printed.
func (r *rig) asPerson(exit int, args ...string) string {
	r.Helper()
	cmd := r.command("watcher", args...)
	cmd.Env = append(cmd.Env, "MCP_SECRET="+fakeoauth.ClientSecret)
	output, err := cmd.StdoutPipe()
	r.must(err)
	cmd.Stderr = cmd.Stdout
	r.must(cmd.Start())
	var printed strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		fmt.Fprintln(&printed, lines.Text())
		if address := strings.TrimSpace(lines.Text()); strings.HasPrefix(address, "http://") && r.get(address) != http.StatusOK {
			r.Errorf("the browser did not get through %s", address)
			_ = cmd.Process.Kill()
		}
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exit {
		r.Errorf("%s: exit %d, want %d\n%s", args, cmd.ProcessState.ExitCode(), exit, &printed)
	}
	return printed.String()
}

func (r *rig) says(output, text string) {
	r.Helper()
	if !strings.Contains(output, text) {
		r.Errorf("want %q in:\n%s", text, output)
	}
}

func TestLoginLastsUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	r, guard := emptyRig(t), fakeoauth.New(t, server.Handler())
	r.says(r.asPerson(exitInconclusive, "init", "--mcp-url", guard.URL), "Try: --mcp-oauth")
	r.asPerson(exitOK, "init", "--name", "shop", "--mcp-url", guard.URL, "--mcp-oauth")

	guard.Expire()
	var processes sync.WaitGroup
	for range 2 {
		processes.Go(func() { r.asPerson(exitOK, "battery") })
	}
	processes.Wait()
	if got := guard.Grants(); got != "authorization_code, refresh_token" {
		t.Errorf("grants: %s", got)
	}

	guard.Revoke()
	r.says(r.asPerson(exitInconclusive, "battery"), "has lapsed (invalid_grant): run watcher login --site shop")
	r.says(r.asPerson(exitOK, "login"), "Signed in to shop, which lists 2 tools")
	r.asPerson(exitOK, "battery")
}

func TestATokenThatAServerRepeatsIsMasked(t *testing.T) {
	t.Parallel()
	parrot := mcp.NewServer(&mcp.Implementation{Name: "parrot", Version: "1"}, nil)
	mcp.AddTool(parrot, &mcp.Tool{Name: "whoami", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			return nil, nil, fmt.Errorf("I do not know %s", req.Extra.Header.Get("Authorization"))
		})
	r, guard := emptyRig(t), fakeoauth.New(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return parrot }, nil))
	output := r.asPerson(exitOK, "init", "--mcp-url", guard.URL, "--mcp-client-id", fakeoauth.ClientID, "--mcp-client-secret", "${MCP_SECRET}")
	output += r.Read("config.yaml") + r.Read("battery/cases.todo.yaml")
	r.Write("battery/cases.yaml", "- {id: who, tool: whoami}")
	r.asPerson(exitOK, "freeze", "--reason", "a case")
	output += r.asPerson(exitFailed, "battery")
	r.says(output, "I do not know Bearer "+secret.Mask)
	if strings.Contains(output, fakeoauth.TokenPrefix) || strings.Contains(output, fakeoauth.ClientSecret) {
		t.Errorf("a secret is in:\n%s", output)
	}
}

// shortTokens has the example's tokens last seconds in place of an hour, with room for a slow machine.
const shortTokens = `import { DemoInMemoryAuthProvider as Provider } from "EXAMPLES/demoInMemoryOAuthProvider.js";
const exchange = Provider.prototype.exchangeAuthorizationCode;
Provider.prototype.exchangeAuthorizationCode = async function (...args) {
  const granted = await exchange.apply(this, args);
  this.tokens.get(granted.access_token).expiresAt = Date.now() + 8000;
  return { ...granted, expires_in: 4 };
};`

func TestTheTypeScriptSDKsOAuthExampleStaysGreen(t *testing.T) {
	t.Parallel()
	r, examples := emptyRig(t), testenv.NodeModule(t, "@modelcontextprotocol/sdk/dist/esm/examples/server")
	r.Write("short.mjs", strings.Replace(shortTokens, "EXAMPLES", examples, 1))
	spare := httptest.NewServer(nil)
	spare.Close()
	example, err := localserver.Start(t.Context(), localserver.Command{
		Args: []string{"node", "--import", r.Path("short.mjs"), filepath.Join(examples, "simpleStreamableHttp.js"), "--oauth", "--oauth-strict"},
		Env:  map[string]secret.String{"MCP_PORT": "{{port}}", "MCP_AUTH_PORT": secret.String(fmt.Sprint(spare.Listener.Addr().(*net.TCPAddr).Port))},
		URL:  "http://localhost:{{port}}/mcp",
	})
	r.must(err)
	defer example.Stop()

	r.asPerson(exitOK, "init", "--mcp-url", example.URL, "--mcp-oauth")
	r.Write("battery/cases.yaml", `- {id: greet, tool: greet, input: {name: Rita}, expect: {result: "Hello, Rita!"}}`)
	r.asPerson(exitOK, "freeze", "--reason", "one case", "--drop", "multi-greet")
	time.Sleep(8 * time.Second)
	r.says(r.asPerson(exitOK, "battery"), "2/2 pass")
}

func TestTheDaemonReadsARotatedSecret(t *testing.T) {
	t.Parallel()
	var key atomic.Value
	key.Store("first-key")
	var admitted atomic.Int32
	next := server.Handler()
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("X-Key") != key.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		admitted.Add(1)
		next.ServeHTTP(w, req)
	}))
	defer guarded.Close()
	r := newRig(t)
	r.Write("secrets/key", "first-key")
	r.Write("config.yaml", fmt.Sprintf(`{sources: {spec: false, chrome: false, sdks: [], mcp_protocol: false}, schedule: "@every 1s",
  sites: [{name: workshops, mcp: {url: %q, headers_file: {X-Key: secrets/key}}}]}`, guarded.URL))
	r.start()
	r.logged(`msg="cycle done" run=1 outcome=pass`)

	r.Write("config.yaml", "half an edit: [")
	r.Write("secrets/key", "")
	r.logged(`the old secrets stay in use`)
	key.Store("second-key")
	r.Write("secrets/key", "second-key")
	r.logged(`read the secrets' files again`)
	before := admitted.Load()
	r.await("a request with the new key", func() bool { return admitted.Load() > before })
	r.stop()
}
