package sources_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	fake "webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/npm"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gitHub(up *fake.Upstream) *sources.GitHub {
	return must(sources.NewGitHub(sources.GitHubOptions{APIURL: up.GitHub.URL}))
}

func specSource(up *fake.Upstream) *sources.SpecRepo {
	return must(sources.NewSpec(gitHub(up), sources.SpecOptions{}))
}

func channelSource(up *fake.Upstream, name string) sources.Source {
	return must(sources.NewChannel(sources.ChannelOptions{Channel: name, HistoryURL: up.History.URL, BuildsURL: up.Builds.URL}))
}

func packageSource(up *fake.Upstream, kind sources.Kind, name string) sources.Source {
	return must(sources.NewPackage(npm.New(npm.Options{URL: up.NPM.URL}), sources.PackageOptions{Kind: kind, Name: name}))
}

// watch polls one source and stores its readings as JSON, as the cycle does.
type watch struct {
	t      *testing.T
	source sources.Source
	last   sources.Reading
}

// start makes the first reading, which is never a change.
func start(t *testing.T, source sources.Source) *watch {
	t.Helper()
	w := &watch{t: t, source: source}
	w.quiet()
	if w.last.IsZero() {
		t.Fatal("the first reading is zero")
	}
	return w
}

func (w *watch) poll() sources.Result {
	result := sources.Poll(w.t.Context(), []sources.Source{w.source}, map[sources.ID]sources.Reading{w.source.ID(): w.last})[0]
	w.last = sources.Reading{}
	if err := json.Unmarshal(must(json.Marshal(result.Reading)), &w.last); err != nil {
		w.t.Fatal(err)
	}
	return result
}

func (w *watch) quiet() {
	w.t.Helper()
	if result := w.poll(); result.Err != nil || result.Change != nil {
		w.t.Fatalf("want no change, got %+v, error %v", result.Change, result.Err)
	}
}

// changed wants one change, and none on the poll after it.
func (w *watch) changed() sources.Change {
	w.t.Helper()
	before := w.last.Version
	result := w.poll()
	if result.Err != nil || result.Change == nil {
		w.t.Fatalf("want a change, got none; error %v", result.Err)
	}
	if c := result.Change; c.ID() != w.source.ID() || c.From != before || c.To != w.last.Version {
		w.t.Errorf("the change is %+v; want %s from %s to %s", c, w.source.ID(), before, w.last.Version)
	}
	w.quiet()
	return *result.Change
}

// unreadable wants an error that holds text, and the reading untouched.
func (w *watch) unreadable(text string) sources.Result {
	w.t.Helper()
	before := w.last
	result := w.poll()
	if result.Err == nil || result.Change != nil {
		w.t.Fatalf("want an error and no change, got %v and %+v", result.Err, result.Change)
	}
	wantText(w.t, result.Err.Error(), text)
	if strings.Contains(result.Err.Error(), "a bug in watcher") {
		w.t.Error(result.Err)
	}
	wantEqual(w.t, before, w.last)
	return result
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantText(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("want %q in %q", part, got)
	}
}

func wantNote(t *testing.T, c sources.Change, part string) {
	t.Helper()
	wantText(t, strings.Join(c.Notes, "\n"), part)
}

// subject is a source, the server that it reads, and a way to make it change.
type subject struct {
	source sources.Source
	server *fake.Server
	move   func()
}

var subjects = map[string]func(*fake.Upstream) subject{
	"spec": func(up *fake.Upstream) subject {
		return subject{specSource(up), up.GitHub.Server, func() { up.GitHub.Commit("Remove the event", breakingSpec) }}
	},
	"tags": func(up *fake.Upstream) subject {
		source := must(sources.NewTags(gitHub(up), sources.TagsOptions{Repo: fake.GoSDK}))
		return subject{source, up.GitHub.Server, func() { up.GitHub.Tag(fake.GoSDK, "v1.10.0") }}
	},
	"protocol": func(up *fake.Upstream) subject {
		source := must(sources.NewProtocol(gitHub(up), sources.ProtocolOptions{}))
		return subject{source, up.GitHub.Server, func() { up.GitHub.ReleaseProtocol("2027-01-15") }}
	},
	"beta": func(up *fake.Upstream) subject {
		return subject{channelSource(up, "beta"), up.History.Server, func() { up.SetChannel("beta", "158.0.8200.9") }}
	},
	"canary": func(up *fake.Upstream) subject {
		return subject{channelSource(up, "canary"), up.Builds.Server, func() { up.SetChannel("canary", "160.0.8300.0") }}
	},
	"npm": func(up *fake.Upstream) subject {
		const name = "@w3c/webmcp-polyfill"
		return subject{packageSource(up, sources.KindPolyfill, name), up.NPM.Server, func() { up.NPM.Publish(name, "0.3.0", "") }}
	},
	"status": func(up *fake.Upstream) subject {
		source := must(sources.NewChromeStatus(sources.StatusOptions{URL: up.Status.URL}))
		return subject{source, up.Status.Server, func() { up.Status.Set(fake.Feature{Text: "Enabled by default", Ships: 163}) }}
	},
	"site": func(up *fake.Upstream) subject {
		// Any JSON that changes serves as a site's version.
		source := must(sources.NewSite(sources.SiteOptions{Name: "shop", VersionURL: up.NPM.URL + "shop", VersionJQ: `.["dist-tags"].latest`}))
		up.NPM.Publish("shop", "1.0.0", "")
		return subject{source, up.NPM.Server, func() { up.NPM.Publish("shop", "1.0.1", "") }}
	},
}

