package notify_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/notify"
)

func TestSlackLayout(t *testing.T) {
	eachSlack(t, func(t *testing.T, s *fakeslack.Server, sender notify.Sender) {
		deliver(t, sender, alert(), notify.Progress{})
		got := only(t, s)
		want := fakeslack.Posted{
			Channel: s.Channel, TS: got.TS, ID: "m-1",
			Text: ":red_circle: Chrome Beta 161 breaks workshops\nWhat changed\nChrome Beta 160 → 161\n" +
				"Broke in native\ncontract: 0 registered\nc1: tool missing\nWhat to do\nRe-freeze:\n" + command +
				"\nFull report · watcher message m-1",
			Code:  []string{command},
			Links: []string{"https://example.org/161", "https://watcher.example.org/runs/7"},
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func printed(t *testing.T, m notify.Message) string {
	t.Helper()
	var out strings.Builder
	deliver(t, notify.NewPrinter(&out), m, notify.Progress{})
	return out.String()
}

func TestPrinterLayout(t *testing.T) {
	m := threaded()
	m.Sections = append(m.Sections, notify.Section{Title: "Or accept it", Lines: []notify.Line{{Text: "known:\n  - id: c1\n", Code: true}}})
	want := `✗ Chrome Beta 161 breaks workshops

  What changed
    • Chrome Beta 160 → 161
      https://example.org/161

  Broke in native
    • contract: 0 registered
    • c1: tool missing

  What to do
    • Re-freeze:
        ` + command + `

  Or accept it
────────────────────────────────────────────────────────────
known:
  - id: c1
────────────────────────────────────────────────────────────

  Full report: https://watcher.example.org/runs/7

`
	if diff := cmp.Diff(want, printed(t, m)); diff != "" {
		t.Error(diff)
	}
}

func TestUpstreamTextStaysText(t *testing.T) {
	const title = "<!channel> <@U1> <https://example.org|click> *b* &amp; https://example.org/x"
	const snippet = "a:\n\t```\n  <b> & `c`  \n"
	m := notify.Message{ID: "m-1", Headline: title, Link: "javascript:alert(1)", Sections: []notify.Section{{Title: title, Lines: []notify.Line{
		{Text: "one\n✓ two \x1b[2J \u202eowt"},
		{Text: "posing", URL: "https://github.com@example.org/"},
		{Text: snippet, Code: true},
	}}}}
	const tamed = `one ✓ two \u001b[2J \u202eowt`
	contains(t, printed(t, m), title, tamed, snippet)
	eachSlack(t, func(t *testing.T, s *fakeslack.Server, sender notify.Sender) {
		deliver(t, sender, m, notify.Progress{})
		got := only(t, s)
		contains(t, got.Text, title, tamed)
		if len(got.Mentions)+len(got.Links) > 0 || !slices.Equal(got.Code, []string{snippet}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestLongSectionsShrinkFairly(t *testing.T) {
	m := alert()
	m.Sections = append([]notify.Section{{Title: "A", Lines: numbered("a", 400)}, {Title: "B", Lines: numbered("b", 100)}}, m.Sections...)
	eachSlack(t, func(t *testing.T, s *fakeslack.Server, sender notify.Sender) {
		deliver(t, sender, m, notify.Progress{})
		got := only(t, s)
		shown := strings.Count(got.Text, "\na-")
		if shown < 20 || strings.Count(got.Text, "\nb-") != shown || got.Plain {
			t.Errorf("want blocks with equal shares of 20 lines or more, got:\n%s", got.Text)
		}
		contains(t, got.Text, fmt.Sprintf("and %d more", 400-shown), fmt.Sprintf("and %d more", 100-shown), "c1: tool missing", command)
	})
}

func TestGuidanceIsCutLast(t *testing.T) {
	for _, advised := range []int{1, 100} {
		m := alert()
		advice := m.Sections[2]
		m.Sections = nil
		for i := range 100 {
			m.Sections = append(m.Sections, notify.Section{Title: fmt.Sprint("site ", i), Lines: numbered("c", 5)})
		}
		m.Sections = append(m.Sections, slices.Repeat([]notify.Section{advice}, advised)...)
		s := fakeslack.New(t)
		deliver(t, newWebhook(s), m, notify.Progress{})
		got := only(t, s)
		sites := strings.Count(got.Text, "\nsite ")
		contains(t, got.Text, command, fmt.Sprintf("and %d more sections", 100+advised-sites-len(got.Code)))
		if (sites > 0) != (advised == 1) || len(got.Code) != strings.Count(got.Text, "What to do") {
			t.Errorf("%d advised: got:\n%s", advised, got.Text)
		}
	}
}

func TestCodeIsWholeOrAbsent(t *testing.T) {
	m := alert()
	m.Sections[2].Lines = []notify.Line{{Text: strings.Repeat("x", 5000), Code: true}, {Text: "echo '```'", Code: true}, {Text: command, Code: true}}
	eachSlack(t, func(t *testing.T, s *fakeslack.Server, sender notify.Sender) {
		s.Inject(fakeslack.Refuse("invalid_blocks").Once())
		deliver(t, sender, m, notify.Progress{})
		got := only(t, s)
		contains(t, got.Text, "5000 bytes to paste do not fit", "10 bytes to paste do not fit", command)
		if strings.Contains(got.Text, "xx") || strings.Contains(got.Text, "echo '") {
			t.Errorf("part of a command is shown:\n%s", got.Text)
		}
	})
}

// generator makes messages out of what is known to upset Slack and terminals.
type generator struct{ *rand.Rand }

func (g generator) size(usual, rare int) int {
	if g.IntN(12) == 0 {
		return g.IntN(rare)
	}
	return g.IntN(usual)
}

func (g generator) text() string {
	pieces := []string{
		"<!here>", "<@U1>", "<#C1>", "<https://stray.example|x>", "https://stray.example/", "```", "`", "*", "&", "<", ">", "&lt;",
		"\n", "\r", "\t", " ", "\x00", "\x1b[31m", "\u009b", "\u202e", "\u2066", "\u2028", "\U000e0041", "\xff", "é", "👩‍💻", "word",
	}
	var out strings.Builder
	for range g.size(4, 12) {
		out.WriteString(strings.Repeat(pieces[g.IntN(len(pieces))], 1+g.size(2, 400)))
	}
	return out.String()
}

func (g generator) address() string {
	return []string{"", "", "javascript:x", "//stray.example", "https://meant.example/?q=" + g.text()}[g.IntN(5)]
}

func (g generator) sections() []notify.Section {
	sections := make([]notify.Section, g.size(4, 70))
	for i := range sections {
		sections[i] = notify.Section{Title: g.text(), Keep: g.IntN(3) == 0}
		for range g.size(5, 30) {
			line := notify.Line{Text: g.text(), URL: g.address()}
			if g.IntN(4) == 0 {
				line = notify.Line{Text: "BEGIN" + line.Text + "END", Code: true}
			}
			sections[i].Lines = append(sections[i].Lines, line)
		}
	}
	return sections
}

func acts(r rune) bool {
	return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl)
}

func TestAnyMessageFitsAndStaysInert(t *testing.T) {
	for seed := range uint64(32) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		m := notify.Message{ID: "id" + g.text(), Headline: g.text(), Link: g.address(), Sections: g.sections(), Details: g.sections()}
		s := fakeslack.New(t)
		sender := []notify.Sender{newBot(s), newWebhook(s)}[seed%2]
		plain := seed%4 > 1
		if plain {
			s.Inject(fakeslack.Refuse("invalid_blocks").Once())
		}
		if _, err := sender.Send(t.Context(), m, notify.Progress{}); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for i, got := range s.Messages() {
			stray := slices.ContainsFunc(got.Links, func(link string) bool { return !strings.HasPrefix(link, "https://meant.example/") })
			switch {
			case got.Plain != (plain && i == 0):
				t.Errorf("seed %d: Slack rejected the blocks of post %d", seed, i)
			case got.Plain && !slices.Equal(got.Code, []string{got.Text}):
				t.Errorf("seed %d: text got out of the code block: %q", seed, got.Text)
			case stray || len(got.Mentions) > 0:
				t.Errorf("seed %d: links %q, mentions %q", seed, got.Links, got.Mentions)
			case strings.ContainsFunc(got.Text, acts):
				t.Errorf("seed %d: control character in %q", seed, got.Text)
			case strings.Count(got.Text, "BEGIN") != strings.Count(got.Text, "END"):
				t.Errorf("seed %d: code was cut: %q", seed, got.Text)
			}
		}
		var out strings.Builder
		must(notify.NewPrinter(&out).Send(t.Context(), m, notify.Progress{}))
		if strings.ContainsFunc(out.String(), acts) || !utf8.ValidString(out.String()) {
			t.Errorf("seed %d: printed %q", seed, out.String())
		}
	}
}

// An outbox written by one release is read by the next.
func TestStoredFormIsStable(t *testing.T) {
	lines := []notify.Line{{Text: "t", URL: "u", Code: true}}
	got := must(json.Marshal([]any{
		notify.Message{
			ID: "i", Created: time.Unix(0, 0).UTC(), Headline: "h", Tone: notify.Good, Link: "l", ReplyTo: "r",
			Sections: []notify.Section{{Title: "s", Lines: lines, Keep: true}}, Details: []notify.Section{{Title: "d"}},
			Images: []notify.Image{{Name: "n", Title: "t", PNG: []byte{1}}},
		},
		notify.Progress{Posted: true, Thread: "1.2", Channel: "C", Parts: 1, Tries: 2, Uncertain: true, Warnings: []string{"w"}},
	}))
	want := `[{"id":"i","created":"1970-01-01T00:00:00Z","headline":"h","tone":"good",` +
		`"sections":[{"title":"s","lines":[{"text":"t","url":"u","code":true}],"keep":true}],"details":[{"title":"d"}],` +
		`"images":[{"name":"n","title":"t","png":"AQ=="}],"link":"l","reply_to":"r"},` +
		`{"posted":true,"thread":"1.2","channel":"C","parts":1,"tries":2,"uncertain":true,"warnings":["w"]}]`
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Error(diff)
	}
}
