package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"webmcp-watcher/battery"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/example"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/report"
	"webmcp-watcher/watcher/store"
)

//go:embed demo.yaml
var demoConfig []byte

func demoCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the built-in example break, and see the alert",
		Long: `Run a real cycle on the built-in example, deploy a version of it that uses the API's old name,
run another, and print the alert. It exits 0 if the regression was caught, sends nothing, and
leaves your config and state alone.

With --config, it takes the sources, the browser and the first site's polyfill from that file.
It reads the real upstreams but passes without them, and exits 3 if the modes that show the
regression could not run.

The JSON has caught, and the two cycles.`,
		Example: "  watcher demo",
		Args:    cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// First, since root may become another user here, who must own the folder.
		var given *config.Config
		if a.configFile != "" {
			var err error
			if given, err = a.loadConfig(); err != nil {
				return err
			}
		}
		dir, err := os.MkdirTemp("", "watcher-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		c, err := setUpDemo(dir, given)
		if err != nil {
			return err
		}
		// The story tells of a source that cannot be read, so the log need not.
		a.logLevel = slog.LevelError
		if *format == formatJSON {
			return a.demo(cmd.Context(), c, a.stderr, a.stdout)
		}
		return a.demo(cmd.Context(), c, a.stdout, io.Discard)
	}
	return cmd
}

// demo tells its story to one writer, and gives its result as JSON to the other.
func (a *app) demo(ctx context.Context, c *config.Config, story, result io.Writer) error {
	db, err := store.Open(ctx, c.StateDir)
	if err != nil {
		return err
	}
	defer db.Close()
	w, err := a.newWatcher(c, db, io.Discard)
	if err != nil {
		return err
	}
	w.Command = "watcher"
	out := report.NewText(story, wantsColour(story))

	out.Heading("1. A first cycle reads the sources, and runs the example's battery in four modes")
	before, err := w.Cycle(ctx, watcher.Request{})
	if err != nil {
		return err
	}
	out.Blank()
	out.Readings(report.NewStatus(before.State, nil, false))
	out.Blank()
	out.Modes(before.State.Checks())
	out.Blank()

	out.Heading("2. The site is deployed with the API's old name, navigator.modelContext")
	out.Blank()
	out.Printf("  The page still loads, throws nothing and books seats by its form. Agents find no tools.")
	out.Blank()
	if err := deploy(filepath.Join(filepath.Dir(c.File), "site"), example.WithOldName(example.Site())); err != nil {
		return err
	}

	out.Heading("3. The next cycle sees the deploy, and this is what Slack would get")
	out.Blank()
	// A source that did not answer would only be waited for again.
	w.Upstream = slices.DeleteFunc(w.Upstream, func(s sources.Source) bool {
		return slices.ContainsFunc(before.State.Sources, func(read record.Source) bool { return read.ID == s.ID() && read.Error != "" })
	})
	w.Senders[""] = notify.NewPrinter(story)
	after, err := w.Cycle(ctx, watcher.Request{})
	if err != nil {
		return err
	}

	caught := len(after.Messages) > 0 && slices.ContainsFunc(after.Cycle.Flips, func(f record.Flip) bool { return f.Kind == record.Broke })
	if caught {
		out.Heading("The regression was caught. To watch a site of your own: watcher init URL")
	}
	err = report.JSON(result, struct {
		Caught bool           `json:"caught"`
		Cycles []record.Cycle `json:"cycles"`
	}{caught, []record.Cycle{before.Cycle, after.Cycle}})
	switch err = errors.Join(err, out.Err()); {
	case err != nil || caught:
		return err
	case before.State.Sites[0].Outcome(false) == battery.Inconclusive:
		return errors.New("the regression was not caught, because the modes that show it could not run")
	}
	return &exitError{code: exitFailed, err: errors.New("the regression was not caught")}
}

// setUpDemo writes the example into dir, and returns a config that keeps all its state there.
func setUpDemo(dir string, given *config.Config) (*config.Config, error) {
	if err := errors.Join(deploy(filepath.Join(dir, "site"), example.Site()), deploy(filepath.Join(dir, "battery"), example.Battery())); err != nil {
		return nil, err
	}
	c, err := config.Parse(filepath.Join(dir, config.LocalFile), demoConfig, os.LookupEnv)
	if err != nil {
		return nil, err
	}
	if given != nil {
		// A cycle prunes the lab's folders, so those stay the demo's own.
		given.Lab.Dir, given.Lab.Builds.Dir = c.Lab.Dir, c.Lab.Builds.Dir
		c.Lab, c.Watcher.Upstream = given.Lab, given.Watcher.Upstream
		c.Watcher.Sites[0].Polyfill = cmp.Or(given.Watcher.Sites[0].Polyfill, config.DefaultPolyfill)
	}
	// No channel's build is downloaded, but Stable may have to be, and is worth keeping.
	c.Watcher.Channels = nil
	if cache, err := os.UserCacheDir(); err == nil {
		c.Lab.Builds.Dir = filepath.Join(cache, "webmcp-watcher", "demo")
	}
	return c, nil
}

func deploy(dir string, files fs.FS) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}
