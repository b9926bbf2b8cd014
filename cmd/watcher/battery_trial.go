package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/report"
)

// trial is one site's part of `watcher battery`.
type trial struct {
	report.Run
	site   watcher.Site
	recipe lab.Recipe
	modes  []battery.Mode
	cases  []string
	safe   bool
	// unsealed says that the battery does not match its seal, which only --watch allows.
	unsealed bool
}

// narrow keeps the battery's modes and cases that were asked for. Asking for none keeps all.
func (t *trial) narrow(modes []battery.Mode, cases []string) {
	for _, mode := range t.Battery.Modes() {
		if len(modes) > 0 && !slices.Contains(modes, mode) {
			continue
		}
		wanted := len(cases) == 0
		for _, c := range t.Battery.CasesFor(mode) {
			if slices.Contains(cases, c.ID) {
				wanted, t.cases = true, append(t.cases, c.ID)
			}
		}
		if wanted {
			t.modes = append(t.modes, mode)
		}
	}
	slices.Sort(t.cases)
	t.cases = slices.Compact(t.cases)
}

// runTrials runs sites side by side, and shows them one after another, each verdict as soon as it can be.
func (a *app) runTrials(ctx context.Context, c *config.Config, l *lab.Lab, trials []*trial, live *report.Text) ([]report.Run, error) {
	running, ctx := errgroup.WithContext(ctx)
	slots := make(chan struct{}, c.Watcher.Concurrency)
	verdicts := make([]chan battery.Verdict, len(trials))
	heads := make([]report.Run, len(trials))
	for i, t := range trials {
		heads[i], verdicts[i] = t.Run, make(chan battery.Verdict, t.mostVerdicts())
	}
	running.Go(func() error {
		for i, t := range trials {
			slots <- struct{}{}
			running.Go(func() (err error) {
				defer func() { close(verdicts[i]); <-slots }()
				defer watcher.RecoverBug(&err)
				return a.runTrial(ctx, l, c.CacheDir, t, func(v battery.Verdict) { verdicts[i] <- v })
			})
		}
		return nil
	})

	var runs []report.Run
	for i, t := range trials {
		if refusal := heads[i].Refusal; refusal != nil {
			a.complain(errors.New(refusal.Text))
			runs = append(runs, heads[i])
			continue
		}
		var show func(battery.Verdict)
		for v := range verdicts[i] {
			// What is reached while shutting down says nothing about the site.
			if ctx.Err() != nil {
				continue
			}
			if show == nil {
				show = live.Begin(heads[i])
			}
			show(v)
		}
		if ctx.Err() == nil {
			live.End(t.Run)
		}
		runs = append(runs, t.Run)
	}
	return runs, running.Wait()
}

// mostVerdicts sizes a buffer, so that a site whose turn to be shown has not come is never held up.
func (t *trial) mostVerdicts() (n int) {
	for _, mode := range t.modes {
		n += len(t.Battery.Checks(mode)) + 1 // Checks leaves out origin_trial
	}
	return n
}

func (a *app) runTrial(ctx context.Context, l *lab.Lab, cacheDir string, t *trial, onVerdict func(battery.Verdict)) error {
	if t.Refusal != nil {
		return nil
	}
	unlock, err := a.lockSite(ctx, l, t.Site)
	if err != nil {
		return err
	}
	defer unlock()
	bench := l.Build(ctx, t.site.Site, t.recipe, t.modes)
	defer bench.Close()
	if t.site.Target.Parallel {
		queue := &modeQueue{battery: t.Battery, modes: t.modes, show: onVerdict}
		defer queue.flush()
		onVerdict = queue.add
	}
	t.Result = bench.Try(ctx, runner.Job{
		Site: t.site.Target, Battery: t.Battery,
		Modes: t.modes, Cases: t.cases, Safe: t.safe, OnVerdict: onVerdict,
	}, l.Run)
	t.On = bench.Conditions(t.recipe, t.Used)
	t.On.Seal, t.Safe, t.Gaps = t.Battery.Seal, t.safe && t.site.Target.Effects, t.gaps()
	if err := t.saveScreenshots(filepath.Join(cacheDir, "screenshots")); err != nil {
		a.log.Warn("cannot save a screenshot", "error", err)
	}
	return context.Cause(ctx)
}

// lockSite says that it is waiting, if it has to.
func (a *app) lockSite(ctx context.Context, l *lab.Lab, site string) (unlock func(), err error) {
	waiting := time.AfterFunc(time.Second, func() { a.log.Warn("waiting for another run on this site to end", "site", site) })
	defer waiting.Stop()
	return l.Lock(ctx, site)
}

func (t *trial) gaps() []string {
	gaps := t.Battery.Gaps()
	for _, reshape := range t.recipe.Reshape {
		gap := "this is a rehearsal of the spec's change to "
		if slices.Contains(t.Unrehearsed, reshape) {
			gap = "could not rehearse the spec's change to "
		} else if slices.Contains(t.CaughtUp, reshape) {
			gap = "this browser already has the spec's change to "
		}
		gaps = append(gaps, gap+reshape.Name)
	}
	return gaps
}

// saveScreenshots keeps one file for each site and mode.
func (t *trial) saveScreenshots(dir string) error {
	t.Screenshots = map[battery.Mode]string{}
	for i, e := range t.Evidence {
		if !t.site.KeepsScreenshots(t.Battery) || len(e.Screenshot) == 0 {
			t.Evidence[i].Screenshot = nil
			continue
		}
		file := filepath.Join(dir, fmt.Sprintf("%s-%s.png", t.Site, e.Mode))
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(file, e.Screenshot, 0o600)); err != nil {
			return err
		}
		t.Screenshots[e.Mode] = near(file)
	}
	return nil
}
