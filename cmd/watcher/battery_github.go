package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/child"
	"webmcp-watcher/watcher/report"
)

func onGitHubActions() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// pauseWorkflowCommands keeps GitHub's runner from obeying what a site wrote: it finds "##[" anywhere in a line of the log.
func (a *app) pauseWorkflowCommands() (resume func()) {
	if !onGitHubActions() {
		return func() {}
	}
	token := rand.Text()
	fmt.Fprintf(a.stderr, "::stop-commands::%s\n", token)
	return func() { fmt.Fprintf(a.stderr, "::%s::\n", token) }
}

// tellGitHub annotates the failures and adds to the step's summary. Trouble with either changes no verdict.
func (a *app) tellGitHub(trials []*trial, runs []report.Run) {
	var err error
	if onGitHubActions() {
		workspace := os.DirFS(filepath.Clean(os.Getenv("GITHUB_WORKSPACE")))
		for i, run := range runs {
			served := trials[i].site.Target.Files
			err = errors.Join(err, report.Annotate(a.stderr, run, func(place battery.Place) string { return locate(workspace, served, place) }))
		}
	}
	if name := os.Getenv("GITHUB_STEP_SUMMARY"); name != "" {
		err = errors.Join(err, appendSummary(name, runs))
	}
	if err != nil {
		a.log.Warn("cannot report to GitHub", "error", err)
	}
}

func appendSummary(name string, runs []report.Run) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	// The blank line ends whatever block the step wrote before.
	_, err = file.WriteString("\n")
	return errors.Join(err, report.Markdown(file, runs), file.Close())
}

// locate finds a place's file in the repository, where the app may lie in any folder. With no source map,
// a line is only right in a file that is served as it is. It returns "" if no file fits, or several do.
func locate(workspace, served fs.FS, place battery.Place) string {
	name := strings.TrimPrefix(path.Clean("/"+place.File), "/")
	fitting := filesEndingIn(workspace, name)
	switch {
	case !place.Mapped && served == nil:
		return ""
	case !place.Mapped:
		script, err := fs.ReadFile(served, name)
		fitting = slices.DeleteFunc(fitting, func(file string) bool {
			source, _ := fs.ReadFile(workspace, file)
			return err != nil || !bytes.Equal(source, script)
		})
	case slices.Contains(fitting, name):
		return name
	}
	if len(fitting) != 1 {
		return ""
	}
	return fitting[0]
}

func filesEndingIn(workspace fs.FS, name string) (files []string) {
	// What cannot be read is passed over.
	_ = fs.WalkDir(workspace, ".", func(file string, entry fs.DirEntry, _ error) error {
		if base := path.Base(file); entry != nil && entry.IsDir() && (base == "node_modules" || base == ".git") {
			return fs.SkipDir
		}
		if strings.HasSuffix("/"+file, "/"+name) {
			files = append(files, file)
		}
		return nil
	})
	return files
}

// findFreezes notes the freezes made since a commit, or with none the last freeze.
func (a *app) findFreezes(ctx context.Context, t *trial, base string) {
	if t.Battery == nil {
		return
	}
	var seal string
	if base != "" {
		var err error
		if seal, err = sealAt(ctx, t.Battery.Dir, base); err != nil {
			a.log.Warn("cannot read the battery's log at --base, so only the last freeze is shown", "site", t.Site, "error", err)
		}
	}
	t.Freezes, t.ComparedWithBase = t.Battery.History().FreezesSince(seal), seal != ""
}

// sealAt returns the seal that a commit's freeze log ends with.
func sealAt(ctx context.Context, dir, commit string) (string, error) {
	var text, said bytes.Buffer
	git := child.Command(ctx, []string{"git", "-C", dir, "cat-file", "blob", "--end-of-options", commit + ":./freezes.json"}, nil)
	git.Stdout, git.Stderr = &text, &said
	if err := child.Run(git); err != nil {
		return "", fmt.Errorf("git: %w: %s", err, bytes.TrimSpace(said.Bytes()))
	}
	var log struct {
		Freezes []battery.LogEntry `json:"freezes"`
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text.Bytes(), []byte("\ufeff")), &log); err != nil || len(log.Freezes) == 0 {
		return "", err
	}
	return log.Freezes[len(log.Freezes)-1].Seal, nil
}
