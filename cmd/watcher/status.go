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
		Long: `Show the sources' last readings, the verdicts held, open incidents, and any message that is waiting. It runs nothing.

The JSON has the keys of battery's, and these:
  cycled_at     when a cycle last ended
  tested_at     when a battery last ran
  environments  for each site and env: the counts, outcome or else untested, on (what it ran on), ships_on
  sources       source, name, version, read_at, error
  guidance      site, env, action (fix, refreeze, review or none), text, command, pull_request
  waiting       undelivered messages: id, created, headline, error
  incidents     those open, most urgent first: site, env, kind, since, summary, cause, action, run
  awaited       a sentence for each site whose run is still to come; outcome is then not pass
  overdue       true if cycles have stopped; outcome is then not pass
  snoozed       when each site's snooze ends`,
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
