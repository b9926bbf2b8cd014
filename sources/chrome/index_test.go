package chrome_test

import (
	"errors"
	"testing"

	fake "webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/sources/chrome"
)

func TestDevIsNeverCanarysBuild(t *testing.T) {
	const dev, canary = "158.0.8200.4", "158.0.8207.0"
	for name, tt := range map[string]struct {
		published []string
		want      string
	}{
		"its own build":     {[]string{dev, "158.0.8200.9", canary}, dev},
		"its branch":        {[]string{"158.0.8200.0", "158.0.8200.2", canary}, "158.0.8200.2"},
		"an earlier branch": {[]string{"158.0.8190.0"}, "158.0.8190.0"},
		"only Canary's":     {[]string{canary}, ""},
		"nothing":           {nil, ""},
	} {
		up, builds := setUp(t)
		up.SetChannel("dev", dev)
		for _, version := range tt.published {
			up.Builds.Publish(version, "/bin/false")
		}
		build, err := builds.Channel(t.Context(), "dev")
		if build.Version != tt.want || errors.Is(err, chrome.ErrNotPublished) != (tt.want == "") {
			t.Errorf("%s: got %q, %v", name, build.Version, err)
		}
	}
}

func TestABrokenIndexIsNotTakenForAMissingBuild(t *testing.T) {
	up, builds := setUp(t)
	for _, fault := range fake.Faults() {
		up.Builds.Fail(fault)
		if _, err := builds.Nearest(t.Context(), version); err == nil || errors.Is(err, chrome.ErrNotPublished) {
			t.Errorf("%s: got %v", fault, err)
		}
	}
	up.Builds.Fail(fake.Healthy)
	if _, err := builds.Nearest(t.Context(), "../156"); err == nil {
		t.Error("a path passed for a version")
	}
}
