package lab

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"webmcp-watcher/watcher/record"
)

var sourceFile = regexp.MustCompile(`\.([cm]?[jt]sx?|vue|svelte|astro)$`)

// importsOf gives the first place in an app's source that imports each package. A throw inside a
// library often has none of the app's own code on its stack, and this is then where to look.
func (l *Lab) importsOf(ctx context.Context, app *App, packages record.Packages) map[string]string {
	const largestSource = 256 << 10
	patterns, places := map[string]*regexp.Regexp{}, map[string]string{}
	for _, pkg := range packages {
		patterns[pkg.Name] = regexp.MustCompile(`\b(from|import|require)\s*\(?\s*["']` + regexp.QuoteMeta(pkg.Name) + `["'/]`)
	}
	source := l.sourceTree(app)
	// What cannot be read only leaves a place unnamed.
	_ = source.walk(ctx, func(name string, info fs.FileInfo, link string) error {
		generated := strings.HasPrefix(name, ".") || strings.HasPrefix(name, filepath.Clean(app.Dist)+"/")
		if link != "" || generated || !sourceFile.MatchString(name) || info.Size() > largestSource {
			return nil
		}
		text, _ := os.ReadFile(filepath.Join(source.root, name))
		for pkg, pattern := range patterns {
			if at := pattern.FindIndex(text); at != nil {
				places[pkg] = fmt.Sprintf("%s:%d", name, bytes.Count(text[:at[0]], []byte("\n"))+1)
				delete(patterns, pkg)
			}
		}
		return nil
	})
	return places
}
