package main

import (
	"context"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/watcher/report"
	"webmcp-watcher/watcher/store"
	"webmcp-watcher/watcher/web"
)

func showCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [RUN]",
		Short: "Show one past cycle whole",
		Long: `Show a cycle's changes, flips, guidance and every check. RUN is its number in history; without one, the latest.

The JSON is the cycle, with its runs.`,
		Example: `  watcher show 42
  watcher show --format html > report.html`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := formatFlag(cmd, formatHTML)
	cmd.RunE = a.withStore(func(ctx context.Context, _ *config.Config, db *store.Store, args []string) error {
		id, err := chooseCycle(ctx, db, args)
		if err != nil {
			return err
		}
		cycle, err := db.Cycle(ctx, id)
		switch {
		case errors.Is(err, store.ErrNotFound):
			return usagef("run %d is not in history\nTry: watcher history", id)
		case err != nil:
			return err
		case *format == formatHTML:
			return web.WriteCycle(a.stdout, cycle)
		}
		return a.write(*format, cycle, func(out *report.Text) { out.Cycle(cycle) })
	})
	return cmd
}

func chooseCycle(ctx context.Context, db *store.Store, args []string) (int64, error) {
	if len(args) > 0 {
		id, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil {
			return 0, usagef("%q is not the number of a run\nTry: watcher history", args[0])
		}
		return id, nil
	}
	latest, err := db.History(ctx, store.Page{Limit: 1})
	if err != nil {
		return 0, err
	}
	if len(latest) == 0 {
		return 0, usagef("no cycle has run yet\nTry: watcher check-now")
	}
	return latest[0].ID, nil
}
