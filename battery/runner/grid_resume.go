package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"webmcp-watcher/battery"
)

const raiseTheLimit = "if its grid limits a session, raise that limit"

var (
	errAlwaysCutOff = fmt.Errorf("%w %d times in a row: %s", errCutOff, mostConnections, raiseTheLimit)
	errCutInEffects = fmt.Errorf("%w, and what has effects is never repeated: %s", errCutOff, raiseTheLimit)
	errCutAfterHang = fmt.Errorf("%w, after a case that got no answer", errCutOff)
)

// resumer carries a mode past the end of a remote browser's connection. What a check saw as its connection
// ended never counts. The check is made again on a new one, unless that would repeat an effect.
type resumer struct {
	*pageChecks
	cases *cases
	// acted says that a check with effects has begun.
	acted bool
	// pageLost says that the page is not the one that the cases so far have left.
	pageLost bool
	// beyondRepair, once set, answers for each check that needs that page.
	beyondRepair error
}

// persist does work that has no effects, until one connection lasts through it. In a local browser it just does the work.
func (r *resumer) persist(ctx context.Context, work func() error) error {
	for range mostConnections {
		cut, err := r.attempt(ctx, func() error {
			if r.cutOff() {
				if err := r.moveOn(ctx); err != nil {
					return err
				}
			}
			return work()
		})
		if !cut {
			return err
		}
	}
	return errAlwaysCutOff
}

// once does work that must not be repeated.
func (r *resumer) once(ctx context.Context, work func() error) error {
	cut, err := r.attempt(ctx, work)
	if cut {
		return errCutInEffects
	}
	return err
}

// attempt reports whether the connection ended under some work. If so, the mode forgets what the work saw.
func (r *resumer) attempt(ctx context.Context, work func() error) (cut bool, err error) {
	seen, offered, losses, evidence := r.seen(), maps.Clone(r.offered), r.losses, r.sheet.evidence
	losses.warnings = slices.Clone(losses.warnings)
	if err = work(); ctx.Err() != nil || !r.cutOff() {
		return false, err
	}
	r.log.Debug("a remote browser's connection ended under a check", "mode", r.mode)
	r.closeTab()
	r.past, r.offered, r.losses, r.sheet.evidence = seen, offered, losses, evidence
	return true, errCutOff
}

// moveOn opens the start page on another connection.
func (r *resumer) moveOn(ctx context.Context) error {
	r.closeTab()
	r.leaveGrid()
	r.pageLost, r.untouched, r.opened = true, false, time.Time{}
	r.broken = r.newTab(ctx)
	return r.visit(ctx)
}

// judge stands between the sheet and each check in a remote browser.
func (r *resumer) judge(ctx context.Context, id string, check judgeFunc) (v battery.Verdict, err error) {
	run := func() (err error) {
		if r.tab == nil {
			return r.broken
		}
		v, err = check(ctx)
		return err
	}
	isCase := slices.ContainsFunc(r.sheet.cases, func(c battery.Case) bool { return c.ID == id })
	switch {
	case r.isCleanup(id):
		err = r.cleanUp(ctx, run)
	case isCase, id == battery.CheckFallback, id == battery.CheckErrors:
		err = r.goOn(ctx, id, run)
	default:
		err = r.persist(ctx, run)
	}
	return v, err
}

// cleanUp is worth a try on a new page, though it may lack there what it needs, through no fault of the site's.
func (r *resumer) cleanUp(ctx context.Context, run func() error) error {
	err := r.persist(ctx, func() error { return nil })
	if err == nil {
		err = r.once(ctx, run)
	}
	if err != nil && (r.pageLost || r.cutOff()) {
		return untestable("effects may be left", err)
	}
	return err
}

// goOn makes a check that needs the page as the fallback or the earlier cases left it.
func (r *resumer) goOn(ctx context.Context, id string, run func() error) (err error) {
	if r.beyondRepair != nil {
		return r.beyondRepair
	}
	switch {
	case r.acted:
		err = r.once(ctx, run)
	case r.sheet.hasEffects(id):
		if err = r.readyForEffects(ctx, id); err == nil {
			r.acted = true
			err = r.once(ctx, run)
		}
	default:
		err = r.persist(ctx, func() error {
			if err := r.restorePage(ctx); err != nil {
				return err
			}
			return run()
		})
	}
	if r.pageLost || errors.Is(err, errCutOff) {
		r.beyondRepair = err
	}
	return err
}

// readyForEffects does first all that can still be repeated, and leaves a connection that is half spent.
func (r *resumer) readyForEffects(ctx context.Context, id string) error {
	return r.persist(ctx, func() error {
		if r.lease != nil && r.lease.spent() > 0.5 && !r.pageLost && !r.metHang() {
			if err := r.moveOn(ctx); err != nil {
				return err
			}
		}
		if err := r.restorePage(ctx); err != nil || id != battery.CheckFallback {
			return err
		}
		return r.visit(ctx)
	})
}

func (r *resumer) metHang() bool {
	return slices.ContainsFunc(r.sheet.verdicts, func(v battery.Verdict) bool { return v.Tool != "" && v.Fault == battery.FaultHang })
}

// restorePage takes a new page through the cases that have their verdicts, none of which had effects.
func (r *resumer) restorePage(ctx context.Context) error {
	if !r.pageLost {
		return nil
	}
	if r.metHang() {
		return errCutAfterHang
	}
	if err := r.visit(ctx); err != nil {
		return err
	}
	j := r.cases
	defer func(judging string, evidence Evidence) { j.judging, r.sheet.evidence = judging, evidence }(j.judging, r.sheet.evidence)
	j.stopped, j.leftBehind = nil, ""
	for _, c := range r.sheet.cases {
		first := r.sheet.verdicts[slices.IndexFunc(r.sheet.verdicts, func(v battery.Verdict) bool { return v.ID == c.ID })]
		if first.Status == "" || r.sheet.withheld(c.ID) {
			continue
		}
		saved := map[string]any{}
		again, err := j.judge(ctx, c, saved)
		if first.Status == battery.Pass && (err != nil || again.Status != battery.Pass) {
			return fmt.Errorf("%w, and on a new one %s did not pass again", errCutOff, c.ID)
		}
		j.keep(c, saved)
	}
	r.pageLost = false
	return nil
}
