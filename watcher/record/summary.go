package record

import (
	"fmt"
	"slices"
	"time"

	"webmcp-watcher/battery"
)

// Check is a verdict, with the site and environment that it belongs to.
type Check struct {
	Site string `json:"site"`
	Env  string `json:"env"`
	battery.Verdict
}

// Tally counts verdicts by status.
type Tally struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Errors  int `json:"errors"`
	Skipped int `json:"skipped"`
	Known   int `json:"known"`
	Total   int `json:"total"`
}

// TallyOf counts verdicts.
func TallyOf(verdicts []battery.Verdict) (t Tally) {
	t.Add(verdicts...)
	return t
}

// Score reads "23/24 pass, 1 fail".
func (t Tally) Score() string {
	text := fmt.Sprintf("%d/%d pass", t.Passed, t.Total)
	for _, other := range []struct {
		n    int
		word string
	}{{t.Failed, "fail"}, {t.Errors, "could not run"}, {t.Skipped, "skipped"}, {t.Known, "known"}} {
		if other.n > 0 {
			text += fmt.Sprintf(", %d %s", other.n, other.word)
		}
	}
	return text
}

// Add counts the verdicts.
func (t *Tally) Add(verdicts ...battery.Verdict) {
	for _, v := range verdicts {
		t.Total++
		switch v.Status {
		case battery.Pass:
			t.Passed++
		case battery.Fail:
			t.Failed++
		case battery.Error:
			t.Errors++
		case battery.Skip:
			t.Skipped++
		case battery.Known:
			t.Known++
		}
	}
}

// Checks lists the verdicts held. A refused site has none: what it held is out of date.
func (s State) Checks() []Check {
	checks := []Check{}
	for _, site := range s.Sites {
		if site.Refusal != nil {
			continue
		}
		for _, env := range site.Environments {
			for _, v := range env.Verdicts {
				checks = append(checks, Check{Site: site.Name, Env: env.Name, Verdict: v})
			}
		}
	}
	return checks
}

// TestedAt is when a battery last ran.
func (s State) TestedAt() time.Time {
	var latest time.Time
	for _, site := range s.Sites {
		for _, env := range site.Environments {
			if env.TestedAt.After(latest) {
				latest = env.TestedAt
			}
		}
	}
	return latest
}

// Invalid reports whether a battery has a bad file.
func (s State) Invalid() bool {
	return slices.ContainsFunc(s.Sites, func(site Site) bool { return site.Refusal != nil && site.Refusal.Invalid })
}

// Outcome sums up every site and source. See Site.Outcome for strict.
func (s State) Outcome(strict bool) battery.Outcome {
	outcome := battery.Passed
	if len(s.Sites) == 0 || slices.ContainsFunc(s.Sources, func(src Source) bool { return src.Error != "" }) {
		outcome = battery.Inconclusive
	}
	for _, site := range s.Sites {
		outcome = Worst(outcome, site.Outcome(strict))
	}
	return outcome
}

// Outcome is that of the site's Standing.
func (s Site) Outcome(strict bool) battery.Outcome { return s.Standing(strict).Outcome }

// Worst returns the outcome that decides the exit code.
func Worst(a, b battery.Outcome) battery.Outcome {
	order := []battery.Outcome{battery.Passed, battery.Inconclusive, battery.Failed, battery.Refused}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}
