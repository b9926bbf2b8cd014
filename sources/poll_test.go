package sources_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	fake "webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/sources"
)

// defaults are the default sources, GitHub's four first.
func defaults(up *fake.Upstream, gh *sources.GitHub) []sources.Source {
	onGitHub := []sources.Source{must(sources.NewSpec(gh, sources.SpecOptions{})), must(sources.NewProtocol(gh, sources.ProtocolOptions{}))}
	others := []sources.Source{must(sources.NewChromeStatus(sources.StatusOptions{URL: up.Status.URL}))}
	for _, sdk := range sources.DefaultSDKs() {
		if sdk.GitHub != "" {
			onGitHub = append(onGitHub, must(sources.NewTags(gh, sources.TagsOptions{Repo: sdk.GitHub})))
		} else {
			others = append(others, packageSource(up, sources.KindSDK, sdk.NPM))
		}
	}
	for _, channel := range sources.DefaultChannels() {
		others = append(others, channelSource(up, channel))
	}
	return append(onGitHub, others...)
}

func pollAll(t *testing.T, all []sources.Source, last map[sources.ID]sources.Reading) map[sources.ID]sources.Reading {
	t.Helper()
	readings := map[sources.ID]sources.Reading{}
	for _, result := range sources.Poll(t.Context(), all, last) {
		if result.Err != nil {
			t.Fatalf("%s: %v", result.ID, result.Err)
		}
		readings[result.ID] = result.Reading
	}
	return readings
}

func TestDefaultsFitGitHubsLimitWithoutAToken(t *testing.T) {
	up := fake.New(t)
	all := defaults(up, gitHub(up))
	last := pollAll(t, all, nil)
	before := up.Requests()
	pollAll(t, all, last)
	wantEqual(t, len(all), up.Requests()-before)

	before = up.GitHub.Requests()
	for i := range 4 { // A busy hour.
		up.GitHub.Commit("Edit", fake.Spec+strings.Repeat("More.\n", i+1))
		last = pollAll(t, all, last)
	}
	wantEqual(t, 28, up.GitHub.Requests()-before)
}

func TestLimitSilencesGitHubAlone(t *testing.T) {
	for fault, pause := range map[fake.Fault]time.Duration{
		fake.RateLimited: time.Hour, fake.RateLimited429: time.Hour, fake.TooMany: time.Hour,
		fake.SecondaryLimit: time.Minute, fake.TooManyBare: time.Minute,
	} {
		t.Run(string(fault), func(t *testing.T) {
			up := fake.New(t)
			up.GitHub.SetPause(time.Hour)
			up.GitHub.Fail(fault)
			before := time.Now()
			results := sources.Poll(t.Context(), defaults(up, gitHub(up)), nil)
			wantEqual(t, 1, up.GitHub.Requests())
			for _, result := range results[:4] {
				wantText(t, fmt.Sprint(result.Err), "github.token raises it")
				wantPause(t, result.RetryAt, before, pause)
			}
			for _, result := range results[4:] {
				if result.Err != nil || result.Reading.IsZero() {
					t.Errorf("%s: %v", result.ID, result.Err)
				}
			}
		})
	}
}

func TestLimitWithNoEndBacksOff(t *testing.T) {
	up := fake.New(t)
	w := start(t, specSource(up))
	for range 2 {
		up.GitHub.Fail(fake.SecondaryLimit)
		for _, pause := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
			before := time.Now()
			wantPause(t, w.unreadable("rate limit").RetryAt, before, pause)
		}
		up.GitHub.Fail(fake.Healthy)
		w.quiet()
	}
}

func TestLimitThatTheLibraryRemembersHasItsRetryAt(t *testing.T) {
	up := fake.New(t)
	w := start(t, specSource(up))
	up.GitHub.SetPause(time.Hour)
	up.GitHub.Fail(fake.RateLimited)
	before := time.Now()
	w.unreadable("rate limit")
	requests := up.GitHub.Requests()
	wantPause(t, w.unreadable("rate limit").RetryAt, before, time.Hour)
	wantEqual(t, requests, up.GitHub.Requests())
}

