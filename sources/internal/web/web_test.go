package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLimitHoldsWithoutAContentLength(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for {
			if _, err := w.Write(make([]byte, 64<<10)); err != nil {
				return
			}
		}
	}))
	defer server.Close()
	if _, err := Get(t.Context(), Request{URL: server.URL, Limit: MB}); !strings.Contains(fmt.Sprint(err), "limit of 1 MB") {
		t.Errorf("got %v", err)
	}
}

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
		for value, want := range map[string]time.Duration{"90": 90 * time.Second, inAnHour: time.Hour, "0": time.Second, "999999999": maxPause} {
			if got := time.Until(RetryAfter(http.Header{"Retry-After": {value}})); got != want {
				t.Errorf("%s: got %v, want %v", value, got, want)
			}
		}
		if got := RetryAfter(http.Header{"Retry-After": {"soon"}}); !got.IsZero() {
			t.Errorf("got %v", got)
		}
	})
}
