package sources_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	fake "webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/sources"
)

func watchTags(t *testing.T, prefix string, names ...string) (*fake.GitHub, *watch) {
	t.Helper()
	up := fake.New(t)
	up.GitHub.Tag("org/sdk", names...)
	return up.GitHub, start(t, must(sources.NewTags(gitHub(up), sources.TagsOptions{Repo: "org/sdk", Prefix: prefix})))
}

func TestTagSpellings(t *testing.T) {
	for _, tag := range []string{"v2.10.0", "2.9.1", "v3.0", "@scope/server@3.0.0", "devtools-mcp-v3.0.0", "sdk/v3.0.0", "v2.9.0.post0", "v3.0.0+build.5"} {
		gh, w := watchTags(t, "", "v2.9.0")
		gh.Tag("org/sdk", tag)
		change := w.changed()
		wantEqual(t, tag, change.To)
		wantText(t, change.URL, "/org/sdk/releases/tag/")
	}
}

func TestTagsThatAreNotTheLatest(t *testing.T) {
	gh, w := watchTags(t, "", "v2.9.0")
	for _, tag := range []string{
		"v1.30.0", "v2.8.9", "2.9.0", "v2.9", "@scope/client@2.9.0",
		"v3.0.0-pre.3", "v3.0.0a1", "v3.0.0b2", "v3.0.0rc1", "v3.0.0.dev0", "v3.0.0-rc-4.1", "@scope/server@3.0.0-beta.5",
		"global-4.1.0-beta.20260702224704", "v0.0.0-beta-20260319163307", "2026-07-28", "v2026.02.22", "nightly",
	} {
		t.Log(tag)
		gh.Tag("org/sdk", tag)
		w.quiet()
	}
}

func TestDatedTagsCountWhereThereAreNoOthers(t *testing.T) {
	gh, w := watchTags(t, "", "2026.8.31", "nightly")
	gh.Tag("org/sdk", "2026.12.1")
	wantEqual(t, "2026.12.1", w.changed().To)
}

func TestTagPrefixAndLongLists(t *testing.T) {
	names := []string{"@scope/server-legacy@9.0.0", "v9.0.0"}
	for i := range 250 {
		names = append(names, fmt.Sprintf("@scope/server@2.%d.0", i))
	}
	gh, w := watchTags(t, "@scope/server@", names...)
	wantEqual(t, "@scope/server@2.249.0", w.last.Version)
	wantEqual(t, 1, gh.Requests())
}

func TestWithdrawnTag(t *testing.T) {
	gh, w := watchTags(t, "", "v1.0.0", "v1.1.0")
	gh.Untag("org/sdk", "v1.1.0")
	wantNote(t, w.changed(), "v1.1.0 was withdrawn")
	gh.Untag("org/sdk", "v1.0.0")
	w.unreadable("no release")
}

func TestRecordedTags(t *testing.T) {
	for repo, want := range map[string]string{
		"go-sdk": "v1.7.0", "python-sdk": "v2.0.0", "typescript-sdk": "@modelcontextprotocol/client@2.0.0", "npm-packages": "v2.3.2",
	} {
		var names []string
		for line := range strings.Lines(string(must(os.ReadFile(testenv.Recorded(t, "services/tags-"+repo+".txt"))))) {
			names = append(names, strings.Fields(line)[0])
		}
		_, w := watchTags(t, "", names...)
		wantEqual(t, want, w.last.Version)
	}
}

func TestProtocolIsTheHighestDatedFolder(t *testing.T) {
	up := fake.New(t)
	w := start(t, must(sources.NewProtocol(gitHub(up), sources.ProtocolOptions{})))
	for _, folder := range []string{"2027-03-01-RC", "2024-11-05", "next"} {
		up.GitHub.ReleaseProtocol(folder)
		w.quiet()
	}
	wantEqual(t, "2026-07-28", w.last.Version)
}

func TestChannel(t *testing.T) {
	up := fake.New(t)
	w := start(t, channelSource(up, "stable"))

	// An early Stable, which Chrome for Testing follows at once.
	up.History.RollOut("stable", "157.0.8150.20", 0.005)
	up.Builds.SetChannel("stable", "157.0.8150.20")
	w.quiet()
	up.History.Serve("stable", fake.Stable) // A new release of the same version.
	w.quiet()
	up.History.Serve("stable", "")
	w.unreadable("no live release")

	up.History.RollOut("stable", "156.0.8100.99", 1)
	up.History.RollOut("stable", "156.0.8100.100", 0.5)
	patch := w.changed()
	wantEqual(t, "156.0.8100.100", patch.To)
	wantEqual(t, false, patch.Notable)

	up.SetChannel("stable", "155.0.8000.1")
	wantNote(t, w.changed(), "went back")
}

func TestPackage(t *testing.T) {
	const name = "@modelcontextprotocol/server"
	up := fake.New(t)
	w := start(t, packageSource(up, sources.KindSDK, name))

	up.NPM.Publish(name, "3.0.0-beta.1", "")
	up.NPM.Publish(name, "2.5.9", "")
	up.NPM.Deprecate(name, "2.5.9", true)
	up.NPM.Deprecate(name, "3.0.0-beta.1", "published by mistake")
	up.NPM.SetLatest(name, "2.6.0")
	w.quiet()

	up.NPM.SetLatest(name, "3.0.0-beta.1")
	wantEqual(t, []string{`"latest" names a pre-release`, "deprecated: published by mistake"}, w.changed().Notes)
	up.NPM.SetLatest(name, "2.5.9")
	wantEqual(t, []string{`"latest" went back to an earlier version`, "deprecated: no reason given"}, w.changed().Notes)
	up.NPM.SetLatest(name, "2.7.0 --global")
	w.unreadable("not an exact version")
}

func TestChromeStatus(t *testing.T) {
	up := fake.New(t)
	w := start(t, must(sources.NewChromeStatus(sources.StatusOptions{URL: up.Status.URL})))
	wantEqual(t, "Proposed, trial 149 to 162", w.last.Version)

	up.Status.Set(fake.Feature{Text: "Proposed", TrialFirst: 149, TrialLast: 156, ExtendedTo: 162, RequestedTo: 165, Ships: 166})
	wantEqual(t, "Proposed, trial 149 to 162, extension to 165 requested, ships in 166", w.changed().To)
}
