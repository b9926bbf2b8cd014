package npm_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/sources/npm"
)

func TestReleasesAreOrderedByNumber(t *testing.T) {
	up := fakeupstream.New(t)
	for _, version := range []string{"1.10.0", "2.0.0-beta.1", "1.9.0", "2.0.0"} {
		up.NPM.Publish("hooks", version, "")
	}
	registry := npm.New(npm.Options{URL: up.NPM.URL})
	if got, err := registry.Versions(t.Context(), "hooks"); !slices.Equal(got, []string{"1.9.0", "1.10.0", "2.0.0-beta.1", "2.0.0"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := registry.Latest(t.Context(), "hooks", npm.Release{}); got.Previous != "1.10.0" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestALinkToWhatChangedTakesOnlyPlainAddresses(t *testing.T) {
	up := fakeupstream.New(t)
	registry := npm.New(npm.Options{URL: up.NPM.URL})
	publish := func(version, manifest string) {
		up.NPM.PublishFS("hooks", version, fstest.MapFS{"package.json": {Data: []byte(manifest)}})
	}
	publish("1.0.0", `{"gitHead": "`+strings.Repeat("a", 40)+`"}`)
	for manifest, want := range map[string]string{
		`{"repository": "team/hooks", "gitHead": "` + strings.Repeat("b", 40) + `"}`:          "https://github.com/team/hooks/compare/aaaaaaaaaaaa...bbbbbbbbbbbb",
		`{"repository": {"url": "git+https://github.com/team/hooks.js.git"}}`:                 "https://github.com/team/hooks.js/releases?q=2.0.0",
		`{"repository": "https://example.org/hooks.git", "homepage": "https://example.org/"}`: "https://example.org/",
		`{"repository": 7, "homepage": "https://example.org/|a label"}`:                       "",
	} {
		publish("2.0.0", manifest)
		if got := registry.ChangesURL(t.Context(), "hooks", "1.0.0", "2.0.0"); got != want {
			t.Errorf("%s gives %q, want %q", manifest, got, want)
		}
	}
}
