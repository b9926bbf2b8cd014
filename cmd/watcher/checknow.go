package main

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/report"
	"webmcp-watcher/watcher/store"
)

func checkNowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check-now",
		Short: "Run one cycle: poll, test, and send the message",
		Long: `Run one cycle, as the daemon does: poll the sources, run the battery where a run is owed, and
deliver what there is to say. The exit code is that of the verdicts held, new or not.

With --format json, any message is printed to standard error. The JSON has the keys of status's, and these:
  ran         whether a battery ran
  run         the cycle's number in history
  headline    the cycle in one line
  changes     source, name, from, to
  unreadable  source, name, error
  flips       site, env, mode, id, kind, from, to, cause
  notices     other news: kind, site, text`,
		Example: `  watcher check-now
  watcher check-now --force --dry-run`,
		Args: cobra.NoArgs,
	}
	var request watcher.Request
	cmd.Flags().BoolVar(&request.Force, "force", false, "run every battery, owed or not")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "store and send nothing; print the message instead")
	strict := cmd.Flags().Bool("strict", false, "fail on any candidate, not only on installed, firefox and chrome-stable")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.checkNow(cmd.Context(), request, *strict, *format)
	}
	return cmd
}

func (a *app) checkNow(ctx context.Context, request watcher.Request, strict bool, format string) error {
	c, err := a.loadConfig()
	if err != nil {
		return err
	}
	if isTerminal(a.stderr) {
		a.logLevel = slog.LevelInfo
	}
	open := store.Open
	if request.DryRun {
		open = store.OpenExisting
	}
	db, err := open(ctx, c.StateDir)
	if err != nil {
		return err
	}
	defer db.Close()

	printed := a.stdout
	if format == formatJSON {
		printed = a.stderr
	}
	w, err := a.newWatcher(c, db, printed)
	if err != nil {
		return err
	}
	result, err := w.Cycle(ctx, request)
	if err != nil {
		return err
	}
	if request.DryRun || format == formatText {
		if err := showMessages(ctx, printed, w, result.Messages, request.DryRun); err != nil {
			return err
		}
	}

	status := report.NewStatus(result.State, result.Waiting, strict)
	if err := a.writeCheck(format, status, result.Cycle); err != nil {
		return err
	}
	if result.State.Invalid() {
		for _, refusal := range status.Refused {
			a.complain(errors.New(refusal.Text))
		}
		return &exitError{code: exitUsage}
	}
	return exitFor(status.Outcome)
}

// showMessages prints the messages that delivery has not printed already.
func showMessages(ctx context.Context, out io.Writer, w *watcher.Watcher, messages []store.Outgoing, dryRun bool) error {
	for _, m := range messages {
		if _, printed := w.Senders[m.Channel].(*notify.Printer); printed && !dryRun {
			continue
		}
		if _, err := notify.NewPrinter(out).Send(ctx, m.Message, notify.Progress{}); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) writeCheck(format string, status report.Status, cycle record.Cycle) error {
	if format == formatJSON {
		status.Guidance = cycle.Guidance
		return report.JSON(a.stdout, struct {
			report.Status
			Run        int64               `json:"run,omitempty"`
			Ran        bool                `json:"ran"`
			Headline   string              `json:"headline"`
			Changes    []sources.Change    `json:"changes"`
			Unreadable []record.Unreadable `json:"unreadable"`
			Flips      []record.Flip       `json:"flips"`
			Notices    []record.Notice     `json:"notices"`
		}{status, cycle.ID, len(cycle.Runs) > 0, cycle.Headline, cycle.Changes, cycle.Unreadable, cycle.Flips, cycle.Notices})
	}
	out := a.text()
	out.Checked(cycle)
	out.Standing(status)
	return out.Err()
}
