package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"webmcp-watcher/battery"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/report"
	"webmcp-watcher/watcher/web"
)

// batteryRequest is the command line of `watcher battery`.
type batteryRequest struct {
	site, format string
	modes        []battery.Mode
	cases        []string
	safe, watch  bool
	base         string
	swap         swap
}

func batteryCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "battery [MODE...]",
		Short: "Run the frozen battery now",
		Long: `Run the frozen battery and print a verdict for each check. It polls, stores and sends nothing.

The modes are none, polyfill, native and mcp. Without any, each mode that the battery has is run.
A mode or case that nothing would run is bad usage.

A failing mode shows the last 20 lines of its console, and its screenshot replaces the previous one
for that site and mode. --watch ends only by Ctrl-C, and never with exit code 0.

The JSON has outcome, the counts, checks, refused, gaps and warnings; commands.md in the manual has more.`,
		Example: `  watcher battery
  watcher battery native --case c3
  watcher battery --watch
  watcher battery --browser beta
  watcher battery --format junit > junit.xml`,
		ValidArgs: []string{string(battery.None), string(battery.Polyfill), string(battery.Native), string(battery.MCP)},
	}
	var r batteryRequest
	site := a.siteFlag(cmd, "run only the site with this `NAME`")
	flags := cmd.Flags()
	flags.StringArrayVar(&r.cases, "case", nil, "run only the case with this `ID`; may be repeated")
	flags.BoolVar(&r.safe, "safe", false, "run only the safe cases, even where the site allows effects")
	flags.BoolVar(&r.watch, "watch", false, "run again whenever the site or the battery changes, even if that is not sealed")
	flags.StringVar(&r.swap.browser, "browser", "", "use another browser, given as `PATH|NAME`; the names are stable, beta, dev, canary and firefox")
	flags.StringVar(&r.swap.polyfill, "polyfill", "", "use another polyfill, whose `SPEC` is name@version, a file, or \"site\"")
	choiceFlag(cmd, &r.swap.env, "env", "run on a candidate that the last cycle found", candidate.ByName()...)
	format := formatFlag(cmd, formatJUnit, formatHTML, formatKit, formatMarkdown)
	flags.StringVar(&r.base, "base", "", "in Markdown, show the freezes made since this git `COMMIT`")
	refreeze := flags.Bool("recongelar", false, "the Node kit's name for freeze; asks for the reason")
	reason := flags.String("reason", "", "with --recongelar, the reason as `TEXT`")
	_, _ = flags.MarkHidden("recongelar"), flags.MarkHidden("reason")
	for _, other := range []string{"case", "safe", "watch", "browser", "polyfill", "env"} {
		cmd.MarkFlagsMutuallyExclusive("recongelar", other)
	}

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r.site, r.format = *site, *format
		switch {
		case *refreeze && len(args) > 0:
			return usagef("--recongelar seals the whole battery, so it takes no mode")
		case *refreeze:
			return a.freeze(cmd.Context(), freezeRequest{site: r.site, format: r.format, ask: true, FreezeOptions: battery.FreezeOptions{Reason: *reason}})
		case *reason != "":
			return usagef("--reason goes with --recongelar")
		}
		for _, arg := range args {
			mode, err := battery.ParseMode(arg)
			if err != nil {
				return usagef("%w", err)
			}
			r.modes = append(r.modes, mode)
		}
		if r.watch {
			return a.watchBattery(cmd.Context(), r)
		}
		return a.battery(cmd.Context(), r)
	}
	return cmd
}

func (a *app) battery(ctx context.Context, r batteryRequest) error {
	c, err := a.loadConfig()
	if err != nil {
		return err
	}
	trials, err := a.planTrials(ctx, c, r)
	if err != nil {
		return err
	}
	var live *report.Text
	switch r.format {
	case formatText:
		live = a.text()
	case formatJUnit, formatHTML, formatMarkdown:
		// These go to a file, and the log of a CI job should still show what failed.
		live = report.NewText(a.stderr, wantsColour(a.stderr))
	default:
		live = report.NewText(io.Discard, false)
	}
	for _, t := range trials {
		a.findFreezes(ctx, t, r.base)
	}
	resume := a.pauseWorkflowCommands()
	l := a.newLab(c)
	runs, err := a.runTrials(ctx, c, l, trials, live)
	l.Rest()
	if err != nil {
		resume()
		return err
	}
	summary := report.Summarize(runs)
	live.Outcome(summary)
	err = errors.Join(live.Err(), a.writeRuns(r.format, runs, summary))
	resume()
	a.tellGitHub(trials, runs)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(runs, func(run report.Run) bool { return run.Refusal != nil && run.Refusal.Invalid }) {
		return &exitError{code: exitUsage}
	}
	return exitFor(summary.Outcome)
}