func eachSource(t *testing.T, test func(*testing.T, subject, *watch)) {
	for name, build := range subjects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := build(fake.New(t))
			s.server.SetPause(-time.Second) // A limit that has passed by the next poll.
			test(t, s, start(t, s.source))
		})
	}
}

func TestQuietPollIsOneConditionalRequest(t *testing.T) {
	eachSource(t, func(t *testing.T, s subject, w *watch) {
		requests, before := s.server.Requests(), w.last
		w.quiet()
		wantEqual(t, 1, s.server.Requests()-requests)
		wantEqual(t, before, w.last)
		if s.source.ID().Kind != sources.KindChromeStatus { // It sends no ETag.
			wantEqual(t, 1, s.server.NotModified())
		}
	})
}

func TestChangeIsToldUntilItIsStored(t *testing.T) {
	eachSource(t, func(t *testing.T, s subject, w *watch) {
		s.move()
		stored := w.last
		first := w.changed()
		w.last = stored // As after a crash before the transaction.
		wantEqual(t, first, w.changed())
		wantEqual(t, first.Source != sources.KindSite, first.Notable)
	})
}

func TestFaultIsNoChangeAndLosesNone(t *testing.T) {
	eachSource(t, func(t *testing.T, s subject, w *watch) {
		s.move()
		for _, fault := range fake.Faults() {
			t.Log(fault)
			s.server.Fail(fault)
			w.unreadable(map[fake.Fault]string{fake.Huge: "larger than the limit", fake.ServerError: "502"}[fault])
			(&watch{t: t, source: s.source}).unreadable("")
		}
		s.server.Fail(fake.Healthy)
		w.changed()
	})
}

func TestReadEndsWithItsContext(t *testing.T) {
	eachSource(t, func(t *testing.T, s subject, w *watch) {
		s.server.Fail(fake.Hang)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, _, err := s.source.Read(ctx, w.last); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestRetryAfterIsPassedOn(t *testing.T) {
	eachSource(t, func(t *testing.T, s subject, w *watch) {
		s.server.SetPause(time.Hour)
		s.server.Fail(fake.TooMany)
		before := time.Now()
		wantPause(t, w.unreadable("").RetryAt, before, time.Hour)
	})
}

// wantPause checks that at is d after some moment between before and now, to the second.
func wantPause(t *testing.T, at, before time.Time, d time.Duration) {
	t.Helper()
	if at.Before(before.Add(d-time.Second)) || at.After(time.Now().Add(d+time.Second)) {
		t.Errorf("RetryAt is %v after the poll, want %v", at.Sub(before), d)
	}
}

func TestChangeJSON(t *testing.T) {
	got := must(json.Marshal(sources.Change{Source: sources.KindChrome, Name: "beta", From: "1", To: "2"}))
	wantEqual(t, `{"source":"chrome","name":"beta","from":"1","to":"2","notable":false}`, string(got))
}

func TestBadOptionsAreRefused(t *testing.T) {
	gh, registry := gitHub(fake.New(t)), npm.New(npm.Options{})
	errorOf := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"not an http":        errorOf(sources.NewGitHub(sources.GitHubOptions{APIURL: "ftp://localhost"})),
		"want owner/name":    errorOf(sources.NewTags(gh, sources.TagsOptions{Repo: "owner/.."})),
		"path of a file":     errorOf(sources.NewSpec(gh, sources.SpecOptions{Path: "../index.bs"})),
		"want stable":        errorOf(sources.NewChannel(sources.ChannelOptions{Channel: "nightly"})),
		"name of an npm":     errorOf(sources.NewPackage(registry, sources.PackageOptions{Kind: sources.KindSDK, Name: "../x"})),
		"version.jq":         errorOf(sources.NewSite(sources.SiteOptions{VersionURL: "http://localhost", VersionJQ: ".["})),
		"no page, MCP serve": errorOf(sources.NewSite(sources.SiteOptions{})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}
