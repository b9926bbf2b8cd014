package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

// Status is what is known now.
type Status struct {
	Summary
	CycledAt time.Time `json:"cycled_at,omitzero"`
	TestedAt time.Time `json:"tested_at,omitzero"`
	// Overdue says that cycles have stopped, so that all of this may be out of date.
	Overdue bool `json:"overdue,omitempty"`
	// Awaited has a sentence for each site whose verdicts, if any, are from before the latest change.
	Awaited []string `json:"awaited,omitempty"`
	// Incidents are those that are open, the most urgent first.
	Incidents    []record.Incident `json:"incidents"`
	Environments []Environment     `json:"environments"`
	Sources      []Source          `json:"sources"`
	Guidance     []record.Guidance `json:"guidance"`
	Waiting      []Waiting         `json:"waiting"`
	// Snoozed says, by site, until when its reminders are silenced.
	Snoozed map[string]time.Time `json:"snoozed,omitempty"`
}

// Environment is how one site stands in one environment.
type Environment struct {
	Site string `json:"site"`
	Env  string `json:"env"`
	record.Tally
	// Untested says why it has no verdicts. Outcome is then empty, unless a failure is still open.
	Outcome  battery.Outcome   `json:"outcome,omitempty"`
	Untested string            `json:"untested,omitempty"`
	TestedAt time.Time         `json:"tested_at,omitzero"`
	Run      int64             `json:"run,omitempty"`
	On       record.Conditions `json:"on,omitzero"`
	ShipsOn  time.Time         `json:"ships_on,omitzero"`
}

// Source is a source's last reading, and why the last attempt failed, if it did.
type Source struct {
	sources.ID
	Version string    `json:"version"`
	ReadAt  time.Time `json:"read_at,omitzero"`
	Error   string    `json:"error,omitempty"`
}

// Waiting is a message that has not been delivered yet.
type Waiting struct {
	ID       string    `json:"id"`
	Created  time.Time `json:"created"`
	Headline string    `json:"headline"`
	Error    string    `json:"error,omitempty"`
}

// NewStatus gathers a state and its outbox. A message that waits makes a pass inconclusive.
func NewStatus(state record.State, waiting []store.Outgoing, strict bool) Status {
	s := Status{
		Summary: summarizeState(state, strict), CycledAt: state.CycledAt, TestedAt: state.TestedAt(), Incidents: state.Incidents(),
		Environments: []Environment{}, Sources: []Source{}, Guidance: []record.Guidance{}, Waiting: []Waiting{},
	}
	for _, site := range state.Sites {
		s.Guidance = append(s.Guidance, site.Guidance...)
		if awaits := site.Awaits(); awaits != "" {
			s.Awaited = append(s.Awaited, site.Name+" "+awaits)
		}
		if site.Refusal != nil {
			continue
		}
		for _, env := range site.Environments {
			e := Environment{
				Site: site.Name, Env: env.Name, Tally: record.TallyOf(env.Verdicts), Untested: env.Untested,
				TestedAt: env.TestedAt, Run: env.Cycle, On: env.On, ShipsOn: env.ShipsOn,
			}
			switch {
			case site.FailsIn(env):
				e.Outcome = battery.Failed
			case len(env.Verdicts) > 0:
				e.Outcome = battery.OutcomeOf(env.Verdicts)
				if site.OwesRun(env) {
					e.Outcome = battery.Inconclusive
				}
			}
			s.Environments = append(s.Environments, e)
		}
	}
	for _, source := range state.Sources {
		s.Sources = append(s.Sources, Source{ID: source.ID, Version: source.Reading.Version, ReadAt: source.ReadAt, Error: source.Error})
	}
	for _, out := range waiting {
		s.Waiting = append(s.Waiting, Waiting{out.Message.ID, out.Message.Created, out.Message.Headline, out.Attempt.Error})
		s.Outcome = record.Worst(s.Outcome, battery.Inconclusive)
	}
	return s
}

// MarkOverdue records that cycles have stopped. What is held is then no pass.
func (s *Status) MarkOverdue() {
	s.Overdue, s.Outcome = true, record.Worst(s.Outcome, battery.Inconclusive)
}

// Status writes all that is known.
func (t *Text) Status(s Status) {
	if s.CycledAt.IsZero() {
		t.Printf("The first cycle has not ended.")
	} else {
		t.Printf("The last cycle ended at %s.", Moment(s.CycledAt))
	}
	t.Blank()
	t.Heading("Sources")
	t.Readings(s)
	t.Blank()
	var wrong []record.Check
	for _, check := range s.Checks {
		if check.Status == battery.Fail || check.Status == battery.Error {
			wrong = append(wrong, check)
		}
	}
	t.checks(wrong)
	t.guidance(s.Guidance)
	t.section("Warnings", s.WarningLines())
	var notes []string
	for _, gap := range s.Gaps {
		notes = append(notes, gap.Site+": "+gap.Text)
	}
	for _, site := range slices.Sorted(maps.Keys(s.Snoozed)) {
		notes = append(notes, fmt.Sprintf("%s: reminders are snoozed until %s", site, Moment(s.Snoozed[site])))
	}
	t.section("Notes", notes)
	t.Standing(s)
}

