package report

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

// mixedRun has a verdict of each status. A site wrote the text.
func mixedRun(t *testing.T, text string) Run {
	t.Helper()
	b, err := battery.Load("../../example/battery")
	if err != nil {
		t.Fatal(err)
	}
	run := Run{Battery: b, Gaps: []string{"no case covers " + text}, Screenshots: map[battery.Mode]string{battery.Native: "native.png"}}
	run.Site, run.Env, run.Repeat = "shop", record.Installed, "watcher battery"
	run.Used = runner.Used{Browser: "156.0.1.2", Server: text}
	run.Evidence = []runner.Evidence{{Mode: battery.Native, Console: []string{text}}}
	run.Verdicts = []battery.Verdict{
		{Mode: battery.None, ID: "errors", Status: battery.Pass, Detail: "no JavaScript error"},
		{Mode: battery.Native, ID: "contract", Status: battery.Fail, Fault: battery.FaultContract, Detail: "2 differences", Notes: []string{text},
			Differences: []battery.Difference{{Text: "email is now required", Breaking: true}, {Text: text}}},
		{Mode: battery.Native, ID: "c1", Tool: "search_workshops", Status: battery.Known, Detail: text},
		{Mode: battery.Native, ID: "c3", Tool: "book_seat", Status: battery.Skip, Detail: "it has effects"},
		{Mode: battery.MCP, ID: "contract", Status: battery.Error, Detail: "status 503"},
	}
	return run
}

