package testnet

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The proxy's login.
const (
	User     = "watcher"
	Password = "pr0xy-Passw0rd"
)

// Proxy starts tinyproxy and returns its host and port. Through it, and in no other way, every name
// under .test is this machine. It reaches nothing else.
func Proxy(t testing.TB, wantsLogin bool) string {
	gateway := httptest.NewServer(http.HandlerFunc(serveGateway))
	t.Cleanup(gateway.Close)
	// tinyproxy cannot choose a port, and another test may take the one that was free.
	for range 5 {
		if address, ok := startTinyproxy(t, gateway.Listener.Addr().String(), wantsLogin); ok {
			return address
		}
	}
	t.Fatal("tinyproxy does not start")
	return ""
}

func startTinyproxy(t testing.TB, gateway string, wantsLogin bool) (address string, ok bool) {
	free := httptest.NewUnstartedServer(nil).Listener
	must(t, free.Close())
	dir := t.TempDir()
	configFile, logFile := filepath.Join(dir, "tinyproxy.conf"), filepath.Join(dir, "log")
	config := fmt.Sprintf("Listen 127.0.0.1\nPort %s\nTimeout 120\nLogFile %q\nUpstream http %s\n", portOf(free), logFile, gateway)
	if wantsLogin {
		config += "BasicAuth " + User + " " + Password + "\n"
	}
	must(t, os.WriteFile(configFile, []byte(config), 0o600))
	cmd := exec.CommandContext(t.Context(), "tinyproxy", "-d", "-c", configFile)
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; run `make deps`", err)
	}
	ended := make(chan struct{})
	go func() { _ = cmd.Wait(); close(ended) }()
	t.Cleanup(func() { <-ended })
	for {
		if log, _ := os.ReadFile(logFile); strings.Contains(string(log), "Accepting connections") {
			return free.Addr().String(), true
		}
		select {
		case <-ended:
			return "", false
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// serveGateway stands behind the proxy for a company's DNS and routes.
func serveGateway(w http.ResponseWriter, r *http.Request) {
	host, port, _ := net.SplitHostPort(r.Host)
	if !strings.HasSuffix(host, ".test") {
		http.Error(w, "outside the test's network", http.StatusForbidden)
		return
	}
	target := net.JoinHostPort("127.0.0.1", port)
	if r.Method != http.MethodConnect {
		// Rewrite would change the query.
		forward := httputil.ReverseProxy{Transport: &http.Transport{DisableKeepAlives: true}, Director: func(out *http.Request) { out.URL.Host = target }}
		forward.ServeHTTP(w, r)
		return
	}
	far, err := new(net.Dialer).DialContext(context.Background(), "tcp", target)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(far, buffered); far.Close() }()
	_, _ = io.Copy(near, far)
}
