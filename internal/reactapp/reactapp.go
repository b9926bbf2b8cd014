// Package reactapp is a real single-page app for tests: Vite, React, a router with a lazy route,
// a component library's dialog, a login, and a bundled WebMCP hook library, with source maps.
// It comes with a battery, and is built from the packages that `make deps` installs.
package reactapp

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"webmcp-watcher/internal/testenv"
)

// Password is the secret that the battery's login types, under the name "password".
const Password = "oars-and-rudders"

// The app is on a release of its hook library after which a real one breaks it: in that, every call throws.
const (
	HookLibrary     = "@mcp-b/react-webmcp"
	BreakingRelease = "5.1.0"
)

//go:embed all:app battery
var files embed.FS

// App is a copy of the app that a test may change.
type App struct {
	// Dir holds package.json. Its node_modules is a link to the one that all copies share, so install nothing there.
	Dir string

	t testing.TB
}

// Copy writes the app's source into a folder, which it makes.
func Copy(t testing.TB, dir string) *App {
	t.Helper()
	a := &App{Dir: dir, t: t}
	a.check(copyFolder(dir, "app"))
	a.check(os.Symlink(testenv.ReactAppModules(t), filepath.Join(dir, "node_modules")))
	return a
}

// CopyBattery writes the app's sealed battery into a folder, which it makes.
func CopyBattery(t testing.TB, dir string) {
	t.Helper()
	if err := copyFolder(dir, "battery"); err != nil {
		t.Fatal(err)
	}
}

func copyFolder(dir, name string) error {
	folder, err := fs.Sub(files, name)
	if err != nil {
		return err
	}
	return os.CopyFS(dir, folder)
}

// Edit replaces the one occurrence of a text in a source file, and returns its place, such as "src/price.js:2".
func (a *App) Edit(name, from, to string) (place string) {
	a.t.Helper()
	path := filepath.Join(a.Dir, name)
	text, err := os.ReadFile(path)
	a.check(err)
	if n := bytes.Count(text, []byte(from)); n != 1 {
		a.t.Fatalf("%s has %q %d times, not once", name, from, n)
	}
	before, after, _ := strings.Cut(string(text), from)
	a.check(os.WriteFile(path, []byte(before+to+after), 0o644))
	return fmt.Sprintf("%s:%d", name, strings.Count(before, "\n")+1)
}

// Build builds the app into Dist. The arguments go to Vite.
func (a *App) Build(args ...string) {
	a.t.Helper()
	cmd := exec.CommandContext(a.t.Context(), "node_modules/.bin/vite", append([]string{"build", "--configLoader", "native", "--logLevel", "error"}, args...)...)
	cmd.Dir = a.Dir
	if output, err := cmd.CombinedOutput(); err != nil {
		a.t.Fatalf("vite build: %v\n%s", err, output)
	}
}

// Dist is the built app: a site's dir, with spa.
func (a *App) Dist() string { return filepath.Join(a.Dir, "dist") }

// ServeCommand is a site's serve.command. Run in Dir, it serves the built app on 127.0.0.1.
func ServeCommand() []string {
	return []string{"npm", "run", "preview", "--", "--port", "{{port}}"}
}

func (a *App) check(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}
