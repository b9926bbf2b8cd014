package report

import (
	"cmp"
	"fmt"
	"strconv"

	"webmcp-watcher/internal/words"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
)

// History writes a line for each cycle.
func (t *Text) History(cycles []record.Cycle) {
	rows := [][]cell{{{"RUN", bold}, {"STARTED", bold}, {"OUTCOME", bold}, {"WHAT HAPPENED", bold}}}
	for _, c := range cycles {
		rows = append(rows, []cell{
			{text: strconv.FormatInt(c.ID, 10)}, {text: Moment(c.StartedAt)}, {string(c.Outcome), styleOf(c.Outcome)}, {text: c.Headline},
		})
	}
	t.table("", rows)
}

// Cycle writes one cycle whole.
func (t *Text) Cycle(c record.Cycle) {
	t.Heading("Run %d: %s", c.ID, c.Headline)
	t.table("", [][]cell{{{text: Moment(c.StartedAt)}, {string(c.Outcome), styleOf(c.Outcome)}}})
	t.Blank()
	t.section("What changed", changeLines(c))
	t.flips(c.Flips)

	var notes []string
	for _, u := range c.Unreadable {
		notes = append(notes, fmt.Sprintf("%s %s could not be read: %s", u.Source, u.Name, u.Error))
	}
	for _, n := range c.Notices {
		if n.Site != "" {
			n.Text = n.Site + ": " + n.Text
		}
		notes = append(notes, n.Text)
	}
	t.section("Notes", notes)
	t.guidance(c.Guidance)

	for _, run := range c.Runs {
		t.Heading("%s", joined(run.Site+" on "+run.Env, string(run.Purpose), string(run.Reason), record.TallyOf(run.Verdicts).Score()))
		if run.SharedWith != "" {
			t.Printf("  The same build as %s, and so the same run.", run.SharedWith)
			t.Blank()
			continue
		}
		t.verdicts(run.Verdicts)
		t.End(Run{Run: run})
	}
}

func changeLines(c record.Cycle) []string {
	var lines []string
	for _, change := range c.Changes {
		lines = append(lines, joined(changeText(change), change.URL))
		for _, commit := range change.Commits {
			lines = append(lines, "  "+words.Short(commit.SHA)+" "+commit.Title)
		}
		if diff := change.Spec; diff != nil {
			lines = append(lines, "  kind: "+string(diff.Kind))
			for _, idl := range diff.Changes {
				lines = append(lines, "  "+idl.String())
			}
			for _, section := range diff.Sections {
				lines = append(lines, "  section: "+section)
			}
		}
		for _, note := range change.Notes {
			lines = append(lines, "  "+note)
		}
	}
	return lines
}

func (t *Text) flips(flips []record.Flip) {
	if len(flips) == 0 {
		return
	}
	t.Heading("Flips")
	var rows [][]cell
	for _, f := range flips {
		cause := "cause: " + string(f.Cause)
		if f.Suspect {
			cause = "suspect: " + string(f.Cause)
		}
		if f.Unconfirmed {
			cause += ", unconfirmed"
		}
		rows = append(rows, []cell{
			{string(f.Kind), styleOf(f.To)}, {text: f.Site}, {text: f.Env}, {text: string(f.Mode)}, {text: f.ID},
			{text: fmt.Sprintf("%s → %s", cmp.Or(f.From, "new"), cmp.Or(f.To, "gone"))}, {text: cause},
		})
	}
	t.table("  ", rows)
	t.Blank()
}

func (t *Text) guidance(guidance []record.Guidance) {
	if len(guidance) == 0 {
		return
	}
	t.Heading("What to do")
	for _, g := range guidance {
		where := g.Site + prefixed(" on ", g.Env)
		if g.Action != record.NoAction {
			where = joined(string(g.Action), where)
		}
		t.Printf("  %s: %s", where, g.Text)
		for _, line := range g.Evidence {
			t.Printf("    ↳ %s", line)
		}
		t.block("    ↳ ", g.URL)
		t.block("    ↳ ", g.PullRequest)
		t.block("      ", g.Command)
		t.block("      ", g.Known)
		t.block("    ↳ to find the first release that does this: ", g.Bisect)
	}
	t.Blank()
}

func (t *Text) section(title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	t.Heading("%s", title)
	for _, line := range lines {
		t.Printf("  %s", line)
	}
	t.Blank()
}

// Checked says in a few lines what a cycle did, since many have no message.
func (t *Text) Checked(c record.Cycle) {
	for _, change := range c.Changes {
		t.Printf("Changed: %s", changeText(change))
	}
	switch {
	case len(c.Runs) == 0:
		t.Printf("The battery did not run. These are the verdicts held:")
	case c.ID != 0:
		t.Printf("The battery ran; `watcher show %d` has each check.", c.ID)
	}
}

func changeText(c sources.Change) string {
	return fmt.Sprintf("%s %s: %s → %s", c.Source, c.Name, words.Short(c.From), words.Short(c.To))
}
