package main

import (
	"errors"
	"strings"
	"testing"

	"webmcp-watcher/internal/secret"
)

func TestLogsAndErrorsHoldNoTokenObtainedSinceTheStart(t *testing.T) {
	var stderr strings.Builder
	a := newApp(nil, nil, &stderr)
	secret.Remember(t.Name(), `fresh"token`)
	refused := errors.New(`the server refused fresh"token`)
	a.log.Warn("cannot list", "error", refused)
	a.complain(refused)
	if got := stderr.String(); strings.Count(got, "refused [redacted]") != 2 {
		t.Errorf("got %s", got)
	}
}