func TestForbiddenRepoIsNoLimitForTheOthers(t *testing.T) {
	up := fake.New(t)
	up.GitHub.Fail(fake.Forbidden)
	sources.Poll(t.Context(), defaults(up, gitHub(up)), nil)
	wantEqual(t, 4, up.GitHub.Requests())
}

func TestGitHubIsReadOneAtATime(t *testing.T) {
	up := fake.New(t)
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(up.GitHub.URL)))
	var busy sync.Mutex
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if busy.TryLock() {
			time.Sleep(5 * time.Millisecond) // Room for an overlap to show; passing does not depend on it.
			busy.Unlock()
		} else {
			t.Error("two requests at once")
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	pollAll(t, defaults(up, must(sources.NewGitHub(sources.GitHubOptions{APIURL: proxy.URL}))), nil)
}

func TestToken(t *testing.T) {
	up := fake.New(t)
	up.GitHub.RequireToken("ghp_right")
	gh := must(sources.NewGitHub(sources.GitHubOptions{APIURL: up.GitHub.URL, Token: "ghp_right\n"}))
	start(t, must(sources.NewSpec(gh, sources.SpecOptions{})))
	wantEqual(t, 2030, gh.TokenExpiry().Year())
	up.GitHub.MisreportExpiry()
	start(t, must(sources.NewSpec(gh, sources.SpecOptions{})))
	wantEqual(t, 2030, gh.TokenExpiry().Year())

	gh = must(sources.NewGitHub(sources.GitHubOptions{APIURL: up.GitHub.URL, Token: "ghp_wrong"}))
	result := (&watch{t: t, source: must(sources.NewSpec(gh, sources.SpecOptions{}))}).unreadable("does not accept github.token")
	if strings.Contains(result.Err.Error(), "ghp_") {
		t.Error(result.Err)
	}
}

func TestTokenDoesNotFollowARedirectElsewhere(t *testing.T) {
	elsewhere := fake.New(t).GitHub
	api := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusFound))
	defer api.Close()
	gh := must(sources.NewGitHub(sources.GitHubOptions{APIURL: api.URL, Token: "ghp_right"}))
	(&watch{t: t, source: must(sources.NewSpec(gh, sources.SpecOptions{}))}).unreadable("another origin")
	wantEqual(t, 0, elsewhere.Requests())
}

type scripted struct {
	name string
	read func() error
}

func (s scripted) ID() sources.ID { return sources.ID{Kind: sources.KindSite, Name: s.name} }

func (s scripted) Read(context.Context, sources.Reading) (sources.Reading, *sources.Change, error) {
	return sources.Reading{Version: "new"}, &sources.Change{}, s.read()
}

func TestOneSourceHidesNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		all := []sources.Source{
			scripted{"panics", func() error { panic("boom") }},
			scripted{"ignores its deadline", func() error { <-release; return nil }},
			scripted{"fails", func() error { return errors.New("down") }},
			scripted{"works", func() error { return nil }},
		}
		last := map[sources.ID]sources.Reading{}
		for _, source := range all {
			last[source.ID()] = sources.Reading{Version: "old"}
		}
		var got []string
		for _, r := range sources.Poll(t.Context(), all, last) {
			got = append(got, fmt.Sprintf("%s %s %t %v", r.ID, r.Reading.Version, r.Change != nil, r.Err))
		}
		wantEqual(t, []string{
			"site:panics old false a bug in watcher: boom",
			"site:ignores its deadline old false no answer within 1m0s",
			"site:fails old false down",
			"site:works new true <nil>",
		}, got)
	})
}

func TestPollIsSideBySideAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		var started atomic.Int32
		var all []sources.Source
		for i := range 100 {
			all = append(all, scripted{fmt.Sprint(i), func() error { started.Add(1); <-release; return nil }})
		}
		go sources.Poll(t.Context(), all, nil)
		synctest.Wait()
		wantEqual(t, 16, started.Load())
		close(release)
		synctest.Wait()
		wantEqual(t, 100, started.Load())
	})
}
