package web

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"webmcp-watcher/internal/secret"
)

const (
	testToken    = "correct-horse"
	everyAddress = "0.0.0.0:9470" // never bound: these tests call the handler
)

var routes = []string{"/", "/timeline", "/runs/3", "/metrics", "/healthz", "/nowhere"}

func TestAddressOffLoopbackNeedsToken(t *testing.T) {
	for address, needsToken := range map[string]bool{
		"127.0.0.1:9470": false, "127.8.0.1:1": false, "[::1]:9470": false, "LocalHost:9470": false,
		":9470": true, everyAddress: true, "[::]:9470": true, "192.0.2.7:9470": true, "localhost.example.org:9470": true,
	} {
		if _, err := NewHandler(Options{Address: address}); (err != nil) != needsToken || err != nil && !strings.Contains(err.Error(), "needs a token") {
			t.Errorf("%s with no token: %v", address, err)
		}
		if _, err := NewHandler(Options{Address: address, Token: testToken}); err != nil {
			t.Errorf("%s with a token: %v", address, err)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]Options{
		"is not a host and port":   {Address: "9470"},
		"an http or https address": {Address: "127.0.0.1:9470", PublicURL: "ftp://me:hunter2@example.org"},
	} {
		if _, err := NewHandler(options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q and no password", err, want)
		}
	}
}

func TestToken(t *testing.T) {
	basic := func(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }
	options := redScene(t).Options
	options.Token = testToken
	for _, options.Address = range []string{everyAddress, "127.0.0.1:9470"} {
		handler := handlerOf(t, options)
		for authorization, admitted := range map[string]bool{
			"Bearer " + testToken: true, "bearer " + testToken: true, basic("anyone:" + testToken): true,
			"": false, "Bearer ": false, "Bearer correct": false, "Bearer " + testToken + "s": false, testToken: false,
			basic(testToken + ":"): false, "Bearer " + secret.String(testToken).String(): false,
		} {
			for _, route := range routes {
				response := ask(t, handler, http.MethodGet, route+"?token="+testToken, "Authorization", authorization)
				refused := response.Code == http.StatusUnauthorized
				if refused == (admitted || route == "/healthz") {
					t.Errorf("%s with %q: status %d", route, authorization, response.Code)
				}
				if body := response.Body.String(); strings.Contains(body, testToken) || refused && strings.Contains(body, "workshops") {
					t.Errorf("%s with %q gives away too much:\n%s", route, authorization, body)
				}
				if refused && !strings.HasPrefix(response.Header().Get("WWW-Authenticate"), "Basic ") {
					t.Errorf("%s does not make a browser ask for the token", route)
				}
			}
		}
	}
}

func TestHostHeader(t *testing.T) {
	options := emptyScene(t).Options
	options.Token, options.PublicURL = testToken, "https://Watcher.example.org"
	local := handlerOf(t, options)
	options.Address = everyAddress
	public := handlerOf(t, options)
	for host, known := range map[string]struct{ local, public bool }{
		"127.0.0.1:9470": {true, true}, "localhost:8000": {true, true}, "[::1]:9470": {true, true},
		"watcher.example.org": {true, true}, "WATCHER.example.org.:443": {true, true},
		"192.0.2.7:9470": {false, true},
		"":               {}, "rebound.example:9470": {}, "127.0.0.1.rebound.example": {}, "watcher.example.org.rebound.example": {},
	} {
		for handler, want := range map[http.Handler]bool{local: known.local, public: known.public} {
			for _, route := range routes {
				response := ask(t, handler, http.MethodGet, route, "Host", host, "X-Forwarded-Host", "localhost", "Authorization", "Bearer "+testToken)
				if (response.Code != http.StatusMisdirectedRequest) != want {
					t.Errorf("%s with Host %q, on loopback %t: status %d", route, host, handler == local, response.Code)
				}
			}
		}
	}
}

func TestReadOnly(t *testing.T) {
	handler := handlerOf(t, redScene(t).Options)
	for _, route := range routes {
		for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions, http.MethodTrace} {
			if response := ask(t, handler, method, route); response.Code != http.StatusMethodNotAllowed || response.Header().Get("Allow") != "GET, HEAD" {
				t.Errorf("%s %s: status %d, Allow %q", method, route, response.Code, response.Header().Get("Allow"))
			}
		}
		if head, get := ask(t, handler, http.MethodHead, route).Code, ask(t, handler, http.MethodGet, route).Code; head != get {
			t.Errorf("%s: HEAD gives %d and GET %d", route, head, get)
		}
	}
}

func TestEveryAnswerHasSecurityHeaders(t *testing.T) {
	options := redScene(t).Options
	options.Token = testToken
	handler := handlerOf(t, options)
	for _, route := range routes {
		for _, headers := range [][]string{nil, {"Authorization", "Bearer " + testToken}, {"Host", "rebound.example"}} {
			got := ask(t, handler, http.MethodGet, route, headers...).Header()
			policy := got.Get("Content-Security-Policy")
			wantInOrder(t, policy, "default-src 'none'", "base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'")
			if strings.Contains(policy, "unsafe") || strings.Contains(policy, "script-src") {
				t.Errorf("%s has a loose policy: %s", route, policy)
			}
			for name, want := range map[string]string{"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff"} {
				if got.Get(name) != want {
					t.Errorf("%s with %q: %s is %q, want %q", route, headers, name, got.Get(name), want)
				}
			}
		}
	}
}