// Readings writes a line for each source.
func (t *Text) Readings(s Status) {
	var rows [][]cell
	for _, source := range s.Sources {
		rows = append(rows, []cell{
			{text: string(source.Kind)}, {text: source.Name}, {text: cmp.Or(words.Short(source.Version), "never read")},
			{prefixed("cannot be read: ", source.Error), yellow},
		})
	}
	t.table("  ", rows)
}

// Modes writes a line for each mode, with the first thing that went wrong in it.
func (t *Text) Modes(checks []record.Check) {
	var rows [][]cell
	for _, mode := range battery.Modes() {
		var verdicts []battery.Verdict
		var why string
		for _, check := range checks {
			if check.Mode != mode || check.Env != record.Installed {
				continue
			}
			if verdicts = append(verdicts, check.Verdict); check.Status != battery.Pass {
				why = cmp.Or(why, check.Detail)
			}
		}
		rows = append(rows, []cell{{text: string(mode)}, {record.TallyOf(verdicts).Score(), styleOf(battery.OutcomeOf(verdicts))}, {text: why}})
	}
	t.table("  ", rows)
}

// checks writes verdicts under the site and environment that they belong to.
func (t *Text) checks(checks []record.Check) {
	for len(checks) > 0 {
		var verdicts []battery.Verdict
		first := checks[0]
		for ; len(checks) > 0 && checks[0].Site == first.Site && checks[0].Env == first.Env; checks = checks[1:] {
			verdicts = append(verdicts, checks[0].Verdict)
		}
		t.Heading("%s on %s", first.Site, first.Env)
		t.verdicts(verdicts)
		t.Blank()
	}
}

func (t *Text) verdicts(verdicts []battery.Verdict) {
	row := t.verdictRows(verdicts)
	for _, v := range verdicts {
		row(v)
	}
}

// Standing writes a line for each site and environment, whatever else bears on the outcome, and then that.
func (t *Text) Standing(s Status) {
	var rows [][]cell
	for _, e := range s.Environments {
		outcome, detail := cell{"untested", faint}, cell{e.Untested, faint}
		if e.Outcome != "" {
			outcome = cell{string(e.Outcome), styleOf(e.Outcome)}
		}
		if e.Total > 0 {
			detail = cell{text: joined(e.Score(), e.version(), "tested "+Moment(e.TestedAt))}
		}
		if e.Outcome == battery.Failed && e.Failed == 0 {
			detail.text = joined("an earlier failure is still open", detail.text)
		}
		detail.text = joined(detail.text, e.ships(s.CycledAt))
		rows = append(rows, []cell{{text: e.Site}, {text: e.Env}, outcome, detail})
	}
	for _, r := range s.Refused {
		rows = append(rows, []cell{{text: r.Site}, {}, {string(battery.Refused), red}, {text: r.Text}})
	}
	t.table("", rows)
	for _, i := range s.Incidents {
		t.Printf("Open since %s: %s", Moment(i.Since), joined(i.Site+" on "+i.Env, cmp.Or(i.Summary, string(i.Kind)), evidenceOf(i)))
	}
	for _, sentence := range s.Awaited {
		t.Printf("%s.", sentence)
	}
	if s.Overdue {
		t.Printf("No cycle has ended since %s, although the schedule has had several. Try: watcher check-now", Moment(s.CycledAt))
	}
	for _, source := range s.Sources {
		if source.Error != "" {
			t.Printf("Unreadable: %s %s", source.Kind, source.Name)
		}
	}
	for _, message := range s.Waiting {
		t.Printf("Not delivered yet: %s", joined(message.Headline, message.Error))
	}
	t.Blank()
	t.Outcome(s.Summary)
}

func evidenceOf(incident record.Incident) string {
	if incident.Run == 0 {
		return ""
	}
	return fmt.Sprint("watcher show ", incident.Run)
}

func (e Environment) ships(now time.Time) string {
	switch {
	case e.ShipsOn.IsZero():
		return ""
	case e.ShipsOn.After(now):
		return "ships " + e.ShipsOn.Format(time.DateOnly)
	}
	return "was due to ship " + e.ShipsOn.Format(time.DateOnly)
}

// version names the thing that the environment is there to test.
func (e Environment) version() string {
	// Of a browser, the whole version matters, and the title has only the milestone.
	if kind, ok := candidate.Of(e.Env); ok && kind.Version(e.On) != e.On.Browser.Version {
		return kind.Title(e.Env, e.On)
	}
	return prefixed(e.On.Browser.Name()+" ", e.On.Browser.Version)
}
