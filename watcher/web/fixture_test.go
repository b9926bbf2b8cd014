package web

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/spec"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

const (
	oldSHA = "3f9c2a17be0d4c58a6e1f0b7d92c4e85a1b6d370"
	newSHA = "b81e44d09a7c3f625d0e8b1a4c97f2d3e65a0c18"
)

func passing(modes ...battery.Mode) []battery.Verdict {
	var verdicts []battery.Verdict
	for _, mode := range modes {
		checks := [][2]string{{"contract"}, {"c1", "search_workshops"}, {"c2", "book_seat"}, {"c3", "book_seat"}, {"c4", "my_bookings"}, {"errors"}}
		switch mode {
		case battery.None:
			checks = [][2]string{{"errors"}, {"fallback"}}
		case battery.MCP:
			checks = checks[:5]
		}
		for _, c := range checks {
			verdicts = append(verdicts, battery.Verdict{Mode: mode, ID: c[0], Tool: c[1], Status: battery.Pass})
		}
	}
	return verdicts
}

// with returns the verdicts, with each of the changed ones in place of its check's.
func with(verdicts []battery.Verdict, changed ...battery.Verdict) []battery.Verdict {
	verdicts = slices.Clone(verdicts)
	for _, c := range changed {
		verdicts[slices.IndexFunc(verdicts, func(v battery.Verdict) bool { return v.Mode == c.Mode && v.ID == c.ID })] = c
	}
	return verdicts
}

func wrongEffect() battery.Verdict {
	return battery.Verdict{Mode: battery.Native, ID: "c3", Tool: "book_seat", Status: battery.Fail, Detail: "bookings: want 0, got 1"}
}

func wrongContract() battery.Verdict {
	return battery.Verdict{
		Mode: battery.Native, ID: "contract", Status: battery.Fail, Detail: "book_seat: email is now required",
		Differences: []battery.Difference{{Text: "book_seat: email is now required", Breaking: true, Want: `["workshop","name"]`, Got: `["workshop","name","email"]`}},
	}
}

func allAre(status battery.Status, detail string, mode battery.Mode) []battery.Verdict {
	verdicts := passing(mode)
	for i := range verdicts {
		verdicts[i].Status, verdicts[i].Detail = status, detail
	}
	return verdicts
}

func conditions(browser string) record.Conditions {
	return record.Conditions{Browser: record.Browser{Version: browser}, Polyfill: "@w3c/webmcp-polyfill@0.2.1", Server: "workshops 1.4.0", Seal: oldSHA}
}

func healthySite(name string) record.Site {
	now := time.Now()
	env := func(name, browser string, modes ...battery.Mode) record.Environment {
		return record.Environment{Name: name, Cycle: 1, TestedAt: now.Add(-12 * time.Minute), On: conditions(browser), Verdicts: passing(modes...)}
	}
	pages := []battery.Mode{battery.None, battery.Polyfill, battery.Native}
	site := record.Site{
		Name: name, Token: record.Token{Expiry: now.Add(88 * day)}, Gaps: []string{"no case covers cancel_booking"},
		Environments: []record.Environment{
			env(record.Installed, "156.0.8078.159", battery.Modes()...),
			env("chrome-stable", "156.0.8078.170", pages...),
			env("chrome-beta", "157.0.8120.14", pages...),
			env("chrome-dev", "158.0.8166.3", pages...),
			env(record.PolyfillLatest, "156.0.8078.159", battery.Polyfill),
			{Name: record.SDKLatest, Untested: "give the site an mcp.upgrade command for that SDK to test its releases"},
		},
	}
	site.Environments[2].ShipsOn, site.Environments[3].ShipsOn = now.Add(25*day), now.Add(53*day)
	site.Environments[4].On.Polyfill = "@w3c/webmcp-polyfill@0.3.0"
	return site
}

