package runner_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"testing"
)

// The official clients count their requests from 0, leave out empty params, and declare no capabilities.
func TestServersThatTripOverTheOfficialClientsRequests(t *testing.T) {
	t.Parallel()
	type request struct {
		ID     float64
		Method string
		Params *struct{ Capabilities *struct{ Roots any } }
	}
	for name, tc := range map[string]struct {
		trips  func(request) bool
		status int
		want   string
	}{
		"an id of 0": {
			func(r request) bool { return r.ID == 0 }, http.StatusAccepted,
			"contract fail/*takes a request with the id 0",
		},
		"a list with no params": {
			func(r request) bool { return r.Method == "tools/list" && r.Params == nil }, http.StatusBadRequest,
			"contract fail/*400",
		},
		"a notification with no params": {
			func(r request) bool { return r.Method == "notifications/initialized" && r.Params == nil }, http.StatusBadRequest,
			"contract fail/*400",
		},
		"no roots": {
			func(r request) bool { return r.Method == "initialize" && r.Params.Capabilities.Roots == nil }, http.StatusInternalServerError,
			"contract fail/wire: on 2025-11-25 a client that declares no capabilities gets no tools: *500",
		},
		"an outage just then": {
			func(r request) bool { return r.Method == "initialize" && r.Params.Capabilities.Roots == nil }, http.StatusServiceUnavailable,
			"contract error: *503",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				r.Body = io.NopCloser(bytes.NewReader(body))
				var sent request
				if json.Unmarshal(body, &sent) == nil && tc.trips(sent) {
					w.WriteHeader(tc.status)
					return
				}
				weather{versions: []string{olderVersion}}.ServeHTTP(w, r)
			})
			want(t, run(t, shared, weatherJob(t, url, "", "")), tc.want)
		})
	}
}
