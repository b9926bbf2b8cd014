package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"webmcp-watcher/battery/draft"
	"webmcp-watcher/internal/nodeapp"
	"webmcp-watcher/watcher/lab"
)

// writeUpgrade has deps-latest test the WebMCP packages of the app that the site is built from.
func (s newSite) writeUpgrade(w *configWriter) {
	dir, project, found := s.findApp()
	if !found {
		return
	}
	lines := []string{
		"upgrade:",
		"  dir: " + draft.Quote(s.path(dir)),
		"  npm: " + quotedList(project.WebMCPPackages()),
		"  command: " + quotedList(nodeapp.InstallCommand(os.DirFS(dir))),
	}
	build := project.BuildCommand()
	if build != nil {
		lines = append(lines, "  build: "+quotedList(build))
	}
	dist, sure := s.distIn(dir)
	if dist != "" {
		lines = append(lines, "  dist: "+draft.Quote(dist))
	}
	_, unlocked := project.Locked(project.WebMCPPackages()...)
	indent := "    # "
	switch {
	case s.signsIn || s.storageState != "" || len(s.headers)+len(s.cookies)+len(s.secrets) > 0:
		w.line("    # This tests each new release of these packages, and so puts newly published code into the signed-in session:")
	case slices.ContainsFunc(project.WebMCPPackages(), nodeapp.IsPolyfill) && !strings.EqualFold(s.polyfill, lab.OwnPolyfill):
		w.line("    # This tests each new release of these packages. One is a polyfill, so it needs polyfill: site:")
	case !sure, unlocked != nil, build == nil && s.serve == "":
		w.line("    # This tests each new release of these packages. It needs a lockfile, and the build that writes dist:")
	default:
		indent = "    "
	}
	for _, line := range lines {
		w.line("%s%s", indent, line)
	}
}

// findApp looks for a package.json with WebMCP packages above the site's folder, or for a URL in this one.
func (s newSite) findApp() (dir string, project nodeapp.Project, found bool) {
	if s.target == "" {
		return "", project, false
	}
	dirs := []string{"."}
	if !s.isURL() {
		dirs = []string{s.target, filepath.Join(s.target, ".."), filepath.Join(s.target, "..", "..")}
	}
	for _, dir := range dirs {
		if project, err := nodeapp.Open(os.DirFS(dir)); err == nil {
			return dir, project, len(project.WebMCPPackages()) > 0
		}
	}
	return "", project, false
}

// distIn is empty for a site that has a command to serve it, and a guess for one that is somewhere else.
func (s newSite) distIn(app string) (dist string, sure bool) {
	if s.serve != "" {
		return "", true
	}
	if !s.isURL() {
		from, _ := filepath.Abs(app)
		to, _ := filepath.Abs(s.target)
		dist, err := filepath.Rel(from, to)
		return dist, err == nil
	}
	usual := []string{"dist", "build", "out"}
	built := slices.IndexFunc(usual, func(name string) bool {
		_, err := os.Stat(filepath.Join(app, name, "index.html"))
		return err == nil
	})
	return usual[max(0, built)], built >= 0
}

func quotedList(words []string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, draft.Quote(word))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
