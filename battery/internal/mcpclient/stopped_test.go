package mcpclient_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
)

func TestAPortThatClosesBeforeTheExitIsKnown(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	looks := 0
	stopped := func() error {
		if looks++; looks < 3 {
			return nil
		}
		return errors.New("exit status 1")
	}
	_, err := mcpclient.Connect(t.Context(), mcpclient.Options{URL: server.URL, Stopped: stopped, Timeout: time.Minute})
	if !errors.Is(err, surface.ErrDead) {
		t.Errorf("got %v, want a server that stopped", err)
	}
}
