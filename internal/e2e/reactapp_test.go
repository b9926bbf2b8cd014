package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/reactapp"
	"webmcp-watcher/internal/testrig"
	"webmcp-watcher/watcher/record"
)

// appRig is a rig that watches the React app in place of the example.
type appRig struct {
	*rig
	app *reactapp.App
}

const builtApp = "dir: app/dist\n    spa: true"

// newAppRig takes the keys that say where the site is. It builds nothing.
func newAppRig(t *testing.T, where string) appRig {
	r := newRig(t)
	testrig.Must(t, os.RemoveAll(r.Path("battery")))
	reactapp.CopyBattery(t, r.Path("battery"))
	r.watchApp(where)
	return appRig{r, reactapp.Copy(t, r.Path("app"))}
}

// watchApp puts the app in the place of the config's site.
func (r *rig) watchApp(where string) {
	common, _, _ := strings.Cut(r.Read("config.yaml"), "sites:\n")
	r.Write("config.yaml", fmt.Sprintf(`%ssites:
  - name: boathouse
    %s
    polyfill: site
    secrets: {password: %s}
    timeout: 30s
`, common, where, reactapp.Password))
}

// battery returns the checks that did not pass, and the whole report.
func (r appRig) battery(exit int, args ...string) (others []record.Check, report string) {
	r.t.Helper()
	output := r.watcher(exit, append([]string{"battery", "--format", "json"}, args...)...)
	var result struct{ Checks []record.Check }
	testrig.Must(r.t, json.Unmarshal(output, &result))
	return slices.DeleteFunc(result.Checks, func(c record.Check) bool { return c.Status == battery.Pass }), string(output)
}

func (r appRig) wantGreen(args ...string) {
	r.t.Helper()
	others, _ := r.battery(0, args...)
	equal(r.t, "checks that did not pass", nil, others)
}

func TestReactAppIsGreenUnderItsOwnServer(t *testing.T) {
	command, err := json.Marshal(reactapp.ServeCommand())
	testrig.Must(t, err)
	r := newAppRig(t, fmt.Sprintf("url: http://127.0.0.1:{{port}}/\n    serve: {command: %s, dir: app}", command))
	r.app.Build()
	if !*whole {
		r.wantGreen("native") // the test of a bad deploy starts with all the modes
		return
	}
	for range 20 {
		r.wantGreen()
	}
}

func TestReactAppStaysGreenThroughARestyleAndARebuild(t *testing.T) {
	r := newAppRig(t, builtApp)
	r.app.Edit("src/style.css", ".dialog { left: 35%; position: fixed; top: 30%; }",
		".sheet { animation: rise 0.2s; bottom: 0; position: fixed; right: 0; }\n@keyframes rise { from { translate: 0 100%; } }")
	r.app.Edit("src/Confirm.jsx", `className="card dialog"`, `className="card sheet"`)
	r.app.Edit("src/Confirm.jsx", `>Confirm booking</button>`, `><span aria-hidden="true">✓ </span><b>Confirm booking</b></button>`)
	r.app.Edit("src/Layout.jsx", `<main><Outlet /></main>`, `<main><section className="card"><Outlet /></section></main>`)
	r.app.Build("--minify", "false", "--assetsDir", "static")
	if *whole {
		r.wantGreen()
	} else {
		r.wantGreen("none")
	}
}

// appRegressions are one-line edits of the app. Those that are placed must be named by the line that was edited.
var appRegressions = []struct {
	name, file, from, to string
	mode                 battery.Mode
	check                string
	// says is what the failure tells where nothing throws, so that it has no place.
	says string
	// always has the row run without -whole.
	always bool
}{
	{name: "a route's render throws", file: "src/Bookings.jsx", from: "booking.total.toFixed", to: "booking.price.toFixed", mode: battery.Native, check: "errors"},
	{name: "the app throws before its login", file: "src/main.jsx", from: "const Bookings", to: "navigator.modelContextTesting.reset(); const Bookings", mode: battery.Native, check: "errors"},
	{name: "a tool throws", file: "src/fleet.js", from: "fleet.filter(", to: "fleet.where(", mode: battery.Polyfill, check: "find"},
	{name: "a tool throws once the person agrees", file: "src/ledger.js", from: "crypto.randomUUID()", to: "crypto.uuid()", mode: battery.Native, check: "book", always: true},
	{name: "the dialog's button throws", file: "src/Confirm.jsx", from: "question.resolve(agreed)", to: "question.settle(agreed)", mode: battery.None, check: "fallback"},
	{name: "the login form throws", file: "src/Login.jsx", from: `form.get("email")`, to: `form.email.value`, mode: battery.None, check: "errors"},
	{name: "a tool's name is refused", file: "src/Fleet.jsx", from: `"book_boat"`, to: `"book boat"`, mode: battery.Native, check: "contract", says: "book boat"},
	{name: "a price is wrong", file: "src/price.js", from: "/ 100", to: "/ 10", mode: battery.Native, check: "find", says: "want 14, got 140"},
	{name: "declining books", file: "src/Confirm.jsx", from: "answer(false)", to: "answer(true)", mode: battery.Native, check: "decline", says: "want false, got true"},
	{name: "a route's tool is renamed", file: "src/Bookings.jsx", from: `"list_bookings"`, to: `"get_bookings"`, mode: battery.Polyfill, check: "contract", says: "list_bookings"},
}

func TestReactAppRegressionsAreCaughtAndPlaced(t *testing.T) {
	t.Parallel()
	for _, regression := range appRegressions {
		if !regression.always && !*whole {
			continue
		}
		t.Run(regression.name, func(t *testing.T) {
			r := newAppRig(t, builtApp)
			place := r.app.Edit(regression.file, regression.from, regression.to)
			r.app.Build()
			others, report := r.battery(1, string(regression.mode))
			i := slices.IndexFunc(others, func(c record.Check) bool { return c.ID == regression.check && c.Status == battery.Fail })
			if i < 0 {
				t.Fatalf("%s did not fail:\n%s", regression.check, report)
			}
			failure := others[i]
			t.Log(failure.Detail, failure.Notes)
			switch {
			case regression.says != "" && !strings.Contains(failure.Detail+strings.Join(failure.Notes, " "), regression.says):
				t.Errorf("want %q:\n%s", regression.says, report)
			case regression.says == "" && (len(failure.Clues) == 0 || failure.Clues[0].Place.String() != place):
				t.Errorf("want the first clue at %s:\n%s", place, report)
			}
		})
	}
}

func TestABadDeployOfTheReactAppIsToldByItsSourceLine(t *testing.T) {
	r := newAppRig(t, builtApp)
	r.app.Build()
	r.checkNow(0)
	place := r.app.Edit("src/price.js", "boat.rate.cents", "boat.price.cents")
	r.app.Build()
	alert := r.checkNow(1).says("boathouse", place, "reading 'cents'").posted[0].Text
	// Neither the bundle's own names nor what its libraries look for is the owner's business.
	for _, irrelevant := range []string{"node_modules", "navigator.modelContext", "provideContext", "unregisterTool", "@mcp-b", "lifecycle", "missing", reactapp.Password} {
		if strings.Contains(alert, irrelevant) {
			t.Errorf("the alert holds %q", irrelevant)
		}
	}
	if bundlePlace.MatchString(alert) {
		t.Error("the alert gives a place in the bundle")
	}
}

var bundlePlace = regexp.MustCompile(`assets/[\w-]+\.js:\d`)
