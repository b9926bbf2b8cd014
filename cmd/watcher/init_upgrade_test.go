package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInitFindsTheBundledPackagesAndAsksBeforeExposingALogin(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"app/package.json":    `{"scripts": {"build": "vite build"}, "dependencies": {"@mcp-b/global": "^4.0.0", "react": "19.3.1"}}`,
		"app/yarn.lock":       "\"@mcp-b/global@^4.0.0\":\n  version \"4.0.0\"\n",
		"app/dist/index.html": "",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	site := newSite{file: filepath.Join(dir, "config.yaml"), target: filepath.Join(dir, "app", "dist"), polyfill: "site"}
	text, c, err := site.config()
	if err != nil || c.Watcher.Sites[0].App == nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	app := c.Watcher.Sites[0].App
	got := fmt.Sprintln(app.Dir, app.Packages, app.Install, app.Build, app.Dist)
	if want := dir + "/app [@mcp-b/global] [yarn add --ignore-scripts {{package}}@{{version}}] [yarn run build] dist\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	withLogin, withOurPolyfill := site, site
	withLogin.signsIn, withOurPolyfill.polyfill = true, ""
	for _, site := range []newSite{withLogin, withOurPolyfill} {
		if text, c, err = site.config(); err != nil || c.Watcher.Sites[0].App != nil || !strings.Contains(text, "# upgrade:") {
			t.Errorf("%v in:\n%s", err, text)
		}
	}
}
