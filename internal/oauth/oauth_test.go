package oauth

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"webmcp-watcher/internal/fakeoauth"
	"webmcp-watcher/internal/secret"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func newClient(t *testing.T) (*fakeoauth.Server, *Client) {
	return fakeoauth.New(t, nil), &Client{File: filepath.Join(t.TempDir(), "tokens", "shop.json"), LoginCommand: "watcher login"}
}

// logIn stands for a browser on another machine, whose last address is pasted after edit has had it.
func logIn(t *testing.T, s *fakeoauth.Server, c *Client, edit func(string) string) error {
	pasted, paste := io.Pipe()
	defer paste.Close()
	_, err := c.Login(t.Context(), Login{ServerURL: s.URL, Challenge: s.Challenge(), Pasted: pasted, Show: func(address string) {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		must(t, err)
		resp, err := httpClient().Do(req)
		must(t, err)
		resp.Body.Close()
		_, err = io.WriteString(paste, "http://127.0.0.1/callback?code=forged&state=forged\n"+edit(resp.Header.Get("Location"))+"\n")
		must(t, err)
	}})
	return err
}

func loggedIn(t *testing.T) (*fakeoauth.Server, *Client, secret.String) {
	s, c := newClient(t)
	must(t, logIn(t, s, c, strings.TrimSpace))
	token, err := c.For(s.URL).Token(t.Context())
	must(t, err)
	return s, c, token
}

func TestALoginIsKeptForItsOwnerAlone(t *testing.T) {
	s, c, token := loggedIn(t)
	info, err := os.Stat(c.File)
	must(t, err)
	if info.Mode().Perm() != 0o600 || !s.Accepts(token.Reveal()) || secret.Redact(token.Reveal()) != secret.Mask {
		t.Errorf("mode %v, accepted %v, shown as %q", info.Mode(), s.Accepts(token.Reveal()), secret.Redact(token.Reveal()))
	}
}

func TestAnAnswerFromAnotherIssuerIsRefused(t *testing.T) {
	s, c := newClient(t)
	wantError(t, logIn(t, s, c, func(back string) string { return strings.Replace(back, "tenant", "other", 1) }), "another sign-in server")
}

// Clients that share only the file stand for processes.
func TestManyClientsRefreshOnce(t *testing.T) {
	s, c, token := loggedIn(t)
	s.Expire()
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			renewed, err := (&Client{File: c.File}).For(s.URL).Renew(t.Context(), token, nil)
			if err != nil || !s.Accepts(renewed.Reveal()) {
				t.Errorf("got no good token: %v", err)
			}
		})
	}
	clients.Wait()
	if got := s.Grants(); got != "authorization_code, refresh_token" {
		t.Errorf("grants: %s", got)
	}
}

func TestATokenIsRenewedEarlyAndServesUntilItExpires(t *testing.T) {
	s, c, old := loggedIn(t)
	saved, err := c.load()
	must(t, err)
	saved.RenewAt = time.Now().Add(-time.Second)
	text, err := json.Marshal(saved)
	must(t, err)
	must(t, os.WriteFile(c.File, text, 0o600))
	for _, down := range []bool{true, false} {
		s.SetDown(down)
		if token, err := c.For(s.URL).Token(t.Context()); err != nil || (token == old) != down {
			t.Errorf("down %v: the old token %v, error %v", down, token == old, err)
		}
	}
}

func TestAnOutageIsNoLapse(t *testing.T) {
	s, c, token := loggedIn(t)
	s.Revoke()
	s.SetDown(true)
	_, err := c.For(s.URL).Renew(t.Context(), token, nil)
	wantError(t, err, "the sign-in server answered HTTP 503; if that lasts, run watcher login")
	s.SetDown(false)
	_, err = c.For(s.URL).Renew(t.Context(), token, nil)
	wantError(t, err, "has lapsed (invalid_grant): run watcher login")
}

func TestClientCredentials(t *testing.T) {
	s, c := newClient(t)
	_, err := c.For(s.URL).Renew(t.Context(), "", s.Challenge())
	wantError(t, err, "wants a sign-in: run watcher login")

	c.ID, c.Secret, c.Scopes = fakeoauth.ClientID, "wrong", []string{"read"}
	_, err = c.For(s.URL).Renew(t.Context(), "", s.Challenge())
	wantError(t, err, "refused the client credentials (invalid_client)")

	c.Secret = fakeoauth.ClientSecret
	granted, err := c.For(s.URL).Renew(t.Context(), "", s.Challenge())
	must(t, err)
	again, err := c.For(s.URL).Token(t.Context())
	must(t, err)
	if _, err := os.Stat(c.File); err == nil || again != granted || s.Grants() != "client_credentials read" {
		t.Errorf("stored %v, kept %v, grants %s", err == nil, again == granted, s.Grants())
	}
}

func TestSecretsGoOnlyWhereNobodyCanListen(t *testing.T) {
	for address, want := range map[string]bool{
		"https://id.example.org/token": true, "http://127.0.0.1:1/token": true, "http://[::1]/token": true, "http://localhost/token": true,
		"http://id.example.org/token": false, "http://localhost.example.org/": false, "javascript:alert(1)": false, "": false,
	} {
		if isPrivate(address) != want {
			t.Errorf("%q: want %v", address, want)
		}
	}
}

func TestAReleasedFileOpensWhole(t *testing.T) {
	c := &Client{File: "testdata/format1.json"}
	saved, err := c.load()
	must(t, err)
	got, err := json.MarshalIndent(saved, "", "  ")
	must(t, err)
	if want, _ := os.ReadFile(c.File); string(got)+"\n" != string(want) {
		t.Errorf("got %s", got)
	}
}
