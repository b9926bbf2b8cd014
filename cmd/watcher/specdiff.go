package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/yamlfile"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/spec"
	"webmcp-watcher/watcher/report"
)

func specDiffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "spec-diff OLD NEW",
		Short: "Say what changed between two revisions of the spec",
		Long: `Say what changed between two revisions of the spec, as a page's author would read it.

Each side is a Bikeshed or Web IDL file, or else a commit, tag or branch of the spec's repo.
It exits 0 whatever it finds. It needs no config. An argument that starts with ., / or ~, or ends in
an extension, is always a file.

The JSON has kind and changes, and unless they are empty, sections (those whose normative text
changed), text_diff (of IDL that could not be parsed) and notes. Breaking changes come first. Each has
op (added, removed, changed or moved), name and breaking, and may have to, detail, of, owner, members
and via.`,
		Example: `  watcher spec-diff old.bs index.bs
  watcher spec-diff 986f461 main --format json`,
		Args: cobra.ExactArgs(2),
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var texts [2][]byte
		for i, side := range args {
			var err error
			if texts[i], err = a.readSpec(cmd.Context(), side); err != nil {
				return err
			}
		}
		diff, err := spec.Compare(texts[0], texts[1])
		switch {
		case err != nil:
			return usagef("%w", err)
		case *format == formatJSON:
			return report.JSON(a.stdout, diff)
		}
		return diff.WriteText(a.stdout)
	}
	return cmd
}

// A mistyped file name should not be sent to GitHub as a revision.
var fileName = regexp.MustCompile(`^[./~]|\.[A-Za-z]{2,}$`)

func (a *app) readSpec(ctx context.Context, side string) ([]byte, error) {
	file, err := os.Open(side)
	if errors.Is(err, fs.ErrNotExist) && side != "" && !fileName.MatchString(side) {
		return a.readRevision(ctx, side)
	}
	if err != nil {
		return nil, usagef("%w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, spec.MaxSize+1))
	if err != nil {
		return nil, usagef("%w", err)
	}
	return yamlfile.Text(side, text)
}

func (a *app) readRevision(ctx context.Context, revision string) ([]byte, error) {
	repo, err := a.specRepo()
	if err != nil {
		return nil, err
	}
	text, err := repo.FileAt(ctx, revision)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usagef("there is no file %q, and %w", revision, err)
	}
	return text, err
}

// specRepo is the config's, or the default one where there is no config.
func (a *app) specRepo() (*sources.SpecRepo, error) {
	c := new(config.Config)
	_, err := a.configName()
	if err == nil {
		c, err = a.loadConfig()
	} else {
		c.GitHub, err = sources.NewGitHub(sources.GitHubOptions{})
	}
	if err != nil {
		return nil, err
	}
	return sources.NewSpec(c.GitHub, c.Spec)
}
