package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/report"
)

type freezeRequest struct {
	battery.FreezeOptions
	site, format string
	capture      bool
	// ask reads the reason from stdin, if none was given.
	ask bool
}

func freezeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "freeze --reason TEXT",
		Short: "Validate the battery, seal it and log why",
		Long: `Validate the battery, seal it and log the reason. Until then, a battery that was edited is refused.

Freeze when what you expect has changed. Freezing to make a failure go away hides the failure.

The JSON has unchanged, changes, differences, files, seal, dry_run, commit and warnings.`,
		Example: `  watcher freeze --reason "Add a case for a full workshop"
  watcher freeze --capture --dry-run
  watcher freeze --capture --drop old_tool --reason "Retire old_tool"`,
		Args: cobra.NoArgs,
	}
	var r freezeRequest
	flags := cmd.Flags()
	flags.StringVar(&r.Reason, "reason", "", "why, as `TEXT` for the log and the commit")
	flags.BoolVar(&r.capture, "capture", false, "first rewrite the contract from the live site, keeping its patterns")
	flags.StringArrayVar(&r.Drop, "drop", nil, "allow the loss of the case, tool or mode with this `NAME`; may be repeated")
	flags.Var((*date)(&r.Spec), "spec", "set the contract's spec `DATE`, such as 2026-10-16")
	flags.BoolVar(&r.DryRun, "dry-run", false, "show what would change, and write nothing")
	site := a.siteFlag(cmd, "the `NAME` of the site, where the config has several")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		r.site, r.format = *site, *format
		if r.DryRun && r.Reason == "" {
			r.Reason = "dry run"
		}
		return a.freeze(cmd.Context(), r)
	}
	return cmd
}

func (a *app) freeze(ctx context.Context, r freezeRequest) error {
	c, err := a.loadConfig()
	if err != nil {
		return err
	}
	sites, err := chooseSites(c, r.site)
	if err != nil {
		return err
	}
	// One reason must not seal an edit to another site's battery that nobody has looked at.
	if slices.ContainsFunc(sites[1:], func(other watcher.Site) bool { return r.capture || other.Battery != sites[0].Battery }) {
		return usagef("name one of the sites with --site: %s", strings.Join(siteNames(sites), ", "))
	}
	if repo := sites[0].Repo; repo != nil {
		return usagef("the battery of %s comes from %s: freeze it in a clone, with a config whose battery is the folder %s, and push", sites[0].Name, repo.Git.URL, repo.Path)
	}
	if r.ask && r.Reason == "" {
		if r.Reason, err = a.ask(ctx, "Reason for the new seal: "); err != nil {
			return err
		}
	}
	if strings.TrimSpace(r.Reason) == "" {
		return battery.ErrNoReason
	}
	if r.capture {
		if r.Captured, err = a.capture(ctx, c, sites[0]); err != nil {
			return err
		}
	}
	dir := near(sites[0].Battery)
	frozen, err := battery.Freeze(dir, r.FreezeOptions)
	if r.ask && errors.As(err, new(*battery.DropError)) {
		return fmt.Errorf("%w to `watcher freeze`", err)
	}
	if err != nil {
		return err
	}
	return a.writeFrozen(r, sites[0].Name, dir, frozen)
}

func (a *app) capture(ctx context.Context, c *config.Config, site watcher.Site) (*battery.Offer, error) {
	b, err := battery.ReadForCapture(near(site.Battery))
	if err := cmp.Or(err, c.Lacks[site.Name]); err != nil {
		return nil, err
	}
	l := a.newLab(c)
	defer l.Rest()
	unlock, err := a.lockSite(ctx, l, site.Name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	bench := l.Build(ctx, site.Site, lab.Recipe{}, b.Modes())
	defer bench.Close()
	offer, err := l.Runner().Inspect(ctx, runner.Job{Site: site.Target, Battery: b, Environment: bench.Environment})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, fmt.Errorf("capture %s: %w", site.Name, err)
	}
	for _, fault := range offer.Faults {
		a.complain(fmt.Errorf("no freeze can take this in, so the battery will go on failing: %s", fault.Text))
	}
	return &offer, nil
}

func (a *app) writeFrozen(r freezeRequest, site, dir string, frozen *battery.Frozen) error {
	warnings := frozen.Battery.Contract.AgentWarnings()
	if r.Captured != nil {
		warnings = slices.Concat(r.Captured.Warnings, warnings)
	}
	var commit string
	if !frozen.Unchanged && !r.DryRun {
		files := shell.Join(frozen.Files...)
		commit = fmt.Sprintf("git add -- %s && git commit -m %s -- %s", files, shell.Join("Freeze the battery: "+frozen.Battery.LastFreeze.Reason), files)
	}
	if r.format == formatJSON {
		frozen.Changes, frozen.Files = append([]string{}, frozen.Changes...), append([]string{}, frozen.Files...)
		return report.JSON(a.stdout, struct {
			*battery.Frozen
			DryRun   bool             `json:"dry_run"`
			Seal     string           `json:"seal"`
			Commit   string           `json:"commit,omitempty"`
			Warnings []report.Warning `json:"warnings"`
		}{frozen, r.DryRun, frozen.Battery.Seal, commit, report.WarningsOf(site, record.Installed, warnings)})
	}
	out := a.text()
	out.Frozen(dir, frozen, r.DryRun)
	out.Warnings(warnings)
	if commit != "" {
		out.Blank()
		out.Printf("Commit it:")
		out.Printf("  %s", commit)
	}
	return out.Err()
}

// ask reads one line. The read cannot be interrupted, so a signal leaves it behind.
func (a *app) ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(a.stderr, question)
	answer := make(chan string, 1)
	go func() {
		lines := bufio.NewScanner(a.stdin)
		lines.Scan()
		answer <- lines.Text()
	}()
	select {
	case line := <-answer:
		if !isTerminal(a.stdin) {
			fmt.Fprintln(a.stderr)
		}
		return line, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
