// Package draft writes a site's first battery from what the site offers. Unless told of more, it calls
// only the tools that say they are read-only, and leaves a template for each of the others.
package draft

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/origintrial"
	"webmcp-watcher/battery/runner"
)

// Options says what to draft a battery for.
type Options struct {
	Site runner.Site
	// NoPage says that there is only the Server, so that no Browser or Polyfill is needed.
	NoPage bool
	// Browser must be a local one.
	Browser runner.Browser
	Server  *runner.Server
	// Polyfill returns the polyfill to test with, once it is known whether the page ships its own.
	Polyfill func(pageHasOwn bool) (runner.Polyfill, error)
	Login    Login
	// Fallback, and Evals' calls of tools that are not read-only, are tried only if the Site allows effects.
	Fallback Steps
	Evals    Evals
	// Pages is how many to open by following the site's links. With 0 or 1, only the start page is.
	Pages int
	// Safe names tools that change nothing, although they have no hint that says so.
	Safe []string
	// Spec is the contract's spec date, or empty.
	Spec string
	// Progress is told of each stage.
	Progress func(stage string)
}

// Draft is what was written.
type Draft struct {
	// Battery is sealed, and Verdicts are those of a run of it.
	Battery  *battery.Battery
	Verdicts []battery.Verdict
	// Templates are the cases that were left commented out, in TemplateFile.
	Templates    []Template
	TemplateFile string
	// NoServerCallWorked says that the MCP server's tools were called, and that each call became a template.
	NoServerCallWorked bool
	// Refused names the tools that the page could not register. The contract has them all the same.
	Refused []string
	// HasTrialToken says that the page has an origin-trial token, which the run was then told to check.
	HasTrialToken bool
	// Map is what the page's links led to.
	Map runner.SiteMap
	// SPA says that the site's folder must answer unknown routes with its index.html, as it did in the run.
	SPA bool
}

// Template is a case that a person has to finish.
type Template struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Why follows the tool's name in a sentence.
	Why string `json:"why"`
}

// Write drafts a battery into an empty folder, runs it and seals it. A page with no tools gives a
// *runner.NoToolsError, in a *NoToolsError if its links were followed. After an error, what is in the folder is of no use.
func Write(ctx context.Context, r *runner.Runner, dir string, o Options) (*Draft, error) {
	job := runner.Job{Site: o.Site, Environment: runner.Environment{Browser: o.Browser, Server: o.Server}, Battery: blankBattery(o)}
	// With effects off the runner too refuses to call what is not read-only.
	job.Site.Effects = o.Site.Effects && len(o.Evals.evals)+len(o.Fallback.List()) > 0
	job.Site.SPA = o.Site.SPA || mayBeSPA(o.Site)

	var err error
	if o.Login.needsRehearsal() {
		o.Progress("trying the login")
		if o.Login, err = o.Login.finish(ctx, job, r.RehearseLogin); err != nil {
			return nil, err
		}
	}
	job.Battery.Driver.Login = o.Login.List()

	o.Progress("reading the tools")
	offer, siteMap, err := inspect(ctx, r, &job, o)
	if err != nil {
		return nil, err
	}
	if offer.HasTrialToken && job.Site.TrialKey == nil {
		job.Site.TrialKey = origintrial.ChromeKey()
	}
	unfit := unfitToFreeze(time.Now(), secretsOf(job))
	p := planner{offer: offer, site: layoutOf(siteMap), evals: o.Evals, safe: o.Safe, effects: job.Site.Effects, unfit: unfit}
	if err := p.checkSafe(); err != nil {
		return nil, err
	}
	contract, err := contractText(offer, p.site, o.Spec, unfit)
	if err != nil {
		return nil, err
	}

	if o.Fallback.needsRehearsal() && job.Site.Effects {
		o.Progress("trying the fallback")
		if o.Fallback, err = o.Fallback.finish(ctx, job, r.RehearseFallback); err != nil {
			return nil, err
		}
	}
	job.Site.SPA = o.Site.SPA || needsSPA(job.Site, siteMap, o)

	o.Progress("calling those that may be called")
	cases := p.plan()
	callsServer := slices.ContainsFunc(cases, draftCase.runsOnServer)
	if err := sample(ctx, r, job, cases); err != nil {
		return nil, err
	}
	driver := driverParts{login: o.Login, fallback: o.Fallback, ready: siteMap.Ready, errorRule: errorRule(cases)}
	files := map[string]string{"contract.json": contract, "driver.yaml": driverText(driver)}
	if o.NoPage {
		files["driver.yaml"] = serverDriverText(errorRule(cases))
	}
	if err := writeFiles(dir, files); err != nil {
		return nil, err
	}

	o.Progress("running the draft in each mode")
	cases = p.mergeAndName(cases)
	draft, err := settle(ctx, r, job, dir, p.site, cases)
	if err != nil {
		return nil, err
	}
	draft.NoServerCallWorked = callsServer && !slices.ContainsFunc(cases, draftCase.runsOnServer)
	frozen, err := battery.Freeze(dir, battery.FreezeOptions{Reason: "drafted by watcher init"})
	if err != nil {
		return nil, err
	}
	draft.Battery, draft.Refused, draft.HasTrialToken = frozen.Battery, offer.Refused, offer.HasTrialToken
	draft.Map, draft.SPA = siteMap, job.Site.SPA
	for _, view := range siteMap.Routes {
		draft.Refused = append(draft.Refused, view.Refused...)
	}
	return draft, nil
}