// breakIn makes checks fail in an environment, as a cycle would record it.
func breakIn(site *record.Site, name string, failures ...battery.Verdict) {
	env := site.Environment(name)
	env.Verdicts = with(env.Verdicts, failures...)
	for _, v := range failures {
		env.Baselines = append(env.Baselines, record.Baseline{Verdict: v, Since: time.Now().Add(-3 * time.Hour), Cause: record.BySite, Because: "deploy 41c07e2 → 9d3b5fa"})
	}
	site.Guidance = append(site.Guidance, record.Guidance{
		Site: site.Name, Env: name, Action: record.Fix, Incident: record.ChecksFail, Text: "A tool gives a wrong result or has a wrong effect. Re-freezing would hide it.",
		Command: "watcher battery --site " + site.Name + " native",
	})
}

func stateOf(sites ...record.Site) record.State {
	now := time.Now().Add(-4 * time.Minute)
	source := func(kind sources.Kind, name, version string) record.Source {
		return record.Source{ID: sources.ID{Kind: kind, Name: name}, Reading: sources.Reading{Version: version}, ReadAt: now}
	}
	return record.State{CycledAt: now, Sites: sites, Sources: []record.Source{
		source(sources.KindSpec, "webmachinelearning/webmcp", newSHA),
		source(sources.KindChrome, "stable", "156.0.8078.170"),
		source(sources.KindChrome, "beta", "157.0.8120.14"),
		source(sources.KindSDK, "modelcontextprotocol/go-sdk", "v1.8.0"),
		source(sources.KindPolyfill, "@w3c/webmcp-polyfill", "0.3.0"),
	}}
}

func screenshot(t testing.TB) []byte {
	picture := image.NewGray(image.Rect(0, 0, 1280, 400))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	var file bytes.Buffer
	must(t, png.Encode(&file, picture))
	return file.Bytes()
}

// failingCycle has something in every part of a run's page.
func failingCycle(t testing.TB, id int64) record.Cycle {
	site := healthySite("workshops")
	breakIn(&site, record.Installed, wrongContract(), wrongEffect())
	started := time.Now().Add(-3 * time.Hour)
	flip := record.Flip{Site: site.Name, Env: record.Installed, Mode: battery.Native, Kind: record.Broke, From: battery.Pass, To: battery.Fail, Cause: record.BySite}
	first, second := flip, flip
	first.ID, second.ID, second.Detail = "contract", "c3", wrongEffect().Detail
	failing := record.Run{Site: site.Name, Env: record.Installed, On: conditions("156.0.8078.159"), Repeat: "watcher battery --site workshops", Result: runner.Result{
		Verdicts: site.Environments[0].Verdicts,
		Evidence: []runner.Evidence{{Mode: battery.Native, Screenshot: screenshot(t), Console: []string{"log: 4 tools registered", "warning: book_seat ran without asking (app.js:61)"}}},
	}}
	return record.Cycle{
		ID: id, StartedAt: started, FinishedAt: started.Add(14 * time.Second), Outcome: battery.Failed,
		Headline: "A deploy broke book_seat on workshops", Flips: []record.Flip{first, second}, Guidance: site.Guidance,
		Notices: []record.Notice{{Kind: record.Refrozen, Site: site.Name, Text: "the battery was re-frozen: search takes a date"}},
		Changes: []sources.Change{{
			Source: sources.KindSpec, Name: "webmachinelearning/webmcp", From: oldSHA, To: newSHA, URL: "https://github.example/compare",
			Commits: []sources.Commit{{SHA: newSHA, Title: "Move modelContext to Document (#184)", URL: "https://github.example/commit"}, {SHA: oldSHA, Title: "Add a title to tools"}},
			Spec: &spec.Diff{Kind: spec.Breaking, Sections: []string{"Extensions to Document"}, Changes: []spec.Change{
				{Op: spec.Moved, Name: "Navigator.modelContext", To: "Document.modelContext", Breaking: true}, {Op: spec.Added, Name: "ModelContextTool.title"},
			}},
		}, {Source: sources.KindSite, Name: site.Name, From: "41c07e2", To: "9d3b5fa"}},
		Runs: []record.Run{
			{Site: site.Name, Env: record.PolyfillLatest, On: site.Environments[4].On, Result: runner.Result{Verdicts: passing(battery.Polyfill)}},
			failing,
			{Site: site.Name, Env: record.Installed, Purpose: record.Confirming, Result: runner.Result{Verdicts: with(passing(battery.Native), wrongEffect())}},
		},
	}
}

