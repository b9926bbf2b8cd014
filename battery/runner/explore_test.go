package runner_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
)

func explore(t *testing.T, job runner.Job, options runner.ExploreOptions) runner.SiteMap {
	t.Helper()
	options.Progress = func(line string) { t.Log(line) }
	siteMap, err := shared.Explore(t.Context(), job, options)
	if err != nil {
		t.Fatal(err)
	}
	return siteMap
}

// wantRoutes takes each as "STEPS: TOOLS", with a * after one that cannot be loaded directly.
func wantRoutes(t *testing.T, siteMap runner.SiteMap, want ...string) {
	t.Helper()
	var got []string
	for _, view := range siteMap.Routes {
		var names []string
		for _, tool := range view.Tools {
			names = append(names, tool.Name)
		}
		slices.Sort(names)
		got = append(got, fmt.Sprintf("%v: %s%s", view.Steps, strings.Join(names, " "), map[bool]string{false: " *"}[view.Direct]))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("routes (-want +got):\n%s", diff)
	}
}

func wantUnvisited(t *testing.T, siteMap runner.SiteMap, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, u := range siteMap.Unvisited {
		got[u.Address] = u.Why
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("not visited (-want +got):\n%s", diff)
	}
}

func TestExploringChangesNothingAndStaysOnTheOrigin(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var forbidden []string
	forbid := func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		forbidden = append(forbidden, r.Method+" "+r.Host+r.URL.String())
	}
	elsewhere := serve(t, forbid)
	start := `<main><h1>Shop</h1></main><script>tool("search")</script>
		<a href="/do/1">Sign out</a> <a href="/do/2?action=deleteItem">x</a> <a href="/do/logoff.php"></a>
		<a href="/do/3">Abmelden</a> <a href="/do/4"><img alt="" width=9 height=9></a> <a href="/do/4">Remove</a>
		<a href="/do/5" data-method="post">Star</a> <a href="/do/6?_wpnonce=f00">Feature</a> <a href="/do/7.pdf">Terms</a>
		<a href="/do/8" role="button" data-turbo-confirm="Sure?">Go</a> <a href="mailto:a@example.org">Mail</a> <a href="#top">Top</a> <a href="#form">Form</a>
		<button onclick="fetch('/do/button')">More</button> <form id="form" method="post" action="/do/form"></form>
		<a href="` + elsewhere + `/">Partner</a> <a href="/out">Out</a> <a href="/gone">Gone</a> <a href="/by/rita">Mine</a>
		<a href="/asks" id="asks">Archive</a> <a href="/sends" id="sends">Send</a>
		<a href="/order" data-method="delete">Delete</a> <a href="/order">Order 7</a> <a href="/account">Account</a>
		<script>
		asks.addEventListener("click", (event) => (event.preventDefault(), confirm("Sure?") && fetch("/do/asked")));
		sends.addEventListener("click", (event) => (event.preventDefault(), form.submit(), form.requestSubmit()));
		</script>`
	pages := map[string]string{
		"/":        start,
		"/order":   `<script>tool("track")</script>`,
		"/account": `<form><input name="u" placeholder="User name"><input type="password" name="p"><button>Sign in with Google</button><button>Log in</button></form>`,
	}
	job := fixture{tools: "search"}.job(t)
	job.Site.Secrets = map[string]secret.String{"user": "rita"}
	job.Site.Files, job.Site.URL = nil, serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch page, known := pages[r.URL.Path]; {
		case strings.HasPrefix(r.URL.Path, "/do/") || r.Method != http.MethodGet:
			forbid(w, r)
		case r.URL.Path == "/out":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		case known:
			fmt.Fprint(w, prelude+page)
		default:
			http.NotFound(w, r)
		}
	})

	siteMap := explore(t, job, runner.ExploreOptions{Pages: 20})
	wantRoutes(t, siteMap, "[goto /order]: track")
	const signsOut, deletes, marked, leaves = "it looks like signing out", "it looks like deleting", "it is marked as changing something", "it leads to another origin"
	wantUnvisited(t, siteMap, map[string]string{
		"/do/1": signsOut, "/do/logoff.php": signsOut, "/do/3": signsOut, "/do/2": deletes, "/do/4": deletes, "/do/5": marked, "/do/8": marked,
		"/do/6": "its address holds a token", "/do/7.pdf": "it is a file", "127.0.0.1": leaves, "/out": leaves,
		"/gone": "it answered HTTP 404", "/asks": "it asks a question first", "/account": "it asks for a login", "/sends": "it submits a form",
		"/by/[redacted]": "its address holds a secret (a user's name need not be one: the login can type it as text)",
	})
	mu.Lock()
	defer mu.Unlock()
	if len(forbidden) > 0 {
		t.Errorf("it asked for %q", forbidden)
	}
	login := siteMap.Login
	if login == nil || !strings.HasPrefix(string(login.Screenshot), "\x89PNG") {
		t.Fatalf("the login page is %v", login)
	}
	login.Screenshot = nil
	if diff := cmp.Diff(&runner.LoginPage{
		Address: "/account", Goto: "/account", Submit: `role=button[name="Log in"]`,
		Fields: []runner.LoginField{{Selector: `role=textbox[name="User name"]`, Name: "User name", Type: "text"}, {Selector: `input[name="p"]`, Name: "p", Type: "password"}},
	}, login); diff != "" || siteMap.Ready != "main h1" {
		t.Errorf("ready is %q, and the login page (-want +got):\n%s", siteMap.Ready, diff)
	}
}

