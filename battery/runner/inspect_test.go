package runner_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/example"
)

func bare() *battery.Battery {
	return &battery.Battery{Contract: battery.Contract{Page: map[string]battery.FrozenTool{}, Server: map[string]battery.FrozenTool{}}}
}

func TestWhatIsInspectedPasses(t *testing.T) {
	t.Parallel()
	job := exampleJob(t)
	job.Battery = bare()
	job.Battery.Contract.Lifecycle = map[battery.Mode]battery.Lifecycle{}
	job.Site.Files = edited(t, job.Site.Files, "app.js", "\nstart();", "\nstart(); setTimeout(() => offer([{...myBookings, name: 'late'}]), 400);")
	offer, err := shared.Inspect(t.Context(), job)
	if err != nil || len(offer.Page) != 5 || len(offer.Server) != 2 || len(offer.Lifecycle) != 2 || offer.Protocol != "2026-07-28" {
		t.Fatalf("got %+v, %v", offer, err)
	}
	if !slices.Contains(offer.Uncarried, "outputSchema") {
		t.Errorf("the browser is said to drop only %v", offer.Uncarried)
	}
	contract, err := battery.NewContract(offer, "")
	if err != nil {
		t.Fatal(err)
	}
	job.Battery = readBattery(t, folder(map[string]string{"contract.json": string(contract)}))
	want(t, run(t, shared, job), "lifecycle pass: 5 → 6 → 5")
}

func TestInspectWalksTheRoutes(t *testing.T) {
	t.Parallel()
	offer, err := shared.Inspect(t.Context(), fixture{page: router, contract: routerContract}.job(t))
	if err != nil || len(offer.Page) != 1 || len(offer.Routes["cart"]) != 2 || offer.Server != nil || offer.Lifecycle != nil {
		t.Errorf("got %+v, %v", offer, err)
	}
}

func TestInspectSaysWhatItSawInPlaceOfTools(t *testing.T) {
	t.Parallel()
	oldName := exampleJob(t)
	oldName.Site.Files = example.WithOldName(oldName.Site.Files)
	page := func(text string) runner.Job {
		return fixture{page: text, tools: "a", files: map[string]string{"login.html": prelude}}.job(t)
	}
	for seen, job := range map[string]runner.Job{
		"reads navigator.modelContext":               oldName,
		"no script looked for document.modelContext": page(""),
		"boom is not defined":                        page("<script>boom()</script>"),
		"could not register a b":                     page(`<script>tool("a b").catch(() => {})</script>`),
		"/login.html, so it may need a login":        page(`<script>location = "login.html"</script>`),
	} {
		job.Battery = bare()
		offer, err := shared.Inspect(t.Context(), job)
		if _, ok := errors.AsType[*runner.NoToolsError](err); !ok || !strings.Contains(err.Error(), seen) || len(offer.Server) != 2 {
			t.Errorf("want %q, got %v and %d tools of the server", seen, err, len(offer.Server))
		}
	}
}

func TestServerTools(t *testing.T) {
	t.Parallel()
	tools, err := runner.ServerTools(t.Context(), *exampleJob(t).Environment.Server, patient)
	if err != nil || len(tools) != 2 {
		t.Errorf("got %v, %v", tools, err)
	}
	if _, err := runner.ServerTools(t.Context(), runner.Server{Command: []string{"false"}}, patient); err == nil {
		t.Error("a server that exits had tools")
	}
}

func TestSampleGivesAnswersAsTheyAre(t *testing.T) {
	t.Parallel()
	job := fixture{
		page: `<script>tool("echo", (input) => input); tool("throws", () => { throw new Error("no") });
			tool("hangs", () => new Promise(() => {})); tool("leaves", () => { location = "next.html" })</script>`,
		files: map[string]string{"next.html": prelude}, tools: "echo throws hangs leaves",
	}.job(t)
	job.Site.Timeout = brief
	input := map[string]any{"n": 1.0}
	for mode, want := range map[battery.Mode][]runner.Sample{
		native: {{Tool: "throws"}, {Tool: "hangs", Hung: true}, {Tool: "leaves"}, {Tool: "echo", Input: input, Answer: input, WentBack: true}},
		mcp:    {{Tool: "search_workshops", Input: map[string]any{"topic": "juggling"}}},
	} {
		var got []runner.Sample
		for _, sample := range want {
			got = append(got, runner.Sample{Tool: sample.Tool, Input: sample.Input})
		}
		if err := shared.Sample(t.Context(), job, mode, got); err != nil || !cmp.Equal(want, got) {
			t.Errorf("%s: %v\n%s", mode, err, cmp.Diff(want, got))
		}
	}
}
