package draft

import (
	"cmp"
	"context"
	"fmt"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
)

// sample calls each case that is not held, to learn what it should expect.
// One that gets no answer stays as it is, for the run to say what is wrong with it.
func sample(ctx context.Context, r *runner.Runner, job runner.Job, cases []draftCase) error {
	for _, mode := range []battery.Mode{battery.Native, battery.MCP} {
		var called []*draftCase
		var samples []runner.Sample
		for i, c := range cases {
			if c.held == "" && c.surfaces[0] == mode.Surface() {
				called, samples = append(called, &cases[i]), append(samples, runner.Sample{Tool: c.tool, Input: c.input, Before: c.before})
			}
		}
		if err := r.Sample(ctx, job, mode, samples); err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("the site stopped answering: %w", err))
		}
		for i, c := range called {
			c.goesBack = samples[i].WentBack
			if samples[i].Hung {
				c.held = "was called, and gave no answer in time"
			}
			c.learn(ctx, samples[i].Answer)
			c.content, c.broken = contentShape(samples[i].Parts), samples[i].Broken
		}
	}
	return ctx.Err()
}
