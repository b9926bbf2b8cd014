package main

import (
	"context"
	"maps"
	"time"

	"github.com/spf13/cobra"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/watcher/report"
	"webmcp-watcher/watcher/store"
)

func statusCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what is known now",
		Long:  "Show the sources' last readings, the verdicts held, open incidents, and any message that is waiting. It runs nothing.",
		Example: `  watcher status
  watcher status --format json | jq .outcome`,
		Args: cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.RunE = a.withStore(func(ctx context.Context, c *config.Config, db *store.Store, _ []string) error {
		status, err := readStatus(ctx, db, siteNames(c.Watcher.Sites))
		if err != nil {
			return err
		}
		if c.Overdue(status.CycledAt, time.Now()) {
			status.MarkOverdue()
		}
		return a.write(*format, status, func(out *report.Text) {
			if status.CycledAt.IsZero() && len(status.Sources) == 0 {
				out.Printf(noCycleYet)
				return
			}
			out.Status(status)
		})
	})
	return cmd
}

const noCycleYet = "No cycle has run yet. Try: watcher check-now"

func readStatus(ctx context.Context, db *store.Store, sites []string) (report.Status, error) {
	state, err := db.State(ctx)
	if err != nil {
		return report.Status{}, err
	}
	waiting, err := db.Waiting(ctx)
	if err != nil {
		return report.Status{}, err
	}
	status := report.NewStatus(state.WithSites(sites), waiting, false)
	status.Snoozed, err = db.Snoozes(ctx)
	maps.DeleteFunc(status.Snoozed, func(_ string, until time.Time) bool { return until.Before(time.Now()) })
	return status, err
}
