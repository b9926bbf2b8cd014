package main

import (
	"context"

	"github.com/spf13/cobra"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/report"
	"webmcp-watcher/watcher/store"
)

func historyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List past cycles, newest first",
		Long: `List past cycles, newest first. A cycle in which nothing changed and nothing ran is not kept.

The JSON has cycles, without their runs.`,
		Example: `  watcher history
  watcher history --limit 100 --before 250`,
		Args: cobra.NoArgs,
	}
	var page store.Page
	cmd.Flags().IntVar(&page.Limit, "limit", 20, "list at most `N` cycles")
	cmd.Flags().Int64Var(&page.Before, "before", 0, "start below this `RUN`")
	format := formatFlag(cmd)
	cmd.RunE = a.withStore(func(ctx context.Context, _ *config.Config, db *store.Store, _ []string) error {
		if page.Limit < 1 || page.Before < 0 {
			return usagef("--limit and --before take a number above zero")
		}
		cycles, err := db.History(ctx, page)
		if err != nil {
			return err
		}
		history := struct {
			Cycles []record.Cycle `json:"cycles"`
		}{append([]record.Cycle{}, cycles...)}
		return a.write(*format, history, func(out *report.Text) {
			if len(cycles) == 0 && page.Before == 0 {
				out.Printf(noCycleYet)
				return
			}
			out.History(cycles)
		})
	})
	return cmd
}
