package testrig

import (
	"os"
	"testing"

	"webmcp-watcher/example"
	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testenv"
)

// Example is a folder with the example's "site" and "battery", and services on loopback for a config that watches it.
type Example struct {
	Folder
	Upstream *fakeupstream.Upstream
	Slack    *fakeslack.Server
}

// NewExample publishes the example's polyfill upstream. The config is the caller's to write.
func NewExample(t testing.TB) Example {
	t.Helper()
	e := Example{Folder: NewFolder(t), Upstream: fakeupstream.New(t), Slack: fakeslack.New(t)}
	Must(t, os.CopyFS(e.Path("site"), example.Site()))
	Must(t, os.CopyFS(e.Path("battery"), example.Battery()))
	e.Upstream.NPM.Publish("@w3c/webmcp-polyfill", "0.2.1", testenv.NodeModule(t, "@w3c/webmcp-polyfill"))
	return e
}
