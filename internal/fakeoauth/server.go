// Package fakeoauth puts a strict OAuth server in front of an MCP server, for tests. It wants PKCE and
// the resource, rotates refresh tokens, and fails the test if one is spent twice.
package fakeoauth

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

// The one client that has credentials.
const (
	ClientID     = "robot"
	ClientSecret = "s3cret-of-the-robot"
)

// TokenPrefix starts each access token and refresh token.
const TokenPrefix = "tok-"

// Server is a sign-in server and the MCP server that it guards.
type Server struct {
	// URL is the MCP server's.
	URL string

	t      testing.TB
	issuer string

	mu sync.Mutex
	// challenges are by code, and unspent by refresh token.
	challenges map[string]string
	unspent    map[string]bool
	valid      map[string]bool
	grants     []string
	down       bool
}

// New guards an MCP server until the test ends.
func New(t testing.TB, mcp http.Handler) *Server {
	s := &Server{t: t, challenges: map[string]string{}, unspent: map[string]bool{}, valid: map[string]bool{}}
	mux := http.NewServeMux()
	listener := httptest.NewUnstartedServer(mux)
	origin := "http://" + listener.Listener.Addr().String()
	s.URL, s.issuer = origin+"/mcp", origin+"/tenant"
	serve := func(pattern string, status int, document string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { reply(w, status, json.RawMessage(document)) })
	}
	serve("GET /resource", http.StatusOK, fmt.Sprintf(`{"resource": %q, "authorization_servers": [%q], "scopes_supported": ["tools"]}`, s.URL, s.issuer))
	serve("GET /.well-known/oauth-authorization-server/tenant", http.StatusOK, strings.ReplaceAll(`{"issuer": "@", "authorization_endpoint": "@/authorize",
		"token_endpoint": "@/token", "registration_endpoint": "@/register", "response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"]}`, "@", s.issuer))
	serve("POST /tenant/register", http.StatusCreated, `{"client_id": "registered"}`)
	mux.HandleFunc("GET /tenant/authorize", s.authorize)
	mux.HandleFunc("POST /tenant/token", s.token)
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if s.Accepts(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
			mcp.ServeHTTP(w, r)
			return
		}
		w.Header()["Www-Authenticate"] = s.Challenge()
		w.WriteHeader(http.StatusUnauthorized)
	})
	listener.Start()
	t.Cleanup(listener.Close)
	return s
}

// Challenge is what comes with a 401.
func (s *Server) Challenge() []string {
	return []string{fmt.Sprintf(`Bearer resource_metadata="%s/resource"`, strings.TrimSuffix(s.URL, "/mcp"))}
}

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// Accepts reports whether an access token is good.
func (s *Server) Accepts(token string) (ok bool) {
	s.locked(func() { ok = s.valid[token] })
	return ok
}

// Expire ends the access tokens.
func (s *Server) Expire() { s.locked(func() { clear(s.valid) }) }

// Revoke ends the refresh tokens too.
func (s *Server) Revoke() { s.locked(func() { clear(s.valid); clear(s.unspent) }) }

// SetDown has the token endpoint answer 503.
func (s *Server) SetDown(down bool) { s.locked(func() { s.down = down }) }

// Grants lists the type of each grant so far, with its scope if it named one.
func (s *Server) Grants() (grants string) {
	s.locked(func() { grants = strings.Join(s.grants, ", ") })
	return grants
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	query, code := r.URL.Query(), rand.Text()
	if query.Get("resource") != s.URL || query.Get("code_challenge_method") != "S256" {
		http.Error(w, "want the resource, and PKCE", http.StatusBadRequest)
		return
	}
	s.locked(func() { s.challenges[code] = query.Get("code_challenge") })
	back := url.Values{"code": {code}, "state": {query.Get("state")}, "iss": {s.issuer}}
	http.Redirect(w, r, query.Get("redirect_uri")+"?"+back.Encode(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if refusal := s.refuse(r); refusal != "" {
		reply(w, http.StatusBadRequest, map[string]string{"error": refusal})
		return
	}
	granted := struct {
		Type    string `json:"token_type"`
		Access  string `json:"access_token"`
		Refresh string `json:"refresh_token,omitempty"`
		Seconds int    `json:"expires_in"`
	}{Type: "Bearer", Access: TokenPrefix + rand.Text(), Seconds: 3600}
	s.valid[granted.Access] = true
	if r.FormValue("grant_type") != "client_credentials" {
		granted.Refresh = TokenPrefix + rand.Text()
		s.unspent[granted.Refresh] = true
	}
	s.grants = append(s.grants, strings.TrimSpace(r.FormValue("grant_type")+" "+r.FormValue("scope")))
	reply(w, http.StatusOK, granted)
}

// refuse spends what a request presents, and returns an error's code if it earns no token.
func (s *Server) refuse(r *http.Request) string {
	if r.FormValue("resource") != s.URL {
		return "invalid_target"
	}
	switch r.FormValue("grant_type") {
	case "client_credentials":
		if id, secret, _ := r.BasicAuth(); id != ClientID || secret != ClientSecret {
			return "invalid_client"
		}
		return ""
	case "authorization_code":
		defer delete(s.challenges, r.FormValue("code"))
		if s.challenges[r.FormValue("code")] == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
			return ""
		}
	case "refresh_token":
		unspent, known := s.unspent[r.FormValue("refresh_token")]
		if unspent {
			s.unspent[r.FormValue("refresh_token")] = false
			return ""
		} else if known {
			s.t.Error("a refresh token was spent twice")
		}
	}
	return "invalid_grant"
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
