package firefox_test

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/firefox"
	"webmcp-watcher/internal/network"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testnet"
)

var whole = flag.Bool("firefox", false, "also leave Firefox idle for a minute, in which it must ask for nothing")

// tap keeps what is sent to a proxy.
type tap struct {
	mu   sync.Mutex
	sent []byte
}

func (w *tap) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sent = append(w.sent, p...)
	return len(p), nil
}

func (w *tap) hosts() (hosts []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, found := range regexp.MustCompile(`(?m)^Host: ([^:\r]+)`).FindAllSubmatch(w.sent, -1) {
		hosts = append(hosts, string(found[1]))
	}
	return hosts
}

// before returns an address that leads to the proxy's.
func (w *tap) before(t *testing.T, proxy string) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	pass := func(near net.Conn) {
		defer near.Close()
		far, err := new(net.Dialer).DialContext(t.Context(), "tcp", proxy)
		if err != nil {
			return
		}
		go func() {
			defer far.Close()
			_, _ = io.Copy(far, io.TeeReader(near, w))
		}()
		_, _ = io.Copy(near, far)
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go pass(near)
		}
	}()
	return listener.Addr().String()
}

func TestFirefoxTakesTheProxyAndAuthorityAndAsksForNothingElse(t *testing.T) {
	var seen tap
	ca, hello := testnet.NewCA(t), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html>hello") })
	proxy := testnet.User + ":" + testnet.Password + "@" + seen.before(t, testnet.Proxy(t, true))
	if err := network.Use(network.Settings{Proxy: secret.String(proxy), CAFile: ca.File}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(network.Current().Close)
	b, err := browser.Launch(t.Context(), firefox.Start, testenv.Firefox(t), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()

	port := ca.Serve(hello, time.Hour)
	site := &url.URL{Scheme: "https", Host: "shop.test:" + port}
	tab, err := b.Open(t.Context(), browser.Options{Site: site, Redactor: strings.NewReplacer(), Timeout: time.Minute, Settle: time.Second})
	if err != nil {
		t.Fatal(err)
	}
	defer tab.Close()
	if err := tab.Load(t.Context(), "/"); err != nil {
		t.Fatal(err)
	}
	if text, err := tab.Evaluate(t.Context(), "document.body.textContent"); text != "hello" {
		t.Errorf("the page reads %v, %v", text, err)
	}
	for address, reason := range map[string]string{
		"https://other.test:" + port:                                    "SSL_ERROR_BAD_CERT_DOMAIN",
		"https://shop.test:" + ca.Serve(hello, -time.Hour):              "SEC_ERROR_EXPIRED_CERTIFICATE",
		"https://shop.test:" + testnet.NewCA(t).Serve(hello, time.Hour): "SEC_ERROR_",
	} {
		if err := tab.Load(t.Context(), address); err == nil || !strings.Contains(err.Error(), "the site cannot be reached: "+reason) {
			t.Errorf("%s: want %s, got %v", address, reason, err)
		}
	}

	if *whole {
		time.Sleep(time.Minute)
	}
	hosts := seen.hosts()
	if len(hosts) == 0 {
		t.Error("nothing went by the proxy")
	}
	for _, host := range hosts {
		if !strings.HasSuffix(host, ".test") {
			t.Errorf("Firefox asked for %s", host)
		}
	}
}
