package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"

	"webmcp-watcher/watcher/record"
)

func TestInBrowser(t *testing.T) {
	t.Parallel()
	browser := startChromium(t)
	for name, test := range map[string]func(*testing.T, *rod.Browser){
		"every state is legible and self-contained": testEveryState,
		"the advice is on a phone's first screen":   testFirstScreen,
		"hostile text stays text":                   testHostileText,
		"hostile links are not followed":            testHostileLinks,
		"the policy refuses injected content":       testPolicy,
		"the keyboard reaches everything":           testKeyboard,
		"a screenshot can be enlarged":              testEnlarging,
		"links hold behind a proxy":                 testProxyPath,
	} {
		t.Run(name, func(t *testing.T) { test(t, browser) })
	}
}

// pagesOf returns the addresses of the scene's overview, timeline, run and report.
func pagesOf(t *testing.T, s scene) []string {
	base := serve(t, handlerOf(t, s.Options))
	return []string{base + "/", base + "/timeline", base + "/runs/3", saveReport(t, s.cycle)}
}

// audit checks the open page in light on a desktop, and in dark on the narrowest phone.
func (b *tab) audit(page string) {
	b.t.Helper()
	var backgrounds []string
	for scheme, width := range map[string]int{"light": desktopWidth, "dark": phoneWidth} {
		b.prefer(scheme)
		b.resize(width)
		for _, problem := range evaluate[[]string](b, script(b.t, "audit.js")) {
			b.t.Errorf("%s, %s at %dpx: %s", page, scheme, width, problem)
		}
		backgrounds = append(backgrounds, evaluate[string](b, "getComputedStyle(document.body).backgroundColor"))
	}
	if backgrounds[0] == backgrounds[1] {
		b.t.Errorf("%s has the background %s in light and in dark", page, backgrounds[0])
	}
	if refused := evaluate[[]string](b, "[...violations]"); len(refused) > 0 {
		b.t.Errorf("%s breaks its own policy: %v", page, refused)
	}
}

func testEveryState(t *testing.T, browser *rod.Browser) {
	tab := newTab(t, browser)
	var opened []string
	for name, s := range map[string]scene{
		"green": greenScene(t), "red": redScene(t), "empty": emptyScene(t), "inconclusive": inconclusiveScene(t), "refused": refusedScene(t),
		"many troubles": manyTroublesScene(t),
	} {
		pages := pagesOf(t, s)
		// The timeline and the report are made of the other two pages' parts.
		if name != "red" && name != "empty" {
			pages = []string{pages[0], pages[2]}
		}
		for _, page := range pages {
			tab.open(page)
			tab.audit(name + " " + page)
			opened = append(opened, page)
		}
	}
	tab.wantRequests(opened...)
}

func testFirstScreen(t *testing.T, browser *rod.Browser) {
	tab := newTab(t, browser)
	tab.resize(390)
	for name, options := range map[string]Options{
		"one exception": {Store: storeOf(t, stateOf(siteThatThrows()))},
		"Beta":          {Store: storeOf(t, stateOf(betaFails()))},
		"outage":        {Store: storeOf(t, stateOf(siteThatIsDown()))},
		"many troubles": manyTroublesScene(t).Options,
	} {
		tab.open(serve(t, handlerOf(t, options)))
		if below := evaluate[float64](tab, "document.querySelector('.action.fix').getBoundingClientRect().bottom - innerHeight"); below > 0 {
			t.Errorf("%s: the advice is %.0f px below the screen", name, below)
		}
	}
}

func testPolicy(t *testing.T, browser *rod.Browser) {
	decoy := serveDecoy(t)
	tab := newTab(t, browser)
	for _, page := range pagesOf(t, redScene(t))[2:] {
		tab.open(page)
		inject := strings.TrimSuffix(strings.TrimSpace(script(t, "inject.js")), ";")
		refused := evaluate[[]string](tab, fmt.Sprintf("(%s)(%q)", inject, decoy))
		if want := []string{"connect-src", "img-src", "script-src-elem", "style-src-elem"}; !slices.Equal(refused, want) {
			t.Errorf("%s refused %v, want %v", page, refused, want)
		}
		if evaluate[bool](tab, "'ran' in window") {
			t.Errorf("%s ran a script", page)
		}
	}
}

