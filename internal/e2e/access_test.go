package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"webmcp-watcher/watcher/store"
)

// serveSite puts the example behind a server, and returns the way to have that answer in its place.
func (r *rig) serveSite() (intercept func(http.HandlerFunc)) {
	var instead atomic.Pointer[http.HandlerFunc]
	files := http.FileServer(http.Dir(r.Path("site")))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if handler := instead.Load(); handler != nil && *handler != nil {
			(*handler)(w, request)
			return
		}
		files.ServeHTTP(w, request)
	}))
	r.t.Cleanup(server.Close)
	r.configure("dir: site", "url: "+server.URL)
	return func(handler http.HandlerFunc) { instead.Store(&handler) }
}

func TestPageThatStartsToTurnUsAwayIsNotGreen(t *testing.T) {
	r := newRig(t)
	intercept := r.serveSite()
	r.checkNow(0).says("first run")

	intercept(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	r.checkNow(3).ran(true).silent()
	r.checkNow(3).says("403")

	intercept(nil)
	r.checkNow(0).ran(true).says("workshops")
}

func TestNewSecretOwesARunAndIsNotStored(t *testing.T) {
	r := newRig(t)
	r.useServerOnly()
	r.configure("example-server]", "example-server], env: {KEY: first-key}")
	r.checkNow(0).ran(true)
	r.checkNow(0).ran(false)
	r.configure("first-key", "second-key")
	r.checkNow(0).ran(true).silent()

	if strings.Contains(r.Read("state/"+store.File), "second-key") {
		t.Error("the secret is in the database")
	}
}
