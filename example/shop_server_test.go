package example_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	shopPassword = "correct-horse-7741"
	stagingKey   = "staging-key-90210"
	serverToken  = "Bearer mcp-token-31337"
)

// shop is the back end of testdata/shop. Its orders last, and its page and MCP server share them.
type shop struct {
	mu      sync.Mutex
	orders  []order
	session string
	// expired refuses the password and the token. indiscreet quotes the token in a tool's error.
	expired, indiscreet bool
}

type order struct {
	ID   string   `json:"id,omitempty"`
	Note string   `json:"note,omitempty"`
	SKUs []string `json:"skus,omitempty"`
}

type reply = map[string]any

func teas(order) reply { return reply{"teas": []reply{{"sku": "sencha"}, {"sku": "assam"}}} }

func (s *shop) place(o order) reply {
	// A second run with the same inputs would stumble here.
	if o.Note != "" && slices.ContainsFunc(s.orders, func(held order) bool { return held.Note == o.Note }) {
		return reply{"ok": false, "reason": "already ordered"}
	}
	o.ID = rand.Text()
	s.orders = append(s.orders, o)
	return reply{"ok": true, "id": o.ID}
}

func (s *shop) lookUp(wanted order) reply {
	for _, o := range s.orders {
		if o.ID == wanted.ID {
			return reply{"note": o.Note, "skus": o.SKUs}
		}
	}
	return reply{"ok": false, "reason": "no such order"}
}

func (s *shop) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *shop) site() http.Handler {
	mux := http.NewServeMux()
	page := func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "testdata/shop/site/index.html") }
	mux.HandleFunc("GET /{$}", page)
	mux.HandleFunc("GET /cart", page)
	mux.Handle("GET /shop.js", http.FileServer(http.Dir("testdata/shop/site")))

	api := func(pattern string, private bool, answer func(http.ResponseWriter, *http.Request) reply) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.with(func() {
				body := reply{"ok": false, "reason": "sign in first"}
				if cookie, err := r.Cookie("session"); !private || err == nil && cookie.Value == s.session {
					body = answer(w, r)
				}
				w.Header().Set("Content-Type", "application/json")
				_ = json.NewEncoder(w).Encode(body)
			})
		})
	}
	count := func(http.ResponseWriter, *http.Request) reply { return reply{"count": len(s.orders)} }
	api("GET /api/stats", false, count)
	api("GET /api/orders", true, count)
	api("GET /api/session", true, func(http.ResponseWriter, *http.Request) reply { return reply{"ok": true} })
	api("GET /api/teas", true, func(http.ResponseWriter, *http.Request) reply { return teas(order{}) })
	api("GET /api/orders/{id}", true, func(_ http.ResponseWriter, r *http.Request) reply {
		return s.lookUp(order{ID: r.PathValue("id")})
	})
	api("POST /api/orders", true, func(_ http.ResponseWriter, r *http.Request) reply {
		var o order
		_ = json.NewDecoder(r.Body).Decode(&o)
		return s.place(o)
	})
	api("POST /api/login", false, func(w http.ResponseWriter, r *http.Request) reply {
		var login struct{ Password string }
		if _ = json.NewDecoder(r.Body).Decode(&login); s.expired || login.Password != shopPassword {
			return reply{"ok": false, "reason": "Your password has expired."}
		}
		http.SetCookie(w, &http.Cookie{Name: "session", Value: s.session, Path: "/", HttpOnly: true})
		return reply{"ok": true}
	})
	return requireHeader("X-Staging-Key", func() string { return stagingKey }, mux)
}

func (s *shop) server() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "tea", Version: "1"}, nil)
	for name, run := range map[string]func(order) reply{"find_tea": teas, "get_order": s.lookUp, "place_order": s.place} {
		tool := &mcp.Tool{Name: name, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: name != "place_order"}}
		mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, o order) (_ *mcp.CallToolResult, result any, err error) {
			s.with(func() {
				if s.indiscreet {
					err = fmt.Errorf("no quota left for %s", serverToken)
				} else {
					result = run(o)
				}
			})
			return nil, result, err
		})
	}
	token := func() (token string) {
		s.with(func() { token = map[bool]string{false: serverToken, true: "a newer token"}[s.expired] })
		return token
	}
	return requireHeader("Authorization", token,
		mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
}

func requireHeader(name string, want func() string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get(name); got != want() {
			http.Error(w, got+" is not accepted", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
