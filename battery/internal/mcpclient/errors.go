package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/awake"
)

// ErrProtocolRefused says that a server turned down the handshake. It is also surface.ErrDead.
var ErrProtocolRefused = blame(surface.ErrDead, "the MCP server refused the protocol version")

// ErrUnusable says that the official clients would get no result, whatever the tool's was. It is also surface.ErrNeverRan.
var ErrUnusable = blame(surface.ErrNeverRan, "clients cannot use the MCP server's tool")

// ErrDropped says that a connection ended before its answer. It is also surface.ErrNeverRan.
var ErrDropped = blame(surface.ErrNeverRan, "the MCP server dropped the connection")

// ErrTooLarge says that a message is over watcher's own limit, which blames nobody.
var ErrTooLarge = fmt.Errorf("the MCP server's answer is over the limit of %d MB", MaxMessage>>20)

var (
	errInvalid        = blame(surface.ErrNeverRan, "the MCP server's answer is not valid MCP")
	errSessionExpired = errors.New("the MCP server ended the session")
	errUnreachable    = errors.New("the MCP server cannot be reached")
	errStopped        = blame(surface.ErrDead, "the MCP server stopped")
	errUnresponsive   = blame(surface.ErrDead, "the MCP server stopped answering")
)

// failure is one of surface's errors, in words that fit a server.
type failure struct {
	kind error
	text string
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.kind }

func blame(kind error, format string, args ...any) error {
	return failure{kind, fmt.Sprintf(format, args...)}
}

// interrupted is the error of a wait whose context has ended.
func interrupted(ctx context.Context) error {
	if awake.TimedOut(ctx) {
		return surface.ErrHung
	}
	return ctx.Err()
}

// StatusError is an HTTP status in the place of an answer.
type StatusError struct {
	Code int
	// Challenge holds the WWW-Authenticate headers.
	Challenge []string
}

func (s *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the MCP server answered HTTP %d %s", s.Code, http.StatusText(s.Code)))
}

// Unwrap blames the server, unless the status says nothing about its tools.
func (s *StatusError) Unwrap() error {
	if isOutage(s.Code) {
		return nil
	}
	return surface.ErrNeverRan
}

// isOutage reports whether a status may come from a gateway, a rate limit or our own credentials.
func isOutage(status int) bool {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	}
	return status >= http.StatusInternalServerError
}

// statusOf returns the HTTP status behind an error, or 0.
func statusOf(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// spoilsSession reports whether an HTTP session is not to be trusted after an error.
func spoilsSession(err error) bool {
	return isOutage(statusOf(err)) || errors.Is(err, errSessionExpired) || errors.Is(err, ErrTooLarge) || errors.Is(err, ErrDropped)
}
