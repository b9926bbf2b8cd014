package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"webmcp-watcher/internal/localserver"
	"webmcp-watcher/internal/yamlfile"
)

// loader turns a file into a Config. It carries on past a mistake and keeps the first.
type loader struct {
	file      file
	doc       *yamlfile.Doc
	lookupEnv LookupEnv
	config    *Config
	// private collects the files that hold secrets.
	private []string
	// lacking is the first thing not at hand that the site being read takes.
	lacking error
	err     error
}

func (l *loader) fail(path, format string, args ...any) {
	l.err = cmp.Or(l.err, l.doc.Errorf(path, format, args...))
}

func (l *loader) check(path string, err error) {
	if err != nil {
		l.fail(path, "%v", err)
	}
}

func (l *loader) neededToPoll(err error) { l.config.CannotTest = cmp.Or(l.config.CannotTest, err) }

func (l *loader) neededToTest(err error) {
	l.neededToPoll(err)
	l.lacking = cmp.Or(l.lacking, err)
}

func (l *loader) neededToServe(err error) {
	if err != nil && !slices.Contains(l.config.CannotServe, err) {
		l.config.CannotServe = append(l.config.CannotServe, err)
	}
}

func (l *loader) env(name string) string {
	value, _ := l.lookupEnv(name)
	return value
}

func (l *loader) dir() string { return filepath.Dir(l.config.File) }

func (l *loader) path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok && l.env("HOME") != "" {
		return filepath.Join(l.env("HOME"), rest)
	}
	return resolve(l.dir(), name)
}

func resolve(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// Program resolves a program's name as a shell in dir would. One that is not on PATH is taken to be in dir.
func Program(dir, name string) string {
	if name == "" {
		return ""
	}
	if !strings.Contains(name, "/") {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return resolve(dir, name)
}

// folders chooses the state and cache folders.
func (l *loader) folders() {
	f, c := &l.file, l.config
	// systemd joins a unit's folders with colons.
	state, _, _ := strings.Cut(l.env("STATE_DIRECTORY"), ":")
	cache, _, _ := strings.Cut(l.env("CACHE_DIRECTORY"), ":")
	if f.StateDir != "" {
		state = l.path(f.StateDir)
		// The sites' locks are in the cache, so the service and a run by hand must agree on it.
		cache = filepath.Join(state, "cache")
	}
	if f.CacheDir != "" {
		cache = l.path(f.CacheDir)
	}
	c.StateDir = cmp.Or(state, l.userFolder("XDG_STATE_HOME", ".local/state"))
	c.CacheDir = cmp.Or(cache, l.userFolder("XDG_CACHE_HOME", ".cache"), filepath.Join(c.StateDir, "cache"))
	if c.StateDir == "" {
		l.fail("state_dir", "is needed, because HOME is not set")
	}
	c.Lab.Dir = filepath.Join(c.CacheDir, "lab")
	c.Lab.Builds.Dir = filepath.Join(c.CacheDir, "chrome")
}

// userFolder gives each config file a folder of its own, or two projects would overwrite each other's baselines.
func (l *loader) userFolder(variable, underHome string) string {
	base := l.env(variable)
	if !filepath.IsAbs(base) {
		if l.env("HOME") == "" {
			return ""
		}
		base = filepath.Join(l.env("HOME"), underHome)
	}
	return filepath.Join(base, "webmcp-watcher", fmt.Sprintf("%.6x", sha256.Sum256([]byte(l.config.File))))
}

// count returns zero for a number that is left out.
func (l *loader) count(path string, n *int) int {
	const most = 256
	if n == nil {
		return 0
	}
	if *n < 1 || *n > most {
		l.fail(path, "want a number from 1 to %d", most)
	}
	return *n
}

func (l *loader) webAddress(path, address string) { l.address(path, address, "http", "https") }

// address checks an address, unless it is empty. The error does not repeat it, since it may be a secret.
func (l *loader) address(path, address string, schemes ...string) {
	if u, err := url.Parse(localserver.WithAnyPort(address)); address != "" && (err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme)) {
		l.fail(path, "want an address that starts with %s://", strings.Join(schemes, ":// or "))
	}
}

func isHostPort(address string) bool {
	_, port, err := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil
}

// IsLoopback reports whether a URL names this machine.
func IsLoopback(address string) bool {
	u, err := url.Parse(localserver.WithAnyPort(address))
	if err != nil {
		return false
	}
	if ip, err := netip.ParseAddr(u.Hostname()); err == nil {
		return ip.IsLoopback()
	}
	host := strings.ToLower(u.Hostname())
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}
