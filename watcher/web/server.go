// Package web shows what the watcher knows: as read-only pages, as Prometheus metrics, and as
// self-contained HTML files.
package web

import (
	"errors"
	"io"
	"log/slog"
	"net/http"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

// Options configures the handler.
type Options struct {
	Store *store.Store
	// Address is the host and port that the server listens on.
	Address string
	// Token, if set, is asked of every request. It is required unless Address is loopback.
	Token secret.String
	// PublicURL is where people reach the pages. A run's page is PublicURL + "/runs/" + its ID.
	PublicURL string
	// Health says why the daemon is not working. Nil means that it always is.
	Health  func() error
	Version string
	Log     *slog.Logger
}

var errUnbuilt = errors.New("web: not built yet")

// NewHandler returns the pages, /healthz and /metrics.
func NewHandler(Options) (http.Handler, error) { return nil, errUnbuilt }

// WriteReport writes runs as one HTML file that needs nothing else.
func WriteReport(io.Writer, []record.Run) error { return errUnbuilt }

// WriteCycle writes a cycle as one HTML file that needs nothing else.
func WriteCycle(io.Writer, record.Cycle) error { return errUnbuilt }
