package npm_test

import (
	"testing"

	fake "webmcp-watcher/internal/fakeupstream"
)

func TestAMirrorThatRewritesNoAddress(t *testing.T) {
	mirror, registry, _ := setUp(t)
	origin := fake.New(t).NPM
	for _, version := range []string{"1.0.0", "2.0.0"} {
		for _, server := range []*fake.NPM{mirror, origin} {
			server.PublishFS("@a/b", version, files("{}", "dist/polyfill.js"))
		}
		mirror.Mirror("@a/b", version, origin.URL)
	}
	if _, err := registry.Fetch(t.Context(), "@a/b", "1.0.0"); err != nil || origin.Requests() != 0 {
		t.Errorf("%v, after %d requests past the mirror", err, origin.Requests())
	}

	// A registry may also keep its files on another host, and have something else at the usual path.
	mirror.Tamper("@a/b", "2.0.0")
	if _, err := registry.Fetch(t.Context(), "@a/b", "2.0.0"); err != nil || origin.Requests() != 1 {
		t.Errorf("%v, after %d requests past the mirror", err, origin.Requests())
	}
}
