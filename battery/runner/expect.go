package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/words"
)

// findings is how a call measured up to each thing that its case expects.
type findings struct {
	right, wrong []string
	// trouble is the first reason why something could not be judged.
	trouble error
}

func (f *findings) hold(format string, args ...any) {
	f.right = append(f.right, fmt.Sprintf(format, args...))
}

func (f *findings) miss(format string, args ...any) {
	f.wrong = append(f.wrong, fmt.Sprintf(format, args...))
}

// troubled notes an error, and reports whether there was one.
func (f *findings) troubled(err error) bool {
	f.trouble = cmp.Or(f.trouble, err)
	return err != nil
}

func (f *findings) judgeQuestion(c battery.Case, asked bool) {
	switch wanted := c.Person != "" || c.Cancel; {
	case wanted && !asked:
		f.miss("the person was never asked")
	case asked && !wanted:
		f.miss("the person was asked, and the case has no answer")
	case c.Cancel:
		f.hold("cancelled")
	case wanted:
		f.hold("person: %s", c.Person)
	}
}

func (j *cases) judgeError(f *findings, c battery.Case, got answer) {
	want, judged := c.WantError()
	if !judged {
		// A throw is one way to say no, but a crash on this path looks the same, so it is shown.
		if got.threw {
			f.hold("it threw %s", j.show(got))
		}
		return
	}
	words, err := match.SubstituteText(want.Contains, j.values)
	switch {
	case f.troubled(err):
	case got.unsure != nil:
		f.miss("the driver's error expression fails on %s: %v", j.show(got), got.unsure)
	case got.IsError && !want.Occurs:
		f.miss("error: want none, got %s", j.show(got))
	case !want.Occurs:
	case !got.IsError:
		f.miss("error: want one, got the result %s", j.show(got))
	case !got.Contains(words):
		f.miss("error: want %s in it, got %s", match.Show(want.Contains), j.show(got))
	case words == "":
		f.hold("an error")
	default:
		f.hold("error: %s", match.Show(want.Contains))
	}
}

func (j *cases) judgeResult(f *findings, c battery.Case, got answer) {
	if !c.Expect.HasResult {
		return
	}
	want, err := match.Substitute(c.Expect.Result, j.values)
	if f.troubled(err) {
		return
	}
	if got.threw {
		f.miss("result: want %s, but the tool threw", match.Describe(j.sheet.steady(want)))
	} else if wrong := j.mismatch("result", want, nil, got.Value); wrong != "" {
		f.miss("%s", wrong)
	} else {
		f.hold("result as expected")
	}
}

func (j *cases) judgeTools(ctx context.Context, f *findings, c battery.Case) {
	want := c.Expect.Tools
	if want == nil {
		return
	}
	var got []string
	var err error
	if j.page != nil {
		err = j.page.settleOnNames(ctx, 0, want)
		got = j.page.names(j.page.listing)
	} else {
		var listing browser.Listing
		listing.Tools, err = j.surface.Tools(ctx)
		got = listing.Names()
	}
	if f.troubled(err) {
		return
	}
	if wrong := compareNames(want, got); wrong != "" {
		f.miss("tools: %s", wrong)
	} else {
		f.hold("%s", words.Count(len(want), "tool"))
	}
}

func (j *cases) save(ctx context.Context, f *findings, c battery.Case, got answer, saved map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(c.Save)) {
		if value, err := c.Save[name].Run(ctx, got.Value); err == nil && value != nil {
			saved[name] = value
		} else if !f.troubled(ctx.Err()) && len(f.wrong) == 0 {
			f.miss("save %s: want a value at %s, got %s", name, c.Save[name], j.show(got))
		}
	}
}
