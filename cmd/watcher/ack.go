package main

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/watcher/report"
	"webmcp-watcher/watcher/store"
)

func ackCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ack",
		Short: "Snooze the daily reminder of a failure",
		Long: `Snooze the daily reminder of a failure that you know about. A new failure and a recovery are still told.

The JSON has sites and until.`,
		Example: `  watcher ack
  watcher ack --site workshops --for 3d`,
		Args: cobra.NoArgs,
	}
	site := a.siteFlag(cmd, "the `NAME` of the site (default: each that has an open incident)")
	length := cmd.Flags().String("for", "7d", "for this much `TIME`, such as 12h or 3d; 0 ends a snooze")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		span, err := config.ParseSpan(*length)
		if err != nil && *length != "0" {
			return usagef("--for: %w", err)
		}
		until := time.Now().Add(span).UTC().Truncate(time.Second)
		sites, err := a.snooze(cmd.Context(), *site, until)
		if err != nil {
			return err
		}
		result := struct {
			Sites []string  `json:"sites"`
			Until time.Time `json:"until"`
		}{sites, until}
		return a.write(*format, result, func(out *report.Text) {
			if len(sites) == 0 {
				out.Printf("No site is failing, so there is no reminder to snooze.")
			}
			for _, site := range sites {
				if span == 0 {
					out.Printf("%s: reminders are on again.", site)
				} else {
					out.Printf("%s: reminders are snoozed until %s.", site, report.Moment(until))
				}
			}
		})
	}
	return cmd
}

// snooze returns the sites that it snoozed: the one named, or else each that has an open incident.
func (a *app) snooze(ctx context.Context, name string, until time.Time) ([]string, error) {
	c, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	sites, err := chooseSites(c, name)
	if err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, c.StateDir)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	state, err := db.State(ctx)
	if err != nil {
		return nil, err
	}
	failing := map[string]bool{}
	for _, site := range state.Sites {
		failing[site.Name] = len(site.Incidents) > 0 || slices.ContainsFunc(site.Environments, site.FailsIn)
	}
	snoozed := []string{}
	for _, site := range sites {
		if name == "" && !failing[site.Name] {
			continue
		}
		if err := db.Snooze(ctx, site.Name, until); err != nil {
			return nil, err
		}
		snoozed = append(snoozed, site.Name)
	}
	return snoozed, nil
}
