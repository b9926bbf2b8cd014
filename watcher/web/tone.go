package web

import (
	"cmp"
	"fmt"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher/record"
)

// tone names a colour and an icon of its own shape. Only tonePass is green.
type tone string

const (
	toneFail    tone = "fail"
	toneRefused tone = "refused"
	toneWarning tone = "warning" // visitors are not affected yet
	toneUnknown tone = "unknown" // could not be run or read
	toneStale   tone = "stale"
	toneKnown   tone = "known"
	toneSkip    tone = "skip"
	toneNeutral tone = "neutral"
	tonePass    tone = "pass"
)

// byUrgency orders tones, the most urgent first.
func byUrgency(a, b tone) int {
	order := []tone{toneFail, toneRefused, toneWarning, toneUnknown, toneStale, toneKnown, toneSkip, toneNeutral, tonePass}
	return cmp.Compare(slices.Index(order, a), slices.Index(order, b))
}

// Trouble reports whether the tone asks for attention.
func (t tone) Trouble() bool { return byUrgency(t, toneStale) <= 0 }

// mark is a tone with the words that say the same, since colour alone must not.
type mark struct {
	Tone tone
	Text string
}

func statusTone(status battery.Status) tone {
	switch status {
	case battery.Pass:
		return tonePass
	case battery.Fail:
		return toneFail
	case battery.Known:
		return toneKnown
	case battery.Skip:
		return toneSkip
	}
	return toneUnknown
}

func outcomeMark(outcome battery.Outcome) mark {
	switch outcome {
	case battery.Passed:
		return mark{tonePass, "Passed"}
	case battery.Failed:
		return mark{toneFail, "Failed"}
	case battery.Refused:
		return mark{toneRefused, "Refused"}
	}
	return mark{toneUnknown, "Inconclusive"}
}

// summary sums up some verdicts: the gravest status among them, and a note on the rest.
type summary struct {
	mark
	Note string
}

func summarize(verdicts []battery.Verdict) summary {
	t := record.TallyOf(verdicts)
	outcome := battery.OutcomeOf(verdicts)
	total := fmt.Sprintf("of %d", t.Total)
	switch {
	case t.Total == 0:
		return summary{mark: mark{toneUnknown, "no checks"}}
	case t.Failed > 0:
		return summary{mark{toneFail, fmt.Sprintf("%d fail", t.Failed)}, total}
	case t.Errors > 0:
		return summary{mark{toneUnknown, words.Count(t.Errors, "error")}, total}
	case outcome != battery.Passed:
		return summary{mark{toneUnknown, fmt.Sprintf("%d skipped", t.Skipped)}, total}
	case t.Skipped == t.Total:
		return summary{mark: mark{toneSkip, fmt.Sprintf("%d skipped", t.Skipped)}}
	case t.Passed == 0:
		return summary{mark{toneKnown, fmt.Sprintf("%d known", t.Known)}, total}
	}
	return summary{mark{tonePass, fmt.Sprintf("%d pass", t.Passed)}, countsText(record.Tally{Known: t.Known, Skipped: t.Skipped})}
}

func byMode(verdicts []battery.Verdict) map[battery.Mode][]battery.Verdict {
	modes := map[battery.Mode][]battery.Verdict{}
	for _, v := range verdicts {
		modes[v.Mode] = append(modes[v.Mode], v)
	}
	return modes
}
