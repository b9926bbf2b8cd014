package chrome

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	fetchTimeout  = 15 * time.Minute
	scratchPrefix = ".partial-"
	// digestFile records the SHA-256 of the zip that a build came from, since Google publishes none.
	digestFile = "SHA256"
)

// ErrNotPublished means that Chrome for Testing has no such build for this platform, so far.
var ErrNotPublished = errors.New("not published by Chrome for Testing yet")

// Build is a browser in the cache.
type Build struct {
	Version string
	// Path is the program to run.
	Path string
}

// Builds is a cache of Chrome for Testing builds that several processes may share.
type Builds struct {
	// Dir holds one folder for each version.
	Dir       string
	BuildsURL string
	// HistoryURL is used by Channel alone.
	HistoryURL string
	// Progress, if set, gets a progress bar; give it a terminal.
	Progress io.Writer
}

// Channel fetches the build nearest to the version that a channel serves.
func (b Builds) Channel(ctx context.Context, channel string) (Build, error) {
	release, err := Channels{b.HistoryURL, b.BuildsURL}.Serving(ctx, channel, Release{})
	if err != nil {
		return Build{}, err
	}
	return b.Nearest(ctx, release.Version)
}

// Nearest returns the build of exactly this version, else the newest of its branch, else the newest of
// its milestone if that is from an earlier branch. Most versions of Stable have no build of their own.
func (b Builds) Nearest(ctx context.Context, version string) (Build, error) {
	if build, ok := b.Cached(version); ok {
		return build, nil
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	found, err := b.index().nearest(ctx, version)
	if err != nil {
		return Build{}, fmt.Errorf("fetch Chrome %.40s: %w", version, err)
	}
	return b.obtain(ctx, found)
}

// Fetch returns a milestone's newest build, whatever its channel.
func (b Builds) Fetch(ctx context.Context, milestone int) (Build, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	found, err := b.index().newestOfMilestone(ctx, milestone)
	if err != nil {
		return Build{}, fmt.Errorf("fetch Chrome %d: %w", milestone, err)
	}
	return b.obtain(ctx, found)
}

// Published reports whether exactly this version has a build for this machine. It makes one request.
func (b Builds) Published(ctx context.Context, version string) (bool, error) {
	_, err := b.index().exact(ctx, version)
	if errors.Is(err, ErrNotPublished) {
		return false, nil
	}
	return err == nil, err
}

func (b Builds) index() index { return index(cmp.Or(b.BuildsURL, defaultBuildsURL)) }

// obtain downloads a build unless it is cached.
func (b Builds) obtain(ctx context.Context, found listed) (Build, error) {
	if _, ok := b.Cached(found.version); !ok {
		if err := b.install(ctx, found.version, found.address); err != nil {
			return Build{}, fmt.Errorf("fetch Chrome %s: %w", found.version, err)
		}
	}
	build, ok := b.Cached(found.version)
	if !ok {
		return Build{}, fmt.Errorf("fetch Chrome %s: it was removed from %s at once", found.version, b.Dir)
	}
	return build, nil
}

// Cached finds a build without the network.
func (b Builds) Cached(version string) (Build, bool) {
	if !versionPattern.MatchString(version) {
		return Build{}, false
	}
	path, err := filepath.Abs(filepath.Join(b.Dir, version, program()))
	if err != nil || !isProgram(path) {
		return Build{}, false
	}
	return Build{version, path}, true
}

// List is every cached build, newest first.
func (b Builds) List() []Build {
	entries, _ := os.ReadDir(b.Dir) // A cache that cannot be read holds nothing to run.
	var builds []Build
	for _, entry := range entries {
		if build, ok := b.Cached(entry.Name()); ok {
			builds = append(builds, build)
		}
	}
	slices.SortFunc(builds, func(x, y Build) int { return Compare(y.Version, x.Version) })
	return builds
}

// Prune removes the builds whose versions are not in keep, and what a killed download left.
// While another download is running it does nothing.
func (b Builds) Prune(keep []string) error {
	lock := b.lock()
	locked, err := lock.TryLock()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || !locked {
		return err
	}
	defer lock.Close()
	entries, err := os.ReadDir(b.Dir)
	for _, entry := range entries {
		if name := entry.Name(); versionPattern.MatchString(name) && !slices.Contains(keep, name) {
			// Renamed first, so that a half-removed build is never taken for a whole one.
			scratch := filepath.Join(b.Dir, scratchPrefix+name)
			err = errors.Join(err, os.RemoveAll(scratch), os.Rename(filepath.Join(b.Dir, name), scratch))
		}
	}
	return errors.Join(err, b.sweep())
}

// install works in a scratch folder, so that a build appears whole or not at all.
func (b Builds) install(ctx context.Context, version, address string) error {
	if err := os.MkdirAll(b.Dir, 0o755); err != nil {
		return err
	}
	lock := b.lock()
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", b.Dir, err)
	}
	defer lock.Close()
	if _, ok := b.Cached(version); ok {
		return nil // Another process fetched it meanwhile.
	}
	if err := b.sweep(); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(b.Dir, scratchPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	archive, unpacked := filepath.Join(scratch, "chrome.zip"), filepath.Join(scratch, version)
	digest, err := download(ctx, address, archive, "Chrome "+version, b.Progress)
	if err != nil {
		return err
	}
	if err := unpack(ctx, archive, unpacked); err != nil {
		return fmt.Errorf("unpack: %w", err)
	}
	if !isProgram(filepath.Join(unpacked, program())) {
		return fmt.Errorf("the archive has no program %s", program())
	}
	if err := os.WriteFile(filepath.Join(unpacked, digestFile), []byte(digest+"\n"), 0o644); err != nil {
		return err
	}
	final := filepath.Join(b.Dir, version)
	if err := os.RemoveAll(final); err != nil { // A build that lost its program.
		return err
	}
	return os.Rename(unpacked, final)
}

// lock is on the folder itself, so that the cache holds builds and nothing else.
func (b Builds) lock() *flock.Flock { return flock.New(b.Dir, flock.SetFlag(os.O_RDONLY)) }

// sweep removes scratch folders. The caller holds the lock.
func (b Builds) sweep() error {
	entries, err := os.ReadDir(b.Dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(b.Dir, entry.Name())))
		}
	}
	return err
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0
}

// platform is Chrome for Testing's name for this machine.
func platform() string {
	switch machine := runtime.GOOS + "-" + runtime.GOARCH; machine {
	case "linux-amd64":
		return "linux64"
	case "darwin-amd64":
		return "mac-x64"
	case "darwin-arm64":
		return "mac-arm64"
	default:
		return machine
	}
}

// program is the browser's path inside an archive.
func program() string {
	if runtime.GOOS == "darwin" {
		return "chrome-" + platform() + "/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"
	}
	return "chrome-" + platform() + "/chrome"
}
