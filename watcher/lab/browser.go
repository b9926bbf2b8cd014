package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources/chrome"
	"webmcp-watcher/watcher/record"
)

// Browser asks for a browser: the file at Path, else the build nearest to Version, of Milestone or of Channel.
// The zero value asks for the installed one.
type Browser struct {
	Path string
	// Stamp, if set, passes over a file at Path that has since been replaced.
	Stamp     string
	Version   string
	Milestone int
	Channel   string
	// Firefox says that the file at Path is one.
	Firefox bool
}

// Stamp returns text that changes when the file does, or "" if there is no file.
func Stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d-%d", info.Size(), info.ModTime().UnixNano())
}

func (l *Lab) browser(ctx context.Context, want Browser) runner.Browser {
	switch {
	case want == Browser{}:
		return l.installedBrowser(ctx)
	case want.Firefox && Stamp(want.Path) == "":
		return runner.Browser{Firefox: true, Err: fmt.Errorf("there is no Firefox at %s: install it, or set browser.firefox to its path or to false", want.Path)}
	case want.Firefox:
		return runner.Browser{Firefox: true, Path: want.Path}
	case want.Path != "" && (want.Stamp == "" || want.Stamp == Stamp(want.Path)):
		return runner.Browser{Path: want.Path}
	case want.Version == "" && want.Milestone == 0 && want.Channel == "":
		return runner.Browser{Err: fmt.Errorf("%s has been replaced", want.Path)}
	case !l.Download:
		return runner.Browser{Err: errors.New("that browser would have to be downloaded, and sources.chrome.download is off")}
	}
	build, err := l.fetch(ctx, Browser{Version: want.Version, Milestone: want.Milestone, Channel: want.Channel})
	return runner.Browser{Path: build.Path, Err: err}
}

func (l *Lab) installedBrowser(ctx context.Context) runner.Browser {
	if l.Browser.Path != "" || l.Browser.NativeURL != "" {
		return l.Browser
	}
	path, err := runner.FindBrowser()
	switch {
	case err == nil:
		return runner.Browser{Path: l.firstThatWorks(ctx, path)}
	case !l.Download:
		return runner.Browser{Err: err}
	}
	build, fetchErr := l.fetch(ctx, Browser{Channel: "stable"})
	if fetchErr != nil {
		return runner.Browser{Err: fmt.Errorf("%w, and Stable could not be fetched: %w", err, fetchErr)}
	}
	return runner.Browser{Path: build.Path}
}

// choice is the browser that was chosen among those installed.
type choice struct {
	sync.Mutex
	among, path string
}

// firstThatWorks passes over a browser that cannot start or has no WebMCP, as Ubuntu's chromium often
// cannot. If none works it returns the preferred one, whose error then explains the run.
func (l *Lab) firstThatWorks(ctx context.Context, preferred string) string {
	found := runner.FindBrowsers()
	if len(found) < 2 {
		return preferred
	}
	l.chosen.Lock()
	defer l.chosen.Unlock()
	among := stampAll(found)
	if l.chosen.among == among {
		return l.chosen.path
	}
	for _, path := range found {
		// The run that follows uses the processes that this starts.
		began := time.Now()
		_, _, err := l.Runner().CheckBrowser(ctx, runner.Browser{Path: path})
		switch {
		case err == nil:
			l.chosen.among, l.chosen.path = among, path
			return path
		case ctx.Err() != nil, time.Since(began) > promptFailure:
			return path
		}
		l.Log.Info("passing over a browser", "path", path, "error", err)
	}
	return preferred
}

// promptFailure is how soon a broken browser fails. A slower failure may be a busy machine's, and
// must not change the browser under a site's baselines.
const promptFailure = 8 * time.Second

func stampAll(paths []string) string {
	var parts []string
	for _, path := range paths {
		parts = append(parts, path, Stamp(path))
	}
	return strings.Join(parts, " ")
}

// identifyInstalled changes when any browser that may be taken for the installed one does.
func (l *Lab) identifyInstalled() string {
	if l.Browser.Path != "" || l.Browser.NativeURL != "" {
		return stampAll([]string{l.Browser.Path})
	}
	return stampAll(runner.FindBrowsers())
}

func (l *Lab) fetch(ctx context.Context, want Browser) (chrome.Build, error) {
	l.mu.Lock()
	once, ok := l.fetched[want]
	if !ok {
		once = sync.OnceValues(func() (chrome.Build, error) { return l.findBuild(ctx, want) })
		if l.fetched == nil {
			l.fetched = map[Browser]func() (chrome.Build, error){}
		}
		l.fetched[want] = once
	}
	l.mu.Unlock()
	return once()
}

func (l *Lab) findBuild(ctx context.Context, want Browser) (chrome.Build, error) {
	if want.Channel != "" {
		return l.Builds.Channel(ctx, want.Channel)
	}
	if want.Version != "" {
		build, err := l.Builds.Nearest(ctx, want.Version)
		if want.Milestone == 0 || !errors.Is(err, chrome.ErrNotPublished) {
			return build, err
		}
	}
	return l.Builds.Fetch(ctx, want.Milestone)
}

func (l *Lab) pruneBuilds(keep []record.Conditions) error {
	builds := l.Builds.List()
	if len(builds) == 0 {
		return nil
	}
	var versions []string
	for _, build := range builds {
		if slices.ContainsFunc(keep, func(c record.Conditions) bool { return c.Browser.Path == build.Path }) {
			versions = append(versions, build.Version)
		}
	}
	return l.Builds.Prune(versions)
}
