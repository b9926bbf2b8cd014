package nodeapp

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

const packageJSON = `{"scripts": {"build": "vite build"},
 "dependencies": {"@mcp-b/global": "^4.0.0", "react": "19.3.1"}, "devDependencies": {"use-webmcp": "~1.2.0"}}`

func open(t *testing.T, files map[string]string) Project {
	t.Helper()
	folder := fstest.MapFS{"package.json": {Data: []byte("\uFEFF" + packageJSON)}}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	project, err := Open(folder)
	if err != nil {
		t.Fatal(err)
	}
	return project
}

func TestEachLockfileGivesItsVersionsAndCommands(t *testing.T) {
	for _, test := range []struct{ name, file, text, install string }{
		{"npm 1", "package-lock.json", `{"dependencies": {"@mcp-b/global": {"version": "4.1.0"}, "use-webmcp": {"version": "1.2.3"}}}`, "npm install --ignore-scripts"},
		{"npm 3", "package-lock.json", `{"packages": {"": {}, "node_modules/@mcp-b/global": {"version": "4.1.0"}, "node_modules/use-webmcp": {"version": "1.2.3"},
			"node_modules/use-webmcp/node_modules/@mcp-b/global": {"version": "3.0.0"}}}`, "npm install --ignore-scripts"},
		{"pnpm 6", "pnpm-lock.yaml", `lockfileVersion: '6.0'
dependencies:
  '@mcp-b/global':
    specifier: ^4.0.0
    version: 4.1.0
devDependencies:
  use-webmcp:
    specifier: ~1.2.0
    version: 1.2.3(react@19.3.1)
`, "pnpm add --ignore-scripts"},
		{"pnpm 9", "pnpm-lock.yaml", `lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      '@mcp-b/global': {specifier: ^4.0.0, version: 4.1.0}
    devDependencies:
      use-webmcp: {specifier: ~1.2.0, version: 1.2.3(react@19.3.1)}
  other:
    dependencies:
      '@mcp-b/global': {specifier: ^3.0.0, version: 3.0.0}
`, "pnpm add --ignore-scripts"},
		{"Yarn 1", "yarn.lock", `# yarn lockfile v1

"@mcp-b/global@4.x", "@mcp-b/global@^4.0.0":
  version "4.1.0"

"@mcp-b/global@^5.0.0":
  version "5.0.0"

use-webmcp@~1.2.0:
  version "1.2.3"
  dependencies:
    version "^9.0.0"
`, "yarn add --ignore-scripts"},
		{"Yarn 4", "yarn.lock", `# generated
__metadata:
  version: 8

"@mcp-b/global@npm:4.x, @mcp-b/global@npm:^4.0.0":
  version: 4.1.0

"use-webmcp@npm:~1.2.0":
  version: 1.2.3
`, "yarn add --mode=skip-build"},
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			p := open(t, map[string]string{test.file: strings.ReplaceAll(test.text, "\n", lineEnd), "node_modules/use-webmcp/package.json": `{"version": "0.0.1"}`})
			locked, err := p.Locked(p.WebMCPPackages()...)
			got := fmt.Sprint(locked, err, InstallCommand(p.files), p.BuildCommand())
			manager, _, _ := strings.Cut(test.install, " ")
			if want := fmt.Sprintf("map[@mcp-b/global:4.1.0 use-webmcp:1.2.3] <nil> [%s %s] [%s run build]", test.install, Release, manager); got != want {
				t.Errorf("%s with %q:\n got %s\nwant %s", test.name, lineEnd, got, want)
			}
		}
	}
}

func TestWithoutALockfileOnlyOneReleaseWillDo(t *testing.T) {
	p := open(t, map[string]string{"node_modules/use-webmcp/package.json": `{"version": "1.2.9"}`})
	for name, want := range map[string]string{"react": "19.3.1", "use-webmcp": "1.2.9", "@mcp-b/global": "no lockfile", "vue": "does not depend on vue"} {
		if got := fmt.Sprint(p.Locked(name)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestAPackageThatAnotherBringsInIsNotLocked(t *testing.T) {
	for file, text := range map[string]string{
		"package-lock.json":                  `{"packages": {"node_modules/polyfill": {"version": "4.0.0"}}}`,
		"node_modules/polyfill/package.json": `{"version": "4.0.0"}`,
	} {
		if got := fmt.Sprint(open(t, map[string]string{file: text}).Locked("polyfill")); !strings.Contains(got, "does not depend on polyfill") {
			t.Errorf("by %s: got %s", file, got)
		}
	}
}
