package main

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/notify"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/store"
)

// newLab starts nothing. Call Rest on it to end the browsers that its runs start.
func (a *app) newLab(c *config.Config) *lab.Lab {
	options := c.Lab
	options.Log = a.log
	if isTerminal(a.stderr) {
		options.Builds.Progress = a.stderr
	}
	return lab.New(options)
}

// newWatcher joins a config to an open store. It starts nothing, so a reload may call it again.
// Messages for which the config has no receiver are printed to printed.
func (a *app) newWatcher(c *config.Config, db *store.Store, printed io.Writer) (*watcher.Watcher, error) {
	if c.CannotTest != nil {
		return nil, c.CannotTest
	}
	options := c.Watcher
	options.Lab, options.Store, options.Log = a.newLab(c), db, a.log
	options.Sites = slices.Clone(options.Sites)
	for i, site := range options.Sites {
		options.Sites[i].Config = c.Digest(site.Name, db.DigestKey())
	}
	options.Command = a.program(c.File)
	options.Senders = map[string]notify.Sender{}
	for channel, receiver := range c.Receivers {
		switch {
		case receiver.Err != nil:
			options.Senders[channel] = lockedOut{receiver.Err}
		case receiver.Sender != nil:
			options.Senders[channel] = receiver.Sender
		default:
			options.Senders[channel] = notify.NewPrinter(printed)
		}
	}
	return watcher.New(options), nil
}

// withStore makes a command of a function that only reads the state.
func (a *app) withStore(read func(ctx context.Context, c *config.Config, db *store.Store, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.loadConfig()
		if err != nil {
			return err
		}
		db, err := store.OpenExisting(cmd.Context(), c.StateDir)
		if err != nil {
			return err
		}
		defer db.Close()
		return read(cmd.Context(), c, db, args)
	}
}

// program starts a command that is offered for pasting. It names the config only if the user had to.
func (a *app) program(configFile string) string {
	if a.configFile == "" || configFile == config.SystemFile {
		return "watcher"
	}
	return shell.Join("watcher", "--config", configFile)
}

// lockedOut stands for a receiver whose secret cannot be read, so that its messages stay queued for the daemon.
type lockedOut struct{ err error }

func (s lockedOut) Send(_ context.Context, _ notify.Message, progress notify.Progress) (notify.Progress, error) {
	return progress, &notify.Failure{Operator: true, Err: s.err}
}
