package draft

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
)

// shop has a cart and a help page. With direct, each can be loaded by its address.
func shop(direct bool) planner {
	view := func(name string, tools ...battery.Tool) runner.View {
		return runner.View{Address: "/shop/" + name + ".html", Steps: []battery.Step{{Click: "#" + name}}, Direct: direct, Tools: tools}
	}
	p := planner{unfit: christmas, offer: battery.Offer{Page: []battery.Tool{{Name: "search", Annotations: readOnly}, {Name: "add"}}}}
	p.site = layoutOf(runner.SiteMap{Start: runner.View{Address: "/shop/", Direct: direct}, Routes: []runner.View{
		view("cart", battery.Tool{Name: "add"}, battery.Tool{Name: "list"}, battery.Tool{Name: "pay", Annotations: map[string]any{"consequentialHint": true}}),
		view("help", battery.Tool{Name: "faq", Annotations: readOnly}),
	}})
	p.site.addTo(&p.offer)
	return p
}

// wantCases takes each running case as its id, its steps, and whether a site without effects runs it.
func wantCases(t *testing.T, p planner, want ...string) {
	t.Helper()
	_, text := casesFile(planned(p))
	b := read(t, t.TempDir(), p.offer, text, "")
	var got []string
	for _, c := range b.Cases {
		got = append(got, strings.TrimSpace(c.ID+" "+stepsInLine(c.Before)+map[bool]string{true: " safe"}[b.Safe(c, battery.PageSurface)]))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s\n%s", diff, text)
	}
}

func TestCasesLeadToTheirToolsAndEndOnTheStartPage(t *testing.T) {
	p := shop(true)
	p.safe = []string{"list", "pay"}
	wantCases(t, p, `list [{goto: "/shop/cart.html"}] safe`, `faq [{goto: "/shop/help.html"}] safe`, `search [{goto: "/shop/"}] safe`)
	if !cmp.Equal([]string{"cart", "help"}, p.site.names) {
		t.Errorf("the routes are named %q", p.site.names)
	}

	p = shop(false)
	p.safe = []string{"list"}
	wantCases(t, p, `list [{click: "#cart"}] safe`, `faq [back, {click: "#help"}] safe`, `search [back] safe`)
}

func TestAnEvalsCallsHaveEffectsOnlyWhereThoseAreAllowed(t *testing.T) {
	const calls = `{"expectedCall": [{"functionName": "list"}, {"functionName": "add"}, {"functionName": "list"}, {"functionName": "pay"}]}`
	p := shop(true)
	var err error
	if p.evals, err = ReadEvals(saved(t, "evals.json", "["+calls+","+calls+"]")); err != nil {
		t.Fatal(err)
	}
	readOnly := []string{`faq [{goto: "/shop/help.html"}] safe`, `search [{goto: "/shop/"}] safe`}
	wantCases(t, p, readOnly...)
	p.effects = true
	wantCases(t, p, append([]string{`list [{goto: "/shop/cart.html"}]`, "add []", "list-2 []"}, readOnly...)...)
}

func TestWhatARouteCannotRegisterIsFrozenAllTheSame(t *testing.T) {
	p := shop(true)
	help := p.site.routes["help"]
	help.Refused = []string{"ask us"}
	p.site.routes["help"] = help
	text, err := contractText(p.offer, p.site, "", christmas)
	if err != nil || !strings.Contains(text, `"ask us": {}`) {
		t.Errorf("%v\n%s", err, text)
	}
}