func (c draftCase) runsOnServer() bool {
	return c.held == "" && slices.Contains(c.surfaces, battery.ServerSurface)
}

// blankBattery has the surfaces that there are to look at, and no tools.
func blankBattery(o Options) *battery.Battery {
	b := &battery.Battery{}
	if !o.NoPage {
		b.Contract = battery.Contract{Page: map[string]battery.FrozenTool{}, Lifecycle: map[battery.Mode]battery.Lifecycle{}}
	}
	if o.Server != nil {
		b.Contract.Server = map[string]battery.FrozenTool{}
	}
	return b
}

// inspect reads the site's offer, gives the job its polyfill, and names the page's tools in the job's battery.
func inspect(ctx context.Context, r *runner.Runner, job *runner.Job, o Options) (battery.Offer, runner.SiteMap, error) {
	look := *job
	look.Modes = []battery.Mode{battery.Native, battery.MCP}
	offer, siteMap, err := explore(ctx, r, look, o)
	if err != nil || o.NoPage {
		return offer, siteMap, err
	}

	// With the API off and nothing injected, an engine that answers can only be the page's.
	look.Modes, look.Environment.Polyfill = []battery.Mode{battery.Polyfill}, runner.Polyfill{Own: true}
	for _, tool := range offer.Page {
		look.Battery.Contract.Page[tool.Name] = battery.FrozenTool{}
	}
	if len(offer.Page) == 0 {
		// The page's own polyfill may come only with its first tools.
		look.Battery.Contract.Routes = map[string]battery.Route{"first": {Steps: siteMap.Routes[0].Steps}}
	}
	look.Cases = []string{battery.CheckContract}
	if job.Environment.Polyfill, err = o.Polyfill(r.Run(ctx, look).Abilities[battery.Polyfill] != nil); err != nil {
		return offer, siteMap, err
	}

	// Whatever stops this, the run that follows will meet too, and word as a verdict.
	look.Environment = job.Environment
	if polyfilled, err := r.Inspect(ctx, look); err == nil {
		offer.Lifecycle[battery.Polyfill] = polyfilled.Lifecycle[battery.Polyfill]
	}
	return offer, siteMap, ctx.Err()
}

// settle writes the cases and runs them, until each that is left passes.
func settle(ctx context.Context, r *runner.Runner, job runner.Job, dir string, site layout, cases []draftCase) (*Draft, error) {
	for {
		site.lead(cases)
		name, text := casesFile(cases)
		err := writeFiles(dir, map[string]string{name: text})
		if err == nil {
			job.Battery, err = battery.Read(dir)
		}
		if err != nil {
			return nil, err
		}
		draft := &Draft{Verdicts: r.Run(ctx, job).Verdicts, TemplateFile: name}
		if !holdFailing(cases, draft.Verdicts) {
			for _, c := range cases {
				if c.held != "" {
					draft.Templates = append(draft.Templates, Template{ID: c.id, Tool: c.tool, Why: oneLine(c.held)})
				}
			}
			return draft, ctx.Err()
		}
		if err := cmp.Or(ctx.Err(), os.Remove(filepath.Join(dir, name))); err != nil {
			return nil, err
		}
	}
}

// holdFailing makes a template of each case that is itself at fault, and reports whether there was one.
func holdFailing(cases []draftCase, verdicts []battery.Verdict) (held bool) {
	// After a hang or with its tools missing, a mode's failures say nothing about the cases.
	broken := map[battery.Mode]bool{}
	for _, v := range verdicts {
		if v.Status != battery.Fail || broken[v.Mode] {
			continue
		}
		i := slices.IndexFunc(cases, func(c draftCase) bool { return c.id == v.ID })
		broken[v.Mode] = v.Fault == battery.FaultHang || v.Fault == battery.FaultServer || i < 0 && v.Fault == battery.FaultMissingTool
		if i < 0 || cases[i].broken || v.Fault == battery.FaultWire {
			continue // no other input would mend it, so it stays in the battery and fails
		}
		if cases[i].held == "" {
			cases[i].held, held = "was called, and failed in "+string(v.Mode)+": "+strings.Join(append([]string{v.Detail}, v.Notes...), "; "), true
		}
	}
	return held
}
