package runner_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/selector"
	"webmcp-watcher/internal/testenv"
)

func TestSelectorsFindWhatPlaywrightFinds(t *testing.T) {
	t.Parallel()
	job := fixture{
		page: string(script(t, "testdata/selectors/page.html")) + `<script>tool("a")</script>`, tools: "a",
		cases: `[{id: c1, tool: a, expect: {sent: true}}]`,
		driver: `observe: {sent: {js: "fetch('/selectors').then((r) => r.json()).then((all) => fetch('/found', {method: 'POST', body: JSON.stringify(` +
			`Object.fromEntries(Object.entries(all).map(([key, parts]) => [key, identify(__watcherAgent.select(parts))])))})).then((r) => r.ok)"}}`,
	}.job(t, native)
	mux := host(t, &job)

	playwright := exec.CommandContext(t.Context(), "node", "testdata/selectors/playwright.cjs",
		testenv.NodeModule(t, "playwright-core"), testenv.HeadlessShell(t), job.Site.URL,
		`role=button[name="place order"]`, `role=button[name="place order" i]`, `role=button[name*="order"]`, `role=button[name^='Place']`,
		`role=button[name$="again"]`, `role=button[name=/^(add|save)$/i]`, `role=button[name=Close]`, `role=button[name="Unseen"]`,
		`role=button[disabled]`, `role=button[pressed]`, `role=button[expanded=false]`, `role=radio[checked]`, `role=radio[checked=false]`,
		`role=checkbox[checked=mixed]`, `role=switch[checked]`, `role=tab[selected]`, `role=option[selected]`, `role=heading[level=2]`,
		`role=dialog >> role=button[name="Add"]`, `role=row[name*="Assam"] >> role=button`, `role=button[name="Add"] >> nth=1`,
		`role=listitem >> nth=-1`, `role=listitem >> nth=7`, `testid=card >> input`, `css=form >> text=Card`, `testid=basket >> text=one`,
		`label=your name`, `label=Email`, `label="Email"`, `label="Search teas"`, `label=Password`, `label=Delivery`, `label=Size`,
		`label=Shadow name`, `label=Deep field`, `label=Coupon`,
		`text=thank you`, `text=Thank you, Ada`, `text="Thank you,"`, `text="Thank you, Ada!"`, `text="Check stock"`, `text=check stock`,
		`text=/^place\s+order$/i`, `text=Don't go`, `text=Unseen`, `text=Order form`, `text=everything`, `text=Slotted`, `text=Deep field`,
		`testid=basket`, `testid=basket-item`, `testid="deep"`, `testid=BASKET`, `[aria-label=">>"], #mail`)
	playwright.Stderr = os.Stderr
	output, err := playwright.Output()
	var theirs, ours map[string][]string
	if err != nil || json.Unmarshal(output, &theirs) != nil || len(theirs) < 150 {
		t.Fatalf("Playwright answered for %d selectors: %v", len(theirs), err)
	}

	parsed := map[string][]selector.Part{}
	for written := range theirs {
		if parsed[written], err = selector.Parse(written); err != nil {
			t.Fatalf("%s: %v", written, err)
		}
	}
	found := make(chan map[string][]string, 1)
	mux.HandleFunc("/selectors", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, match.JSON(parsed)) })
	mux.HandleFunc("/found", func(_ http.ResponseWriter, r *http.Request) {
		var posted map[string][]string
		_ = json.NewDecoder(r.Body).Decode(&posted)
		found <- posted
	})
	want(t, run(t, shared, job))
	if len(found) > 0 {
		ours = <-found
	}
	if diff := cmp.Diff(theirs, ours); diff != "" {
		t.Errorf("- Playwright, + watcher:\n%s", diff)
	}
	t.Logf("%d selectors compared", len(theirs))
}

// teaForm has no ids, and lies in a shadow tree.
const teaForm = `<div></div><script>
tool("a");
const form = document.querySelector("div").attachShadow({mode: "open"});
form.innerHTML = '<p data-testid="cart">1 tin</p><label>Town <input></label><label><input type="checkbox"> Gift</label>' +
  '<select aria-label="Size"><option>S<option>L</select><div><button>Send later</button><div><button><i>Send</i></button></div></div>';
const [town, gift, size] = form.querySelectorAll("input, select");
form.querySelectorAll("button")[1].onclick = () => form.innerHTML = "<p>Sent to " + [town.value, gift.checked, size.value].join(" ");
</script>`

func TestStepsTakeEveryKindOfSelector(t *testing.T) {
	sending := func(click string) scenario {
		return scenario{modes: []battery.Mode{none}, fixture: fixture{page: teaForm, tools: "a", driver: `
ready: testid=cart
fallback:
  - fill: {selector: label=town, text: Leeds}
  - check: role=checkbox[name="Gift"]
  - select: {selector: role=combobox, option: L}
  - click: ` + click + `
  - see: text=sent to Leeds true L
  - gone: testid=cart`}}
	}
	play(t, map[string]scenario{
		"by role":                     sending(`role=button[name="Send"]`),
		"an exact text before a part": sending(`{selector: button, text: Send}`),
	})
}