// planTrials loads each battery, and narrows it as the command line asks. A battery that is
// refused stops its own site and no other.
func (a *app) planTrials(ctx context.Context, c *config.Config, r batteryRequest) ([]*trial, error) {
	sites, err := chooseSites(c, r.site)
	if err != nil {
		return nil, err
	}
	swapped, err := resolveSwap(ctx, c, r.swap)
	if err != nil {
		return nil, err
	}
	if len(r.modes) == 0 {
		r.modes = swapped.modes
	}
	var trials []*trial
	var lacking error
	for _, site := range sites {
		t := &trial{site: site, safe: r.safe}
		t.Site, t.Env = site.Name, swapped.env
		t.Repeat = a.program(a.configFile) + " " + shell.Join(r.words(site)...)
		if err := site.FetchBattery(ctx); err != nil {
			return nil, cmp.Or(c.Lacks[site.Name], err)
		}
		t.Battery, err = battery.Load(near(site.Battery))
		if t.unsealed = r.watch && errors.As(err, new(*battery.SealError)); t.unsealed {
			t.Battery, err = battery.Read(near(site.Battery))
		}
		if err != nil {
			t.Refusal = site.RefusalOf(err, near(site.Battery))
			trials = append(trials, t)
			continue
		}
		t.SharesLogin = site.Target.SharesLogin(t.Battery)
		if t.recipe, err = swapped.recipeFor(ctx, a.newLab(c), site); err != nil {
			lacking = err
			continue
		}
		if t.narrow(r.modes, r.cases); len(t.modes) > 0 {
			if err := c.Lacks[site.Name]; err != nil {
				return nil, err
			}
			trials = append(trials, t)
		}
	}
	if len(trials) == 0 && lacking != nil {
		return nil, lacking
	}
	return trials, r.unmatched(trials)
}

// words repeat the request for one site, without its modes.
func (r batteryRequest) words(site watcher.Site) []string {
	words := []string{"battery", "--site", site.Name}
	for _, flag := range [][2]string{{"--browser", r.swap.browser}, {"--polyfill", r.swap.polyfill}, {"--env", r.swap.env}} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	if r.safe {
		words = append(words, "--safe")
	}
	for _, id := range r.cases {
		words = append(words, "--case", id)
	}
	return words
}

// unmatched refuses a mode or a case that nothing would run, since its absence would look like a pass.
func (r batteryRequest) unmatched(trials []*trial) error {
	var modes []battery.Mode
	var cases []string
	for _, t := range trials {
		if t.Refusal != nil {
			return nil
		}
		modes, cases = append(modes, t.modes...), append(cases, t.cases...)
	}
	for _, id := range r.cases {
		if !slices.Contains(cases, id) {
			return usagef("--case: no case %q runs%s", id, r.inModes())
		}
	}
	for _, mode := range r.modes {
		switch {
		case slices.Contains(modes, mode):
		case len(r.cases) > 0:
			return usagef("--case: none of these cases runs in mode %s", mode)
		default:
			return usagef("the battery has no mode %s: its contract has no %q section", mode, mode.Surface())
		}
	}
	return nil
}

func (r batteryRequest) inModes() string {
	if len(r.modes) == 0 {
		return " in any mode"
	}
	var names []string
	for _, mode := range r.modes {
		names = append(names, string(mode))
	}
	return " in " + strings.Join(names, " or ")
}

// writeRuns writes the formats that wait for the end.
func (a *app) writeRuns(format string, runs []report.Run, summary report.Summary) error {
	switch format {
	case formatJSON:
		return report.JSON(a.stdout, summary)
	case formatJUnit:
		return report.JUnit(a.stdout, runs)
	case formatMarkdown:
		return report.Markdown(a.stdout, runs)
	case formatKit:
		return report.Kit(a.stdout, runs)
	case formatHTML:
		cycle := record.Cycle{Outcome: summary.Outcome}
		for _, run := range runs {
			if run.Refusal == nil {
				cycle.Runs = append(cycle.Runs, run.Run)
			}
		}
		for _, r := range summary.Refused {
			cycle.Notices = append(cycle.Notices, record.Notice{Kind: record.SealRefused, Site: r.Site, Text: r.Text})
		}
		for _, line := range summary.WarningLines() {
			cycle.Notices = append(cycle.Notices, record.Notice{Kind: record.Warned, Text: line})
		}
		for _, gap := range summary.Gaps {
			cycle.Notices = append(cycle.Notices, record.Notice{Kind: record.Remark, Site: gap.Site, Text: gap.Text})
		}
		return web.WriteCycle(a.stdout, cycle)
	}
	return nil
}
