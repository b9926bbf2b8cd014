package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/words"
)

// findings is how a call measured up to each thing that its case expects.
type findings struct {
	right, wrong []string
	notes        []string
	warnings     []battery.Warning
	// toolError is the tool's own error, if none was wanted.
	toolError *string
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

func (f *findings) verdict(got answer) (v battery.Verdict, err error) {
	switch {
	case errors.Is(f.trouble, surface.ErrDead), f.trouble != nil && len(f.wrong) == 0:
		return v, f.trouble
	case len(f.wrong) > 0:
		v = failed(battery.FaultEffect, "%s", summarize(f.wrong))
		v.GaveResult, v.ToolError = !got.IsError, f.toolError
	case len(f.right) == 0:
		v = passed("it ran")
	default:
		v = passed("%s", strings.Join(f.right, "; "))
	}
	v.Notes, v.Warnings = f.notes, f.warnings
	return v, nil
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

// refusal is the error of a call that led to a page which turned it down. A case that looks at that
// page, or at the call's effect, may have asked for it, and is judged by what it finds.
func (j *cases) refusal(c battery.Case, want battery.ExpectError) string {
	looks := len(c.Expect.Observed) > 0 || c.Expect.Tools != nil
	if j.page == nil || looks && !want.Occurs {
		return ""
	}
	if text := j.page.tab.CallRefusal(); want.Occurs || !j.page.ignores(text) {
		return text
	}
	return ""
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
	byTool := got.IsError
	if refusal := j.refusal(c, want); refusal != "" && !byTool {
		got = answer{Result: match.Result{IsError: true, Text: refusal}, threw: true}
	}
	words, err := match.SubstituteText(want.Contains, j.values)
	switch {
	case f.troubled(err):
	case got.unsure != nil:
		f.miss("the driver's error expression fails on %s: %v", j.show(got), got.unsure)
	case got.IsError && !want.Occurs:
		f.miss("error: want none, got %s", j.show(got))
		if byTool {
			f.toolError = new(j.showPlainly(got))
		}
		if got.crashed {
			f.notes = append(f.notes, "the tool's handler crashed; a bad input should get an isError result that says what is wrong with it, or -32602")
		}
	case !want.Occurs:
	case !got.IsError:
		f.miss("error: want one, got the result %s", j.show(got))
	case !got.Contains(words):
		f.miss("error: want %s in it, got %s", match.Show(want.Contains), j.show(got))
	case words == "" && got.crashed:
		how := "crashed"
		if got.threw {
			how = "crashed (-32603)"
		}
		f.miss("error: want a refusal, but the tool %s with %s", how, j.show(got))
		f.notes = append(f.notes, "if that is how this server refuses, give the case its words in place of true")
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

func (j *cases) judgeContent(f *findings, c battery.Case, got answer) {
	kinds := got.Kinds()
	if c.Expect.Content == nil {
		// With no text and no structuredContent, the parts are the result.
		_, partsAreResult := got.Value.([]any)
		unjudged := slices.Compact(slices.Sorted(slices.Values(without(kinds, []string{"text"}))))
		if judged := partsAreResult && c.Expect.HasResult && !slices.Contains(kinds, "text"); len(unjudged) > 0 && !judged {
			f.notes = append(f.notes, "not checked, because the case has no expect.content: "+list(unjudged))
		}
		return
	}
	want, err := match.Substitute(match.SpellOutParts(c.Expect.Content), j.values)
	if f.troubled(err) {
		return
	}
	if wrong := compareKinds(want, kinds); wrong != "" {
		f.miss("content: %s", wrong)
	} else if wrong := j.mismatch("content", want, nil, append([]any{}, got.Parts...)); wrong != "" {
		f.miss("%s", wrong)
	} else {
		f.hold("content as expected")
	}
}

// compareKinds words a difference in the kinds of parts, so that no image's data has to be shown. It may be empty.
func compareKinds(want any, got []string) string {
	parts, _ := match.WantedParts(want)
	kinds := make([]string, len(parts))
	for i, part := range parts {
		kinds[i] = cmp.Or(match.KindOf(part), anyKind)
	}
	fits := func(want, got string) bool { return want == anyKind || want == got }
	shown := match.Clip(list(got), longestName)
	if !match.IsOperator(want) && !slices.EqualFunc(kinds, got, fits) {
		return fmt.Sprintf("want %s, got %s", list(kinds), shown)
	}
	if match.IsOperator(want) && !slices.ContainsFunc(got, func(kind string) bool { return fits(kinds[0], kind) }) {
		return fmt.Sprintf("want %s among the parts, got %s", kinds[0], shown)
	}
	return ""
}

const anyKind = "any part"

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
