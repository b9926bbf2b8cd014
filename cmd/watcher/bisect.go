package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"webmcp-watcher/battery"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/report"
)

// bisectRequest is the command line of `watcher bisect`.
type bisectRequest struct {
	name, good, bad string
	site, format    string
	browser         string
	cases           []string
	safe            bool
}

// bisectResult is what it prints.
type bisectResult struct {
	Site     string `json:"site"`
	Name     string `json:"name"`
	LastGood string `json:"last_good"`
	FirstBad string `json:"first_bad"`
	// Untested lie between those two, and any of them may be the first bad one.
	Untested []string `json:"untested"`
	// With names the packages that moved in step.
	With     []string          `json:"with,omitempty"`
	Failures []battery.Verdict `json:"failures"`
	URL      string            `json:"url,omitempty"`
	// Safe says that the cases with effects were left out although the site allows them.
	Safe  bool      `json:"safe,omitempty"`
	Runs  int       `json:"runs"`
	Tried []attempt `json:"tried"`
}

func bisectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bisect NAME --good VERSION --bad VERSION",
		Short: "Find the first release on which the battery fails",
		Long: `Runs the battery on releases between two, halving the range each time. It stores and sends nothing.

NAME is chrome, the site's polyfill, a package in its upgrade.npm, or the SDK of its mcp.upgrade.
Where a run would place real orders, only the safe cases run.

It exits 0 with a result, and 3 if an end is not as given or the failure does not repeat. The JSON has
site, name, last_good, first_bad, untested, with, failures, url, safe, the number of runs, and each
of them in tried.`,
		Example: `  watcher bisect @mcp-b/react-webmcp --good 2.3.1 --bad 5.1.0
  watcher bisect chrome --good 150 --bad 156`,
		Args: cobra.ExactArgs(1),
	}
	var r bisectRequest
	site, format, flags := a.siteFlag(cmd, "the site's `NAME`, if the config has several"), formatFlag(cmd), cmd.Flags()
	flags.StringVar(&r.good, "good", "", "a `VERSION` on which the battery passes")
	flags.StringVar(&r.bad, "bad", "", "a `VERSION` on which it fails")
	flags.StringVar(&r.browser, "browser", "", "use another browser, given as `PATH|NAME`, such as firefox")
	flags.StringArrayVar(&r.cases, "case", nil, "run only the case with this `ID`; may be repeated")
	flags.BoolVar(&r.safe, "safe", false, "run only the safe cases, even where the site allows effects")
	_, _ = cmd.MarkFlagRequired("good"), cmd.MarkFlagRequired("bad")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r.name, r.site, r.format = args[0], *site, *format
		c, err := a.loadConfig()
		if err != nil {
			return err
		}
		result, err := a.bisect(cmd.Context(), c, r)
		if err != nil {
			return err
		}
		return a.write(r.format, result, result.write)
	}
	return cmd
}

func (a *app) bisect(ctx context.Context, c *config.Config, r bisectRequest) (*bisectResult, error) {
	t, err := bisectTrial(ctx, c, r)
	if err != nil {
		return nil, err
	}
	if r.browser != "" && strings.EqualFold(r.name, record.ChromeName) {
		return nil, usagef("--browser: the browser is what is bisected")
	}
	swapped, err := resolveSwap(ctx, c, swap{browser: r.browser})
	if err != nil {
		return nil, err
	}
	l := a.newLab(c)
	remove, err := l.Throwaway()
	if err != nil {
		return nil, err
	}
	defer func() {
		l.Rest()
		if err := remove(); err != nil {
			a.log.Warn("cannot remove what was built", "error", err)
		}
	}()
	subject, err := findSubject(ctx, c, l, t.site, r)
	if err != nil {
		return nil, err
	}
	if t.narrow(swapped.able(subject.modes), r.cases); len(t.modes) == 0 && len(r.cases) == 0 {
		return nil, usagef("the battery of %s has no mode that %s can affect", t.Site, r.name)
	}
	if err := (batteryRequest{cases: r.cases}).unmatched([]*trial{t}); err != nil {
		return nil, err
	}

	progress := report.NewText(a.stderr, false)
	if t.safe && !r.safe {
		progress.Printf("Only the safe cases run, since the others would place real orders each time.")
	}
	b := bisection{versions: subject.versions, progress: progress, run: func(version string, modes []battery.Mode) ([]battery.Verdict, error) {
		run := *t
		run.recipe, run.modes = subject.recipe(version), modes
		run.recipe.Browser = cmp.Or(swapped.recipe.Browser, run.recipe.Browser)
		err := a.runTrial(ctx, l, c.CacheDir, &run, func(battery.Verdict) {})
		if subject.name == record.ChromeName {
			// Each build takes hundreds of megabytes, and a process.
			l.Rest()
			_ = l.Builds.Prune([]string{version}) // what stays is removed at the end
		}
		return run.Verdicts, err
	}}
	good, bad, err := b.findEdge(t.modes)
	if err != nil {
		return nil, err
	}
	return &bisectResult{
		Site: t.Site, Name: subject.name, With: subject.with, Safe: t.safe && t.site.Target.Effects,
		LastGood: b.versions[good], FirstBad: b.versions[bad], Untested: b.versions[good+1 : bad], Failures: b.failures,
		URL: subject.changes(b.versions[good], b.versions[bad]), Runs: len(b.tried), Tried: b.tried,
	}, nil
}

// bisectTrial chooses the one site, and loads its battery.
func bisectTrial(ctx context.Context, c *config.Config, r bisectRequest) (*trial, error) {
	sites, err := chooseSites(c, r.site)
	if err != nil {
		return nil, err
	}
	if len(sites) > 1 {
		return nil, usagef("the config has several sites: name one with --site (%s)", strings.Join(siteNames(sites), ", "))
	}
	t := &trial{site: sites[0], safe: r.safe || sites[0].PlacesOrders()}
	t.Site = t.site.Name
	if err := t.site.FetchBattery(ctx); err != nil {
		return nil, cmp.Or(c.Lacks[t.Site], err)
	}
	if t.Battery, err = battery.Load(near(t.site.Battery)); err != nil {
		return nil, err
	}
	return t, c.Lacks[t.Site]
}

func (r *bisectResult) write(out *report.Text) {
	out.Printf("%s %s is the first that fails; %s is the last that passes.", r.Name, r.FirstBad, r.LastGood)
	if len(r.Untested) > 0 {
		out.Printf("It may also be one that could not be tested: %s.", strings.Join(r.Untested, ", "))
	}
	if len(r.With) > 0 {
		out.Printf("Moved in step with it: %s.", strings.Join(r.With, ", "))
	}
	for _, v := range r.Failures {
		out.Printf("  %s %s: %s", v.Mode, v.ID, v.Detail)
	}
	changes := r.URL
	if changes == "" {
		changes = shell.Join("npm", "diff", fmt.Sprint("--diff=", r.Name, "@", r.LastGood), fmt.Sprint("--diff=", r.Name, "@", r.FirstBad))
	}
	out.Printf("What changed: %s", changes)
}