// serveDecoy returns an address that fails the test if it is asked for.
func serveDecoy(t *testing.T) string {
	return serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a page asked another server for %s", r.URL) }))
}

// tabTo presses Tab until an element that matches has the focus, which must show at every stop.
func (b *tab) tabTo(selector string) {
	b.t.Helper()
	for range 40 {
		must(b.t, b.Keyboard.Type(input.Tab))
		if evaluate[string](b, "getComputedStyle(document.activeElement).outlineStyle") != "solid" {
			b.t.Fatalf("the focus does not show on %.200s", evaluate[string](b, "document.activeElement.outerHTML"))
		}
		if evaluate[bool](b, fmt.Sprintf("document.activeElement.matches(%q)", selector)) {
			return
		}
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

func (b *tab) pressEnter() error { return b.Keyboard.Type(input.Enter) }

func testKeyboard(t *testing.T, browser *rod.Browser) {
	site, cycle := healthySite("workshops"), failingCycle(t, 3)
	breakIn(&site, record.Installed, wrongEffect())
	site.Environment(record.PolyfillLatest).Cycle = 3
	tab := newTab(t, browser)
	tab.open(serve(t, handlerOf(t, sceneOf(t, stateOf(site), cycle).Options)))

	tab.tabTo("a")
	if !evaluate[bool](tab, "document.activeElement.hash === '#content' && document.activeElement.getBoundingClientRect().top >= 0") {
		t.Error("the first stop is not a link to the content, in view")
	}

	// This run passes, so its page has it folded.
	tab.tabTo(`a.cell[href$="polyfill-latest.polyfill"]`)
	tab.loading(tab.pressEnter)
	if !evaluate[bool](tab, "document.querySelector('.mode:target').checkVisibility()") {
		t.Error("a cell leads to a mode that stays folded")
	}

	tab.tabTo(":target .rest > summary")
	must(t, tab.pressEnter())
	wantInOrder(t, evaluate[string](tab, "document.querySelector(':target').innerText"), "6 pass", "c1", "search_workshops")
}

func testEnlarging(t *testing.T, browser *rod.Browser) {
	tab := newTab(t, browser)
	tab.open(saveReport(t, failingCycle(t, 3)))
	tab.resize(phoneWidth)
	tab.tabTo(".zoom > summary")
	for _, enlarged := range []bool{true, false} {
		must(t, tab.pressEnter())
		if width := evaluate[int](tab, "document.querySelector('img').offsetWidth"); (width > phoneWidth) != enlarged {
			t.Errorf("it is %d px wide, and should be enlarged: %t", width, enlarged)
		}
	}
}

func testProxyPath(t *testing.T, browser *rod.Browser) {
	options := redScene(t).Options
	options.PublicURL = "https://ops.example.org/watcher"
	handler := handlerOf(t, options)
	tab := newTab(t, browser)
	for proxy, base := range map[string]string{"keeps": serve(t, handler), "strips": serve(t, http.StripPrefix("/watcher", handler))} {
		tab.open(base + "/watcher/runs/3")
		for _, step := range [][2]string{{"nav a:last-child", "/watcher/timeline"}, {"a.headline", "/watcher/runs/3"}, {"nav a", "/watcher/"}} {
			tab.loading(func() error {
				evaluate[any](tab, fmt.Sprintf("document.querySelector(%q).click()", step[0]))
				return nil
			})
			got := evaluate[string](tab, "`${location.pathname} ${performance.getEntriesByType('navigation')[0].responseStatus}`")
			if want := step[1] + " 200"; got != want {
				t.Errorf("where the proxy %s the path, %s leads to %s, want %s", proxy, step[0], got, want)
			}
		}
	}
}
