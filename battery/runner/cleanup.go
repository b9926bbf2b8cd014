package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
)

// isCleanup is false for a case that has the check's id, as one may in a battery with no cleanup.
func (r *run) isCleanup(id string) bool {
	return id == battery.CheckCleanup && len(r.Battery.Driver.Cleanup) > 0
}

// cleansUpAfter reports whether id is the cleanup that the checks so far on a sheet call for.
func (r *run) cleansUpAfter(s *sheet, id string) bool {
	hasEffects := func(c battery.Case) bool { return !r.Battery.Safe(c, s.mode.Surface()) }
	return r.isCleanup(id) && (s.blank(battery.CheckFallback) >= 0 || slices.ContainsFunc(s.cases, hasEffects))
}

// cleanUp undoes the mode's effects, with the values that its cases saved.
func (j *cases) cleanUp(ctx context.Context) {
	j.sheet.check(ctx, battery.CheckCleanup, func(ctx context.Context) (battery.Verdict, error) {
		// A run that is stopped has left its orders behind all the same, so it gets one more timeout.
		if ctx.Err() != nil {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), j.Site.Timeout)
			defer cancel()
		}
		v, err := j.undoAll(ctx)
		if err != nil && j.sheet.failed {
			// What failed before may have left nothing to undo, and is the fault to tell.
			return v, untestable("effects may be left", err)
		}
		return v, err
	})
}

// undoAll goes on past a part that fails, since each undoes something else.
func (j *cases) undoAll(ctx context.Context) (battery.Verdict, error) {
	var failure error
	var unsaved []string
	done := 0
	for _, part := range j.Battery.CleanupFor(j.sheet.mode) {
		lacking := slices.DeleteFunc(j.Battery.Needs(part, j.sheet.mode.Surface()), func(name string) bool {
			_, saved := j.values[name]
			return saved
		})
		if len(lacking) > 0 {
			unsaved = append(unsaved, without(lacking, unsaved)...)
			continue
		}
		failure = cmp.Or(failure, j.undo(ctx, part))
		done++
	}
	if done == 0 {
		return skipped("it needs %s, which no case saved", list(unsaved)), nil
	}
	v := passed("%s done", words.Count(done, "part"))
	if len(unsaved) > 0 {
		v.Detail += "; the rest needs " + list(unsaved) + ", which no case saved"
	}
	return v, failure
}

func (j *cases) undo(ctx context.Context, part battery.Case) error {
	if j.page == nil {
		return j.takePart(ctx, part)
	}
	if j.page.tab.Err() == nil {
		// The signed-in return has used this tab's login since, which may have replaced its token or ended it.
		if err := j.takePart(ctx, part); err == nil || !j.page.isSignedOut(ctx) {
			return err
		}
	}
	j.page.untouched = false
	if err := j.page.visit(ctx); err != nil {
		return err
	}
	return j.takePart(ctx, part)
}

func (s *session) isSignedOut(ctx context.Context) bool {
	return s.Battery.HasLogin() && s.showsLoginForm(ctx) && !s.tab.Shows(ctx, s.signOfLogin(), 0)
}

func (j *cases) takePart(ctx context.Context, part battery.Case) error {
	if part.Tool == "" {
		steps, err := substituteSteps(part.Before, j.values)
		if err == nil {
			err = j.page.take(ctx, steps)
		}
		if err == nil {
			err = j.page.tab.Linger(ctx) // the last click's request may not have begun yet
		}
		return j.afterWrites(ctx, err)
	}
	call, err := j.prepare(ctx, part)
	if err != nil {
		return fmt.Errorf("%s: %w", part.Tool, err)
	}
	reply, err := j.surface.Call(ctx, call)
	if err != nil {
		return fmt.Errorf("%s: %w", part.Tool, err)
	}
	if got := j.decode(ctx, reply); got.IsError {
		return wrongError(part.Tool + " gave the error " + j.show(got))
	}
	return j.afterWrites(ctx, nil)
}

// afterWrites lets the page's last request reach the server, before the tab is closed on it.
func (j *cases) afterWrites(ctx context.Context, err error) error {
	if err != nil || j.page == nil {
		return err
	}
	return j.page.tab.AwaitWrites(ctx, j.page.ignores)
}
