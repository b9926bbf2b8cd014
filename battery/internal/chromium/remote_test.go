package chromium_test

import (
	"context"
	"errors"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"webmcp-watcher/battery/internal/chromium"
	"webmcp-watcher/internal/fakegrid"
	"webmcp-watcher/internal/network"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testnet"
)

const withToken = "?token=" + fakegrid.Token

// resolveToLoopback gives every name the address 127.0.0.1.
func resolveToLoopback(t *testing.T) {
	server, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for packet := make([]byte, 1500); ; {
			n, from, err := server.ReadFrom(packet)
			var m dnsmessage.Message
			if err != nil || m.Unpack(packet[:n]) != nil {
				return
			}
			m.Response, m.Authoritative = true, true
			if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
				header := dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}
				m.Answers = []dnsmessage.Resource{{Header: header, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}}}}
			}
			reply, _ := m.Pack()
			_, _ = server.WriteTo(reply, from)
		}
	}()
	usual := net.DefaultResolver
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", server.LocalAddr().String())
	}}
	t.Cleanup(func() { net.DefaultResolver = usual; server.Close() })
}

func useNetwork(t *testing.T, settings network.Settings) {
	t.Setenv("NO_PROXY", "shop.test")
	if err := network.Use(settings); err != nil {
		t.Fatal(err)
	}
}

func portOf(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	return port
}

func TestConnect(t *testing.T) {
	resolveToLoopback(t)
	port, socket := fakegrid.Browser(t, testenv.HeadlessShell(t))
	ca, grid := testnet.NewCA(t), &fakegrid.Grid{Port: port}
	plain, secure, expired := portOf(t, grid), ca.Serve(grid, time.Hour), ca.Serve(grid, -time.Hour)
	full := portOf(t, &fakegrid.Grid{Port: port, Refusals: 2})
	ingress := portOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Host, "shop.test:") {
			http.NotFound(w, r)
			return
		}
		r.Host = "localhost"
		grid.ServeHTTP(w, r)
	}))
	trusting := network.Settings{CAFile: ca.File}
	proxied := network.Settings{Proxy: secret.String("http://127.0.0.1:" + portOf(t, http.NotFoundHandler()))}
	for name, test := range map[string]struct {
		address string
		network network.Settings
		want    string
	}{
		"a service's name":              {address: "http://chromium.test:" + port},
		"a service's name, its socket":  {address: "ws://chromium.test:" + port + socket},
		"a neighbour, past the proxy":   {address: "http://chromium.test:" + port, network: proxied},
		"a proxy that routes by name":   {address: "http://shop.test:" + ingress + withToken},
		"flags with spaces":             {address: "ws://127.0.0.1:" + plain + socket + withToken + `&launch={"args": ["--a", "--b"]}`},
		"full at first":                 {address: "http://127.0.0.1:" + full + withToken},
		"full at first, its socket":     {address: "ws://127.0.0.1:" + portOf(t, &fakegrid.Grid{Port: port, Refusals: 2}) + socket + withToken},
		"a private authority":           {address: "https://shop.test:" + secure + withToken, network: trusting},
		"a private authority's socket":  {address: "wss://shop.test:" + secure + socket + withToken, network: trusting},
		"an unknown authority":          {address: "https://shop.test:" + secure + withToken, want: "network.ca_file"},
		"an unknown authority's socket": {address: "wss://shop.test:" + secure + socket + withToken, want: "network.ca_file"},
		"a certificate for another":     {address: "wss://other.test:" + secure + socket + withToken, network: trusting, want: "not other.test"},
		"an expired certificate":        {address: "wss://shop.test:" + expired + socket + withToken, network: trusting, want: "expired"},
		"a wrong token":                 {address: "http://127.0.0.1:" + plain + withToken + "-old", want: "HTTP 401: check the token"},
		"a wrong token, its socket":     {address: "ws://127.0.0.1:" + plain + socket + withToken + "-old", want: "HTTP 401: check the token"},
		"no URL":                        {address: "ws://[" + withToken, want: "not a URL"},
	} {
		t.Run(name, func(t *testing.T) {
			useNetwork(t, test.network)
			b, err := chromium.Connect(t.Context(), secret.String(test.address))
			if err == nil {
				defer b.Close()
				err = b.Ping(t.Context())
			}
			if (err == nil) != (test.want == "") {
				t.Fatalf("want %q, got %v", test.want, err)
			}
			if err != nil && (!strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), fakegrid.Token)) {
				t.Errorf("want %q and no token, got %v", test.want, err)
			}
		})
	}
}

func TestTheWaitForAGridEnds(t *testing.T) {
	full := &fakegrid.Grid{Refusals: math.MaxInt}
	for want, answer := range map[string]func(w http.ResponseWriter, r *http.Request, giveUp func()){
		"HTTP 429": func(w http.ResponseWriter, r *http.Request, giveUp func()) {
			if full.Counts().Refused == 2 {
				giveUp()
			}
			full.ServeHTTP(w, r)
		},
		"unanswered": func(_ http.ResponseWriter, r *http.Request, giveUp func()) {
			giveUp()
			<-r.Context().Done()
		},
	} {
		ctx, giveUp := context.WithCancel(t.Context())
		port := portOf(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { answer(w, r, giveUp) }))
		_, err := chromium.Connect(ctx, secret.String("ws://127.0.0.1:"+port+withToken))
		if !errors.Is(err, chromium.ErrNoRoom) || !strings.Contains(err.Error(), want) {
			t.Errorf("want no room, and %q; got %v", want, err)
		}
	}
}
