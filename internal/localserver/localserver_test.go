package localserver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/internal/secret"
)

const anyPort = "http://127.0.0.1:{{port}}/"

func get(t *testing.T, address string) (string, error) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestALateServerBehindAWrapperIsAwaitedAndEnded(t *testing.T) {
	const script = `process.stdin.on("end", () => process.exit()).resume();
		setTimeout(() => require("http").createServer((_, out) => out.end(process.env.GREETING)).listen(process.argv[1], "127.0.0.1"), 200)`
	server, err := Start(t.Context(), Command{
		Args: []string{"sh", "-c", `node -e "$0" "$1"; exit`, script, "{{port}}"}, URL: anyPort,
		Env: map[string]secret.String{"GREETING": "at {{port}}"},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	if body, err := get(t, server.URL); body != server.Fill("at {{port}}") || server.Err() != nil {
		t.Fatalf("got %q, %v, %v", body, err, server.Err())
	}
	server.Stop()
	if _, err := get(t, server.URL); err == nil || server.Err() == nil {
		t.Error("the wrapper's child still answers")
	}
}

func TestAStartThatFailsSaysWhy(t *testing.T) {
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	for want, command := range map[string]Command{
		"stopped (exit status 3): no build": {Args: []string{"sh", "-c", "echo no build >&2; exit 3"}, URL: anyPort},
		"stopped (exit status 0)":           {Args: []string{"true"}, URL: anyPort},
		"did not start":                     {Args: []string{"./absent"}, URL: anyPort},
		"already listens":                   {Args: []string{"sleep", "60"}, URL: other.URL},
	} {
		if _, err := Start(t.Context(), command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := Start(ctx, Command{Args: []string{"sleep", "600"}, URL: anyPort}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