func quietCycle(id int64, at time.Time) record.Cycle {
	return record.Cycle{
		ID: id, StartedAt: at, Outcome: battery.Passed, Headline: "Chrome Beta moved; every check passes",
		Changes: []sources.Change{{Source: sources.KindChrome, Name: "beta", From: fmt.Sprint("157.0.8120.", id), To: fmt.Sprint("157.0.8120.", id+1)}},
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// storeOf returns a database in memory, where a commit costs no write to disk.
func storeOf(t testing.TB, state record.State, cycles ...record.Cycle) *store.Store {
	db, err := store.OpenExisting(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { db.Close() })
	must(t, db.Commit(t.Context(), state, record.Cycle{}, nil))
	for _, cycle := range cycles {
		must(t, db.Commit(t.Context(), state, cycle, nil))
	}
	return db
}

func handlerOf(t testing.TB, o Options) http.Handler {
	if o.Address == "" {
		o.Address = "127.0.0.1:9470"
	}
	o.Version = "1.2.3"
	handler, err := NewHandler(o)
	must(t, err)
	return handler
}

// ask calls the handler directly. Headers are pairs of name and value.
func ask(t testing.TB, handler http.Handler, method, target string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(t.Context(), method, target, nil)
	request.Host = "127.0.0.1:9470"
	for pair := range slices.Chunk(headers, 2) {
		if pair[0] == "Host" {
			request.Host = pair[1]
		}
		request.Header.Set(pair[0], pair[1])
	}
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	return response
}

// node is a part of a parsed page.
type node struct{ *html.Node }

func parse(t testing.TB, page string) node {
	root, err := html.Parse(strings.NewReader(page))
	must(t, err)
	return node{root}.all("body")[0]
}

func fetch(t testing.TB, handler http.Handler, target string) node {
	t.Helper()
	response := ask(t, handler, http.MethodGet, target)
	if response.Code != http.StatusOK {
		t.Fatalf("GET %s: %d\n%s", target, response.Code, response.Body)
	}
	return parse(t, response.Body.String())
}

// all finds elements by a selector such as "a", ".cell" or "a.cell.pass".
func (n node) all(selector string) []node {
	parts := strings.Split(selector, ".")
	var found []node
	for child := range n.Descendants() {
		classes, _ := node{child}.attr("class")
		lacks := func(class string) bool { return !slices.Contains(strings.Fields(classes), class) }
		if child.Type == html.ElementNode && (parts[0] == "" || parts[0] == child.Data) && !slices.ContainsFunc(parts[1:], lacks) {
			found = append(found, node{child})
		}
	}
	return found
}

func (n node) attr(name string) (string, bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func (n node) text() string {
	var text strings.Builder
	for child := range n.Descendants() {
		if child.Type == html.TextNode {
			text.WriteString(child.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

// tone is that of the page's headline.
func (n node) tone() tone {
	class, _ := n.all(".hero")[0].all(".icon")[0].attr("class")
	return tone(strings.TrimPrefix(class, "icon "))
}

// wantInOrder checks that the text holds each part, after the one before.
func wantInOrder(t testing.TB, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func wantTimes(t testing.TB, text, part string, want int) {
	t.Helper()
	if got := strings.Count(text, part); got != want {
		t.Errorf("%q is there %d times, want %d, in:\n%s", part, got, want, text)
	}
}
