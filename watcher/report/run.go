package report

import (
	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

// Run is one site's part of a battery that was run by hand.
type Run struct {
	record.Run
	// Battery is nil, and Refusal set, where it could not be run.
	Battery *battery.Battery
	Refusal *record.Refusal
	// Gaps say what the run could not see, such as tools that no case covers.
	Gaps []string
	// Freezes are those since a pull request's base if ComparedWithBase, and otherwise the last.
	Freezes          []battery.LogEntry
	ComparedWithBase bool
	// Screenshots are the files that hold them.
	Screenshots map[battery.Mode]string
	// SharesLogin says that the page modes went on from one login.
	SharesLogin bool
}

// repeatOf is the command that shows a mode's failure again.
func (r Run) repeatOf(failed battery.Mode) string {
	ran := lists.Distinct(r.Verdicts, func(v battery.Verdict) battery.Mode { return v.Mode })
	command := r.Repeat
	for _, mode := range record.ToReproduce([]battery.Mode{failed}, ran, r.SharesLogin) {
		command += " " + string(mode)
	}
	return command
}

func (r Run) outcome() battery.Outcome {
	if r.Refusal != nil {
		return battery.Refused
	}
	return battery.OutcomeOf(r.Verdicts)
}

// Summary is what `battery --format json` prints, and the start of what check-now and status do.
type Summary struct {
	Outcome battery.Outcome `json:"outcome"`
	record.Tally
	Checks []record.Check `json:"checks"`
	// Refused are the sites whose battery was not run.
	Refused  []Remark  `json:"refused"`
	Gaps     []Remark  `json:"gaps"`
	Warnings []Warning `json:"warnings"`
}

// Remark is a sentence about one site.
type Remark struct {
	Site string `json:"site"`
	Text string `json:"text"`
}

func newSummary(outcome battery.Outcome) Summary {
	return Summary{Outcome: outcome, Checks: []record.Check{}, Refused: []Remark{}, Gaps: []Remark{}, Warnings: []Warning{}}
}

func (s *Summary) remark(site string, refusal *record.Refusal, gaps []string) {
	if refusal != nil {
		s.Refused = append(s.Refused, Remark{Site: site, Text: refusal.Text})
		return
	}
	for _, gap := range gaps {
		s.Gaps = append(s.Gaps, Remark{Site: site, Text: gap})
	}
}

// Summarize sums up runs. With none, nothing has passed.
func Summarize(runs []Run) Summary {
	if len(runs) == 0 {
		return newSummary(battery.Inconclusive)
	}
	s := newSummary(battery.Passed)
	for _, run := range runs {
		s.Outcome = record.Worst(s.Outcome, run.outcome())
		s.remark(run.Site, run.Refusal, run.Gaps)
		s.Add(run.Verdicts...)
		s.Warnings = append(s.Warnings, WarningsOf(run.Site, run.Env, battery.WarningsOf(run.Verdicts))...)
		for _, v := range run.Verdicts {
			s.Checks = append(s.Checks, record.Check{Site: run.Site, Env: run.Env, Verdict: v})
		}
	}
	return s
}

// summarizeState sums up the verdicts that are held. See record.Site.Outcome for strict.
func summarizeState(state record.State, strict bool) Summary {
	s := newSummary(state.Outcome(strict))
	s.Checks = state.Checks()
	for _, check := range s.Checks {
		s.Add(check.Verdict)
	}
	for _, site := range state.Sites {
		s.remark(site.Name, site.Refusal, site.Gaps)
		if site.Refusal != nil {
			continue
		}
		for _, env := range site.Environments {
			s.Warnings = append(s.Warnings, WarningsOf(site.Name, env.Name, env.StandingWarnings())...)
		}
	}
	return s
}
