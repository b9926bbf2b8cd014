package fakeupstream_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testenv"
)

func TestRealNPMInstallsFromTheRegistry(t *testing.T) {
	registry, dir := fakeupstream.New(t).NPM, t.TempDir()
	registry.Publish("@example/idl", "9.0.0", testenv.NodeModule(t, "webidl2"))
	install := exec.CommandContext(t.Context(), "npm", "install", "@example/idl", "--prefix", dir, "--registry", registry.URL,
		"--cache", t.TempDir(), "--ignore-scripts", "--no-audit", "--no-update-notifier")
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	manifest, err := os.ReadFile(filepath.Join(dir, "node_modules/@example/idl/package.json"))
	if !strings.Contains(string(manifest), `"version":"9.0.0"`) {
		t.Errorf("installed %s, %v", manifest, err)
	}
}