func asText(run Run, colour bool) string {
	var out strings.Builder
	text := NewText(&out, colour)
	show := text.Begin(run)
	for _, v := range run.Verdicts {
		show(v)
	}
	text.End(run)
	text.Outcome(Summarize([]Run{run}))
	return out.String()
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestText(t *testing.T) {
	run := mixedRun(t, "words")
	equal(t, asText(run, false), `shop on installed
  pass   none      errors                      no JavaScript error
  FAIL   native    contract                    2 differences
         ↳ email is now required (breaking)
         ↳ words (compatible)
         ↳ words
  known  native    c1        search_workshops  words
  skip   native    c3        book_seat         it has effects
  ERROR  mcp       contract                    status 503

  native fails
    console     words
    screenshot  native.png
    repeat      watcher battery native

  Ran on Chrome 156.0.1.2 · words
  Note: no case covers words

FAIL  1/5 pass, 1 fail, 1 could not run, 1 skipped, 1 known
`)
	coloured := asText(run, true)
	equal(t, strings.Contains(coloured, "\x1b[31mFAIL\x1b[0m"), true)
	equal(t, regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(coloured, ""), asText(run, false))
}

func TestKitCallsOnlyAPassOK(t *testing.T) {
	var out strings.Builder
	must(t, Kit(&out, []Run{mixedRun(t, "words")}))
	equal(t, out.String(), `ok [sem] sem erros de JavaScript · no JavaScript error
FALHA [nativo] contrato: 4 ferramentas com as anotações congeladas · 2 differences
CONHECIDA [nativo] c1 search_workshops · words
PULADO [nativo] c3 book_seat · it has effects
FALHA [mcp] contrato: 2 ferramentas com as anotações congeladas · não testado: status 503
AVISO: no case covers words
BATERIA: 1/5 ok
`)
}

func TestJUnitIsGreenOnlyForAPass(t *testing.T) {
	only := func(from, to int) Run {
		run := mixedRun(t, "words")
		run.Verdicts = run.Verdicts[from:to]
		return run
	}
	for _, c := range []struct {
		run  Run
		want junitCounts
	}{
		{only(0, 1), junitCounts{Tests: 1}},
		{only(0, 5), junitCounts{Tests: 5, Failures: 1, Errors: 1, Skipped: 2}},
		{only(3, 4), junitCounts{Tests: 2, Errors: 1, Skipped: 1}},
		{Run{Refusal: &record.Refusal{Text: "cases.yaml was changed"}}, junitCounts{Tests: 1, Errors: 1}},
	} {
		var out strings.Builder
		var read junitReport
		must(t, JUnit(&out, []Run{c.run}))
		must(t, xml.Unmarshal([]byte(out.String()), &read))
		equal(t, []junitCounts{read.junitCounts, read.Suites[0].junitCounts}, []junitCounts{c.want, c.want})
		equal(t, strings.Count(out.String(), "<error "), c.want.Errors)
	}
}

func TestOthersTextStaysText(t *testing.T) {
	const odd = "marker\x1b]0;title\a\u009b2J\u202e\U000e0041\x00\r\nok [nativo] ]]><b>"
	run := mixedRun(t, odd)
	guidance := []record.Guidance{{Site: "shop", Text: odd, Evidence: []string{odd}, Command: odd, Known: odd}}
	cycle := record.Cycle{
		Headline: odd, Runs: []record.Run{run.Run}, Guidance: guidance, Flips: []record.Flip{{ID: odd}},
		Changes:    []sources.Change{{To: odd, URL: odd, Notes: []string{odd}, Commits: []sources.Commit{{Title: odd}}}},
		Unreadable: []record.Unreadable{{Error: odd}}, Notices: []record.Notice{{Text: odd}},
	}
	status := NewStatus(record.State{
		CycledAt: time.Now(), Sources: []record.Source{{Reading: sources.Reading{Version: odd}, Error: odd}},
		Sites: []record.Site{
			{Guidance: guidance, Gaps: run.Gaps, Environments: []record.Environment{{Name: record.Installed, Verdicts: run.Verdicts}, {Untested: odd}}},
			{Refusal: &record.Refusal{Text: odd}},
		},
	}, []store.Outgoing{{Attempt: store.Attempt{Error: odd}}}, false)

	var past, now, kit, junit, encoded strings.Builder
	text := NewText(&past, false)
	text.Cycle(cycle)
	text.History([]record.Cycle{cycle})
	text.Checked(cycle)
	NewText(&now, false).Status(status)
	must(t, errors.Join(Kit(&kit, []Run{run}), JUnit(&junit, []Run{run}), JSON(&encoded, cycle)))
	for name, out := range map[string]string{
		"battery": asText(run, false), "cycle": past.String(), "status": now.String(), "kit": kit.String(), "junit": junit.String(), "json": encoded.String(),
	} {
		if !strings.Contains(out, "marker") || strings.ContainsAny(out, "\x1b\a\u009b\u202e\U000e0041\x00\r") || strings.Contains(out, "\nok [nativo]") {
			t.Errorf("%s: %q", name, out)
		}
	}
	var decoded record.Cycle
	must(t, json.Unmarshal([]byte(encoded.String()), &decoded))
	equal(t, decoded.Headline, odd)
	must(t, xml.Unmarshal([]byte(junit.String()), new(junitReport)))
}

func TestNothingRunIsNoPass(t *testing.T) {
	equal(t, Summarize(nil).Outcome, battery.Inconclusive)
	equal(t, NewStatus(record.State{}, nil, false).Outcome, battery.Inconclusive)
}

func TestAFailedWriteIsReported(t *testing.T) {
	closed, err := os.Create(t.TempDir() + "/report")
	must(t, errors.Join(err, closed.Close()))
	runs := []Run{mixedRun(t, "words")}
	for _, err := range []error{Kit(closed, runs), JUnit(closed, runs), JSON(closed, Summarize(runs))} {
		equal(t, errors.Is(err, os.ErrClosed), true)
	}
}

func TestAnEnvironmentThatOwesARunIsNoPass(t *testing.T) {
	modes := []battery.Mode{battery.MCP}
	for name, owe := range map[string]func(*record.Site){
		"a mode":      func(s *record.Site) { s.Environments[0].Owed = modes },
		"its effects": func(s *record.Site) { s.Environments[0].EffectsOwed = modes },
		"a deploy":    func(s *record.Site) { s.Changes = []sources.Change{{Source: sources.KindSite}} },
	} {
		site := record.Site{Environments: []record.Environment{{Name: record.Installed, Verdicts: []battery.Verdict{{Mode: battery.MCP, Status: battery.Pass}}}}}
		owe(&site)
		status := NewStatus(record.State{Sites: []record.Site{site}}, nil, false)
		if got := status.Environments[0].Outcome; got != battery.Inconclusive {
			t.Errorf("owing %s: want inconclusive, got %s", name, got)
		}
	}
}

func TestAFailureOnABorrowedLoginIsRepeatedWithItsLender(t *testing.T) {
	run := mixedRun(t, "text")
	run.SharesLogin, run.Verdicts[0].Status = true, battery.Fail
	run.Evidence = append(run.Evidence, runner.Evidence{Mode: battery.None})
	for _, want := range []string{"watcher battery none native\n", "watcher battery native\n"} {
		if got := asText(run, false); !strings.Contains(got, want) {
			t.Errorf("want %q in\n%s", want, got)
		}
	}
}