// linkRouter shows the view that the address names, with its tools, and takes over the clicks on its links.
const linkRouter = `<header><h1>Shop</h1></header><main></main><script>
	let shown = new AbortController();
	function show() {
		shown.abort();
		shown = new AbortController();
		const [html, ...tools] = views[location.hash.slice(1) || location.pathname] ?? ["<p>Not found"];
		document.querySelector("main").innerHTML = html;
		for (const name of tools) document.modelContext.registerTool({name, description: name + location.pathname, execute() {}}, {signal: shown.signal});
	}
	onclick = (event) => event.target.href && (event.preventDefault(), history.pushState(null, "", event.target.href), show());
	onpopstate = onload = show;
	</script>`

func TestExploringFollowsAnAppsOwnRoutes(t *testing.T) {
	t.Parallel()
	job := fixture{tools: "search", page: linkRouter + `<script>const views = {
		"/": ['<a href="/items/1">Oar</a> <a href="/items/2">Rope</a> <a href="/items/3">Sail</a> <a href="/cart">Cart (0)</a> <a href="/help" hidden>Help</a>', "search"],
		"/items/1": ["", "add"], "/items/2": ["", "add"], "/items/3": ["", "add"],
		"/cart": ['<a href="#/pay">Pay</a>', "list"], "/pay": ["", "pay"], "/help": ["", "ask"],
	}</script>`}.job(t)
	job.Site.SPA = true
	siteMap := explore(t, job, runner.ExploreOptions{Pages: 6, GuessedSPA: true})
	wantRoutes(t, siteMap, `[click role=link[name="Oar"]]: add`, `[click a[href="/cart"]]: list`, `[goto /help]: ask`,
		`[click a[href="/cart"] click role=link[name="Pay"]]: pay`)
	wantUnvisited(t, siteMap, map[string]string{"/items/3": runner.OverPageLimit})
	if !siteMap.Routed || !siteMap.Start.Direct || siteMap.Ready != "main > *" || siteMap.Opened != 6 {
		t.Errorf("got %+v", siteMap)
	}
}

func TestARouteThatTheHostCannotServeIsReachedByItsLink(t *testing.T) {
	t.Parallel()
	job := fixture{tools: "search", page: linkRouter + `<script>const views = {"/": ['<a href="/cart">Cart</a>', "search"], "/cart": ["", "list"]}</script>`}.job(t)
	wantRoutes(t, explore(t, job, runner.ExploreOptions{Pages: 5}), `[click role=link[name="Cart"]]: list *`)
}

func TestABrokenLinkDoesNotMakeAFolderAnApp(t *testing.T) {
	t.Parallel()
	job := fixture{tools: "search", page: `<script src="app.js"></script><a href="/old/page">Old</a>`, files: map[string]string{"app.js": `tool("search")`}}.job(t)
	job.Site.SPA = true
	siteMap := explore(t, job, runner.ExploreOptions{Pages: 5, GuessedSPA: true})
	wantUnvisited(t, siteMap, map[string]string{"/old/page": "the folder has no such file"})
	if siteMap.Routed || len(siteMap.Routes) > 0 {
		t.Errorf("got %+v", siteMap)
	}
}

func rehearsalOf(steps ...battery.Step) runner.Rehearsal {
	var rehearsal runner.Rehearsal
	for _, step := range steps {
		rehearsal.Steps = append(rehearsal.Steps, runner.Choices{step})
	}
	return rehearsal
}

func TestARehearsedFallbackEndsInWhatShowsEachTime(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ before, after, want string }{
		"an id":            {"", "<p>Order ${n} placed</p>", `see text=/Order \d+ placed/`},
		"a count":          {"Bookings: 0", "Bookings: 1", `see text=/Bookings: 1(?![.,]?\d)/`},
		"a leading count":  {"0 booked", "1 booked", `see text=/(?<!\d[.,]?)1 booked/`},
		"what is said":     {"", "<h2>Receipt</h2><p>Loading…</p><p role=status>Thank you</p>", "see text=Thank you"},
		"a count that ran": {"Bookings: 0", "Bookings: ${n}", "nothing new shows each time"},
		"a failure":        {"", "<p>The payment failed</p><button>Retry</button>", `the page says "The payment failed"`},
	} {
		t.Run(name, func(t *testing.T) {
			job := fixture{tools: "order", page: `<button id="buy">Buy</button><main>` + tt.before + `</main><script>buy.onclick = async () => {
				const n = await (await fetch("/next")).text(); document.querySelector("main").innerHTML = ` + "`" + tt.after + "`}</script>"}.job(t)
			var orders atomic.Int32
			host(t, &job).HandleFunc("/next", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, orders.Add(1)) })
			steps, err := shared.RehearseFallback(t.Context(), job, rehearsalOf(battery.Step{Click: "#buy"}))
			got := fmt.Sprint(err)
			if err == nil {
				got = steps[len(steps)-1].String()
			}
			if !strings.HasPrefix(got, tt.want) {
				t.Errorf("got %s, want %s", got, tt.want)
			}
		})
	}
}
