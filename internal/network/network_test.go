package network

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testnet"
)

const login = testnet.User + ":" + testnet.Password + "@"

var hello = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	fmt.Fprint(w, "hello", r.URL.RawQuery, r.Header.Get("Proxy-Authorization"))
})

func open(t *testing.T, s Settings, env map[string]string) *Network {
	t.Helper()
	n, err := New(s, func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Close)
	return n
}

// get returns the body, or else the error's text.
func get(t *testing.T, n *Network, address string) string {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	reply, err := n.Transport().RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(reply.Body)
	return string(body)
}

func TestOwnRequests(t *testing.T) {
	t.Parallel()
	ca, proxy := testnet.NewCA(t), testnet.Proxy(t, true)
	port := ca.Serve(hello, time.Hour)
	shop, good := "https://shop.test:"+port, Settings{Proxy: secret.String(login + proxy), CAFile: ca.File}
	for name, tt := range map[string]struct {
		settings      Settings
		env           map[string]string
		address, want string
	}{
		"the config":          {good, nil, shop, "hello"},
		"the config wins":     {good, map[string]string{"HTTPS_PROXY": proxy}, shop, "hello"},
		"the variables":       {Settings{}, map[string]string{"https_proxy": "http://" + login + proxy, "NODE_EXTRA_CA_CERTS": ca.File}, shop, "hello"},
		"loopback is direct":  {good, nil, "https://127.0.0.1:" + port, "hello"},
		"no authority":        {Settings{Proxy: good.Proxy}, nil, shop, "unknown authority"},
		"another name":        {good, nil, "https://other.test:" + port, "not other.test"},
		"no password":         {Settings{Proxy: secret.String(proxy)}, nil, shop, "refused by the proxy " + proxy + ": 407"},
		"a variable is amiss": {good, map[string]string{"SSL_CERT_FILE": "missing.pem"}, shop, "hello"},
	} {
		if got := get(t, open(t, tt.settings, tt.env), tt.address); !strings.Contains(got, tt.want) || strings.Contains(got, testnet.Password) {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestAChildGoesTheSameWayWithoutThePassword(t *testing.T) {
	t.Parallel()
	ca, plain := testnet.NewCA(t), httptest.NewServer(hello)
	defer plain.Close()
	n := open(t, Settings{Proxy: secret.String(login + testnet.Proxy(t, true)), CAFile: ca.File}, nil)
	env, err := n.Variables()
	if err != nil || strings.Contains(fmt.Sprint(env), testnet.Password) {
		t.Fatalf("got %v, %v", env, err)
	}
	curl := exec.CommandContext(t.Context(), "curl", "-sS", "https://shop.test:"+ca.Serve(hello, time.Hour),
		strings.Replace(plain.URL, "127.0.0.1", "shop.test", 1)+"?a;b", plain.URL)
	for name, value := range env {
		curl.Env = append(curl.Env, name+"="+value)
	}
	if out, err := curl.CombinedOutput(); err != nil || string(out) != "hello"+"helloa;b"+"hello" {
		t.Errorf("curl: %q, %v", out, err)
	}

	bundle, _ := ReadCAFile(env["SSL_CERT_FILE"])
	if len(bundle) < 2 {
		t.Errorf("the bundle has %d certificates, so the public authorities are lost", len(bundle))
	}
	n.Close()
	if _, err := os.Stat(env["SSL_CERT_FILE"]); err == nil {
		t.Error("the bundle outlives the network")
	}
}

func TestChromiumStillChecksCertificates(t *testing.T) {
	t.Parallel()
	ca, plain := testnet.NewCA(t), httptest.NewServer(hello)
	defer plain.Close()
	port, plainPort := ca.Serve(hello, time.Hour), plain.URL[strings.LastIndex(plain.URL, ":"):]
	fetches := []struct{ name, address, want string }{
		{"trusted", "https://shop.test:" + port, "hello"},
		{"plain", "http://shop.test" + plainPort, "hello"},
		{"bypassed", "http://www.direct.example" + plainPort, "hello"}, // the proxy would refuse it
		{"misnamed", "https://other.test:" + port, "refused"},
		{"expired", "https://shop.test:" + ca.Serve(hello, -time.Hour), "refused"},
		{"stranger", "https://shop.test:" + testnet.NewCA(t).Serve(hello, time.Hour), "refused"},
	}
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><body><script>
			function get(url) { try { const r = new XMLHttpRequest(); r.open("GET", url, false); r.send(); return r.responseText } catch { return "refused" } }`)
		for _, f := range fetches {
			fmt.Fprintf(w, "\ndocument.write('[%s:' + get(%q) + ']');", f.name, f.address)
		}
		fmt.Fprint(w, "</script>")
	}))
	defer page.Close()
	n := open(t, Settings{Proxy: secret.String(login + testnet.Proxy(t, true)), CAFile: ca.File}, map[string]string{"NO_PROXY": "direct.example"})

	for _, browser := range []string{testenv.Chromium(t), testenv.OldChromium(t)} {
		profile := t.TempDir()
		flags, err := n.SetUpChromium(profile)
		if err != nil {
			t.Fatal(err)
		}
		if os.Geteuid() == 0 {
			flags = append(flags, "--no-sandbox")
		}
		flags = append(flags, "--headless", "--user-data-dir="+profile, "--host-resolver-rules=MAP www.direct.example 127.0.0.1", "--dump-dom", page.URL)
		dom, err := exec.CommandContext(t.Context(), browser, flags...).Output()
		for _, f := range fetches {
			if !bytes.Contains(dom, []byte("["+f.name+":"+f.want+"]")) {
				t.Errorf("%s: want %s to be %s in %s (%v)", browser, f.name, f.want, dom[bytes.LastIndex(dom, []byte(";"))+1:], err)
			}
		}
	}
}

func TestWebSockets(t *testing.T) {
	t.Parallel()
	accept := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			conn.Close()
		}
	})
	ca := testnet.NewCA(t)
	dialer := open(t, Settings{Proxy: secret.String(login + testnet.Proxy(t, true)), CAFile: ca.File}, nil).WebSocketDialer()
	conn, reply, err := dialer.DialContext(t.Context(), "wss://shop.test:"+ca.Serve(accept, time.Hour), nil)
	if err != nil {
		t.Fatal(err)
	}
	reply.Body.Close()
	conn.Close()
	if proxy, _ := dialer.Proxy(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://neighbour.test/", nil)); proxy != nil {
		t.Errorf("a socket without TLS goes through %s", proxy.Host)
	}
}

func TestBypassList(t *testing.T) {
	got := bypassList("a.example, .b.example,*.c.example,d.example:8443,10.0.0.0/8,10.1.1.1:80,fd00::1,,*")
	want := strings.Fields("a.example .a.example .b.example *.c.example d.example:8443 .d.example:8443 10.0.0.0/8 10.1.1.1:80 [fd00::1] *")
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestCAFileAsPeopleSaveIt(t *testing.T) {
	clean, _ := os.ReadFile(testnet.NewCA(t).File)
	for text, want := range map[string]int{
		"\ufeff" + strings.ReplaceAll(string(clean), "\n", "\r\n"): 1,
		"subject=Test\n" + string(clean) + string(clean):           2,
		strings.ReplaceAll(string(clean), "CERTIFICATE", "KEY"):    0,
		"0\x82\x01\x00": 0,
	} {
		file := filepath.Join(t.TempDir(), "ca.pem")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadCAFile(file); len(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%.30q: %d certificates, %v", text, len(got), err)
		}
	}
}
