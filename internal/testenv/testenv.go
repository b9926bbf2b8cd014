// Package testenv finds the real browsers and npm packages that `make deps` installs.
// Whatever is missing fails the test: a suite that skips its browser proves nothing.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Root is the checkout's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Chromium is the machine's full browser.
func Chromium(t testing.TB) string { return onPath(t, "chromium") }

// HeadlessShell is the same engine with a third of the start-up cost, so most tests use it.
func HeadlessShell(t testing.TB) string { return onPath(t, "chromium-headless-shell") }

// Firefox is the long-term release, as Debian has it.
func Firefox(t testing.TB) string { return onPath(t, "firefox-esr") }

// OldChromium is Chromium 150, which still has navigator.modelContext and takes input as JSON text.
func OldChromium(t testing.TB) string {
	return installed(t, "chromium-150/usr/lib/chromium/chromium")
}

// OldHeadlessShell is the headless shell of Chromium 150.
func OldHeadlessShell(t testing.TB) string {
	return installed(t, "chromium-150/usr/lib/chromium/chromium-headless-shell")
}

// NodeModule is the folder of a package named in this folder's package.json.
func NodeModule(t testing.TB, name string) string {
	return installed(t, filepath.Join("npm", "node_modules", name))
}

// Polyfills maps each supported polyfill release to its browser bundle.
func Polyfills(t testing.TB) map[string]string {
	return map[string]string{
		"@w3c/webmcp-polyfill@0.2.1":   Polyfill(t),
		"@mcp-b/webmcp-polyfill@3.0.0": NodeModule(t, "mcp-b-polyfill-3/dist/index.iife.js"),
		"@mcp-b/webmcp-polyfill@4.0.0": NodeModule(t, "mcp-b-polyfill-4/dist/index.iife.js"),
		"@mcp-b/webmcp-polyfill@5.1.0": NodeModule(t, "mcp-b-polyfill-5/dist/index.iife.js"),
	}
}

// Polyfill is the bundle of the default polyfill.
func Polyfill(t testing.TB) string { return NodeModule(t, "@w3c/webmcp-polyfill/dist/polyfill.js") }

// Recorded is a path in the optional folder of other people's data beside the checkout.
// It skips the test where that is absent; the project's own fixtures cover the same logic.
func Recorded(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("no recorded data: %v", err)
	}
	return path
}

func onPath(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v; run `make deps`", err)
	}
	return path
}

// Browserless returns the folder that `make test-grid` installs it in, and the Node that it needs.
func Browserless(t testing.TB) (dir, node string) {
	return installed(t, "grid"), installed(t, "node24/bin/node")
}

func installed(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), ".cache", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v; run `make deps`", err)
	}
	return path
}
