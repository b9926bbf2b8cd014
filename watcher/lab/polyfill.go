package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources/npm"
	"webmcp-watcher/watcher/record"
)

// OwnPolyfill stands for the polyfill that a page ships itself.
const OwnPolyfill = "site"

const maxPolyfillSize = 8 << 20

func (l *Lab) polyfill(ctx context.Context, configured, instead string) runner.Polyfill {
	want := cmp.Or(instead, configured)
	if want == OwnPolyfill {
		return runner.Polyfill{Label: want, Own: true}
	}
	if filepath.IsAbs(want) {
		return l.polyfillFile(want)
	}
	if strings.Contains(want, "#") {
		script, err := os.ReadFile(l.keptPolyfill(want))
		return runner.Polyfill{Label: want, Script: script, Err: err}
	}
	spec, err := npm.ParseSpec(want)
	if err != nil {
		return runner.Polyfill{Label: want, Err: err}
	}
	bundle, err := l.NPM.Fetch(ctx, spec.Name, spec.Version)
	return runner.Polyfill{Label: want, Script: bundle.Script, Err: err}
}

// polyfillFile labels the file "name#digest", and keeps a copy under that label
// so that this version can be held back after the file has been overwritten.
func (l *Lab) polyfillFile(path string) runner.Polyfill {
	script, err := readPolyfill(path)
	if err != nil {
		return runner.Polyfill{Label: filepath.Base(path), Err: err}
	}
	label := filepath.Base(path) + "#" + digest(script)
	if kept := l.keptPolyfill(label); Stamp(kept) == "" {
		if err := errors.Join(os.MkdirAll(filepath.Dir(kept), 0o700), renameio.WriteFile(kept, script, 0o600)); err != nil {
			l.Log.Warn("cannot keep a copy of the polyfill", "error", err)
		}
	}
	return runner.Polyfill{Label: label, Script: script}
}

func readPolyfill(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	script, err := io.ReadAll(io.LimitReader(file, maxPolyfillSize+1))
	if len(script) > maxPolyfillSize {
		return nil, fmt.Errorf("%s is larger than %d MB", path, maxPolyfillSize>>20)
	}
	return script, err
}

func (l *Lab) keptPolyfill(label string) string {
	return filepath.Join(l.Dir, "polyfills", digest([]byte(label))+".js")
}

func (l *Lab) prunePolyfills(keep []record.Conditions) error {
	dir := filepath.Dir(l.keptPolyfill(""))
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !slices.ContainsFunc(keep, func(c record.Conditions) bool { return l.keptPolyfill(c.Polyfill) == path }) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}
