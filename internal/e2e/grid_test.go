package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"webmcp-watcher/internal/fakegrid"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testnet"
	"webmcp-watcher/internal/testrig"
)

var gridSites = flag.Int("grid-sites", 0, "run so many sites on a real Browserless")

// gridRig reaches its browsers over TLS, with a private authority and a token, at the addresses of docs/grid.md.
type gridRig struct {
	*rig
	direct           string
	granted, refused atomic.Int32
}

func newGridRig(t *testing.T, concurrent, queued secret.String) *gridRig {
	if *gridSites == 0 {
		t.Skip("it needs Browserless: run `make test-grid`")
	}
	r := &gridRig{rig: newRig(t)}
	r.direct = startBrowserless(t, map[string]secret.String{"TOKEN": fakegrid.Token, "CONCURRENT": concurrent, "QUEUED": queued})
	target, err := url.Parse(r.direct)
	testrig.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(reply *http.Response) error {
		switch reply.StatusCode {
		case http.StatusSwitchingProtocols:
			r.granted.Add(1)
		case http.StatusTooManyRequests:
			r.refused.Add(1)
		}
		return nil
	}
	ca := testnet.NewCA(t)
	r.configure(fmt.Sprintf("browser: {path: %q}", testenv.HeadlessShell(t)), fmt.Sprintf(`network: {ca_file: %q}
browser:
  native_url: 'wss://127.0.0.1:%s/chromium?token=%s&launch={"defaultViewport":null,"args":["--enable-features=WebMCP","--disable-site-isolation-trials"]}'
  plain_url: 'wss://127.0.0.1:%[2]s/chromium?token=%[3]s&launch={"defaultViewport":null,"args":["--disable-features=WebMCP","--disable-site-isolation-trials"]}'`,
		ca.File, ca.Serve(proxy, time.Hour), fakegrid.Token))
	return r
}

// says runs a command that must end with this exit code, say this, and neither print nor store the token.
func (r *gridRig) says(exit int, phrase string, args ...string) {
	r.t.Helper()
	began := time.Now()
	cmd := r.command(binary, append(args, "--verbose")...)
	output, err := cmd.CombinedOutput()
	r.t.Logf("%s took %s; so far %d connections, and %d refused", args, time.Since(began).Round(time.Second), r.granted.Load(), r.refused.Load())
	if cmd.ProcessState.ExitCode() != exit || !bytes.Contains(output, []byte(phrase)) || bytes.Contains(output, []byte(fakegrid.Token)) {
		r.t.Fatalf("want exit %d, %q and no token; got %v\n%s", exit, phrase, err, output)
	}
	testrig.Must(r.t, filepath.WalkDir(r.Dir, func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(fakegrid.Token)) && path != r.Path("config.yaml") {
			r.t.Errorf("%s holds the token", path)
		}
		return err
	}))
	if posted := fmt.Sprint(r.Slack.Messages()); strings.Contains(posted, fakegrid.Token) {
		r.t.Errorf("Slack got the token: %s", posted)
	}
}

func TestBrowserlessRunsManySites(t *testing.T) {
	r := newGridRig(t, "2", "1")
	var sites strings.Builder
	for i := 1; i < *gridSites; i++ {
		fmt.Fprintf(&sites, "  - {name: site%d, dir: site, battery: battery, polyfill: '@w3c/webmcp-polyfill@0.2.1', "+
			"mcp: {command: ['${WATCHER_BIN}', example-server]}, parallel: %t, timeout: 30s}\n", i, i%2 == 0)
	}
	r.configure("sites:\n", "sites:\n"+sites.String())
	r.says(0, fmt.Sprintf(`"passed": %d,`, 24**gridSites), "check-now", "--format", "json")

	r.deployOldName()
	r.says(1, "missing", "battery", "native", "--site", "workshops")
}

// slowShop freezes a site whose tools wait for its server. The first call of the slow one outlasts a connection.
func (r *gridRig) slowShop(slow string) (calls map[string]*atomic.Int32) {
	calls = map[string]*atomic.Int32{"/look": {}, "/order": {}}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		count := calls[request.URL.Path]
		if count == nil {
			fmt.Fprint(w, `<!doctype html><link rel="icon" href="data:,"><script>for (const name of ["look", "order"])
document.modelContext.registerTool({name, description: name, execute: () => fetch("/" + name).then(() => ({width: innerWidth}))})</script>`)
		} else if count.Add(1) == 1 && request.URL.Path == slow {
			select {
			case <-time.After(35 * time.Second):
			case <-request.Context().Done():
			}
		}
	}))
	r.t.Cleanup(site.Close)
	r.configure("dir: site", "url: "+site.URL+"\n    effects: allow")
	r.configure("timeout: 30s", "timeout: 60s")
	testrig.Must(r.t, os.RemoveAll(r.Path("battery")))
	testrig.Must(r.t, os.Mkdir(r.Path("battery"), 0o700))
	r.Write("battery/contract.json", `{"webmcp": {"look": {}, "order": {}}}`)
	r.Write("battery/cases.yaml", "- {id: c1, tool: look, safe: true, expect: {result: {width: 1280}}}\n- {id: c2, tool: order, expect: {result: {width: 1280}}}\n")
	r.watcher(0, "freeze", "--reason", "a slow shop")
	return calls
}

func TestBrowserlessEndsAConnectionUnderASafeCall(t *testing.T) {
	r := newGridRig(t, "2", "1")
	calls := r.slowShop("/look")
	r.says(0, "ended under a check", "battery", "native")
	equal(t, "orders", 1, calls["/order"].Load())
}

func TestBrowserlessEndsAConnectionUnderAnOrder(t *testing.T) {
	r := newGridRig(t, "2", "1")
	orders := r.slowShop("/order")["/order"]
	r.says(3, "never repeated", "battery", "native")
	equal(t, "orders", 1, orders.Swap(0))

	r.configure("/chromium?", "/chromium?timeout=120000&")
	r.says(0, "c2", "battery", "native")
	equal(t, "orders", 1, orders.Load())
}

func TestBrowserlessIsFull(t *testing.T) {
	r := newGridRig(t, "1", "0")
	occupy := func(limit time.Duration) {
		address := fmt.Sprintf("ws%s/chromium?token=%s&timeout=%d", strings.TrimPrefix(r.direct, "http"), fakegrid.Token, limit.Milliseconds())
		conn, reply, err := websocket.DefaultDialer.DialContext(t.Context(), address, nil)
		testrig.Must(t, err)
		t.Cleanup(func() { reply.Body.Close(); conn.Close() })
	}
	occupy(40 * time.Second)
	r.says(0, "c6", "battery")
	if r.refused.Load() == 0 {
		t.Error("the grid was never full")
	}

	occupy(time.Hour)
	r.says(3, "no free browser in time: it answered HTTP 429", "battery")
}

func TestBrowserlessWantsItsToken(t *testing.T) {
	r := newGridRig(t, "2", "1")
	r.configure(fakegrid.Token, fakegrid.Token+"-old")
	r.says(3, "HTTP 401: check the token", "check-now")
	r.says(3, "HTTP 401: check the token", "doctor")
}
