package sources_test

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	fake "webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/sources"
)

// shop serves files. In one, RANDOM is new in each reply, A||B alternates, and "status N [location]" is that reply.
type shop struct {
	url string

	mu      sync.Mutex
	files   map[string]string
	bodies  map[string]int
	cookies map[string]bool
}

func newShop(t *testing.T, page string) *shop {
	s := &shop{bodies: map[string]int{}, cookies: map[string]bool{}, files: map[string]string{
		"/":             page,
		"/app.js":       `import{register as r}from"./lib/tools.js";r("book")`,
		"/lib/tools.js": "export * from '../deep.js'\nimport '/app.js'",
		"/deep.js":      `export const register = document.modelContext.registerTool`,
	}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cookies[r.Header.Get("Cookie")] = true
	body, ok := s.files[r.URL.Path]
	forms := strings.Split(body, "||")
	body = strings.ReplaceAll(forms[s.bodies[r.URL.Path]%len(forms)], "RANDOM", rand.Text())
	etag := fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(body)))
	w.Header().Set("ETag", etag)
	var status int
	var location string
	switch n, _ := fmt.Sscanf(body, "status %d %s", &status, &location); {
	case n > 0:
		w.Header().Set("Location", location)
		w.WriteHeader(status)
	case !ok:
		http.NotFound(w, r)
	case r.Header.Get("If-None-Match") == etag:
		w.WriteHeader(http.StatusNotModified)
	default:
		s.bodies[r.URL.Path]++
		_, _ = io.WriteString(w, body)
	}
}

func (s *shop) set(path, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[path] = body
}

func (s *shop) watch(t *testing.T, o sources.SiteOptions) *watch {
	t.Helper()
	o.Name, o.URL, o.Headers = "shop", s.url, map[string]secret.String{"cookie": "session=hush"}
	return start(t, must(sources.NewSite(o)))
}

const shopPage = `<!doctype html><h1>Shop</h1><script type="module" src="app.js"></script>`

func TestDeploys(t *testing.T) {
	for name, c := range map[string]struct{ path, body, note string }{
		"a script":          {"/app.js", `import "./lib/tools.js"; other()`, "/app.js"},
		"an import":         {"/deep.js", `export const register = navigator.modelContext.registerTool`, "changed: /deep.js"},
		"a script lost":     {"/deep.js", "status 404", "/deep.js"},
		"an inline script":  {"/", shopPage + `<script>start()</script>`, "an inline script"},
		"a form's tool":     {"/", shopPage + `<form toolname="book"></form>`, "the forms' tools"},
		"every script lost": {"/", `<h1>Shop</h1>`, "/app.js"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, shopPage)
			w := s.watch(t, sources.SiteOptions{})
			wantEqual(t, "", sources.DeploysUnseen(w.last))
			s.set(c.path, c.body)
			change := w.changed()
			wantNote(t, change, c.note)
			if change.From == change.To || change.Notable {
				t.Errorf("got %+v", change)
			}
		})
	}
}

func TestWaysToNameAScript(t *testing.T) {
	for _, page := range []string{
		`<base href="/lib/"><script src="tools.js"></script>`,
		`<script type="importmap">{"imports": {"deep": "/deep.js"}}</script>`,
		`<link rel="modulepreload" href="/deep.js">`,
		"<script type=module>import def, {\n a, // first\n b\n} from './deep.js'</script>",
	} {
		s := newShop(t, page)
		w := s.watch(t, sources.SiteOptions{})
		s.set("/deep.js", "changed()")
		wantNote(t, w.changed(), "/deep.js")
	}
}

func TestNoncesAndTimestampsAreNoDeploy(t *testing.T) {
	page := func(n int) string {
		return fmt.Sprintf(`<p>%[1]d seats</p><script nonce="RANDOM" src="/app.js?t=RANDOM"></script><script src="/settings.js"></script>
			<script type="application/json">{"seats": %[1]d}</script>
			<script>page = {at: "2026-12-25T10:00:0%[1]dZ", now: 179819280%[1]d, ms: 179819280%[1]d000, csrfToken: "session%[1]d"}; name("book")</script>
			<script>trace("RANDOM")</script><script src="/gone.js"></script>`, n)
	}
	s := newShop(t, page(0))
	s.set("/settings.js", `window.request = "RANDOM"`)
	s.set("/gone.js", `<!doctype html><p>RANDOM`)
	w := s.watch(t, sources.SiteOptions{})
	for n := range 3 {
		s.set("/", page(n))
		w.quiet()
	}
	wantEqual(t, "", sources.DeploysUnseen(w.last))
	s.set("/", strings.Replace(page(0), `"book"`, `"reserve"`, 1))
	w.changed()
	s.set("/settings.js", `window.requestID = "RANDOM"`)
	w.changed()
}

func TestDeployThatIsRollingOutIsNotTakenForANonce(t *testing.T) {
	const before, after = `<script>name("book")</script>`, `<script>name("reserve")</script>`
	s := newShop(t, before)
	w := s.watch(t, sources.SiteOptions{})
	s.set("/", after+"||"+before)
	w.quiet()
	wantText(t, sources.DeploysUnseen(w.last), "differ from one load to the next")
	s.set("/", after)
	w.changed()
}

func TestUnchangedScriptsAreNotSentAgain(t *testing.T) {
	s := newShop(t, shopPage)
	w := s.watch(t, sources.SiteOptions{})
	w.quiet()
	s.mu.Lock()
	defer s.mu.Unlock()
	wantEqual(t, map[string]int{"/": 3, "/app.js": 1, "/lib/tools.js": 1, "/deep.js": 1}, s.bodies)
}

func TestDeploysUnseen(t *testing.T) {
	elsewhere := fake.New(t).NPM
	for why, page := range map[string]string{
		"needs a login (HTTP 401)":  "status 401",
		"redirects to a login page": "status 302 /login",
		"redirects to http://":      "status 302 " + elsewhere.URL,
		"asks for a password":       `<input type=password><script>login()</script>`,
		"no scripts of its own":     `<script src="` + elsewhere.URL + `app.js"></script>`,
	} {
		s := newShop(t, page)
		s.set("/login", `<input type="password"><script>login("RANDOM")</script>`)
		w := s.watch(t, sources.SiteOptions{})
		w.quiet()
		wantText(t, sources.DeploysUnseen(w.last), why)
	}
	wantEqual(t, 0, elsewhere.Requests())
}

func TestReadingSaysWhenThePageTurnsUsAway(t *testing.T) {
	parked := fake.New(t).NPM.URL
	s := newShop(t, shopPage)
	w := s.watch(t, sources.SiteOptions{})
	for _, step := range [][2]string{
		{"status 401", "the page needs a login (HTTP 401)"},
		{"status 403", "the page needs a login (HTTP 403)"},
		{"status 302 " + parked, "the page redirects to " + strings.TrimSuffix(parked, "/")},
		{shopPage, ""},
	} {
		s.set("/", step[0])
		w.quiet()
		wantEqual(t, step[1], sources.TurnedAway(w.last))
	}
}

func TestErrorThatQuotesAReplyHoldsNoHeader(t *testing.T) {
	s := newShop(t, shopPage)
	s.set("/version", `{"commit": "a"}`)
	w := s.watch(t, sources.SiteOptions{
		VersionURL: s.url + "/version", VersionJQ: ".commit // error(.why)",
	})
	s.set("/version", `{"why": "session=hush has expired"}`)
	w.unreadable("[redacted] has expired")
}

func TestDeployDuringAnOutageIsSeenAfterIt(t *testing.T) {
	s := newShop(t, shopPage)
	w := s.watch(t, sources.SiteOptions{})
	s.set("/", "status 503")
	w.unreadable("503")
	s.set("/", "")
	w.unreadable("empty")
	s.set("/", "status 401")
	w.quiet()
	s.set("/", shopPage)
	w.quiet()
	s.set("/deep.js", "status 500")
	w.unreadable("500")
	s.set("/deep.js", "changed()")
	w.changed()
}

func TestSecretsStayWithTheSite(t *testing.T) {
	other := newShop(t, "v1")
	s := newShop(t, shopPage+`<script>key = "hush"</script><script src="/out.js?key=hush"></script>`)
	s.set("/out.js", "status 302 "+other.url+"/app.js")
	s.set("/version", "v1")
	w := s.watch(t, sources.SiteOptions{})
	s.watch(t, sources.SiteOptions{VersionURL: s.url + "/version"})
	s.watch(t, sources.SiteOptions{VersionURL: other.url})
	s.set("/out.js", "status 500")
	if text := w.unreadable("/out.js").Err.Error() + string(w.last.Data); strings.Contains(text, "hush") {
		t.Errorf("a secret in %s", text)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	other.mu.Lock()
	defer other.mu.Unlock()
	wantEqual(t, map[string]bool{"session=hush": true}, s.cookies)
	wantEqual(t, map[string]bool{"": true}, other.cookies)
}

func TestTooManyScripts(t *testing.T) {
	var page strings.Builder
	for i := range 301 {
		fmt.Fprintf(&page, `<script src="%d.js"></script>`, i)
	}
	source := must(sources.NewSite(sources.SiteOptions{FS: fstest.MapFS{"index.html": {Data: []byte(page.String())}}}))
	(&watch{t: t, source: source}).unreadable("limit of 300 scripts")
}

func TestVersionURL(t *testing.T) {
	s := newShop(t, shopPage)
	w := s.watch(t, sources.SiteOptions{})
	s.set("/v", "\uFEFF"+`{"build": 9007199254740993, "commit": "abc", "at": "RANDOM"}`)
	for jq, want := range map[string]string{".build": "9007199254740993", ".commit": "abc"} {
		wantEqual(t, want, s.watch(t, sources.SiteOptions{VersionURL: s.url + "/v", VersionJQ: jq}).last.Version)
	}

	// Naming deploys another way is no deploy.
	w.source = must(sources.NewSite(sources.SiteOptions{Name: "shop", VersionURL: s.url + "/v", VersionJQ: ".commit"}))
	w.quiet()
	s.set("/app.js", "changed()")
	w.quiet()
	s.set("/v", `{"sha": "def"}`)
	w.unreadable("gives no value")
	w.source = must(sources.NewSite(sources.SiteOptions{Name: "shop", VersionURL: s.url + "/v"}))
	s.set("/v", "<!doctype html>")
	w.unreadable("does not name a deploy")
	s.set("/v", "def\r\n")
	wantEqual(t, "def", w.changed().To)
}

func TestSiteInAFolder(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	write("shop/index.html", shopPage)
	write("shop/app.js", `import "/lib.js"`)
	for i, page := range []string{"/shop/?q=1", "shop", "/shop/index.html"} {
		w := start(t, must(sources.NewSite(sources.SiteOptions{Name: "shop", Dir: dir, Start: page})))
		write("notes.txt", page)
		w.quiet()
		write("lib.js", fmt.Sprint("opens = 179819280", i))
		wantEqual(t, []string{"changed: /lib.js"}, w.changed().Notes)
		write("shop/index.html", fmt.Sprintf("%s<button id=b%d>", shopPage, i))
		wantEqual(t, []string{"changed: the page"}, w.changed().Notes)
	}
	(&watch{t: t, source: must(sources.NewSite(sources.SiteOptions{Dir: filepath.Join(dir, "absent")}))}).unreadable("404")
}

func TestToolList(t *testing.T) {
	list, failure := `{"tools": [{"name": "a", "title": "A"}, {"name": "b"}]}`, error(nil)
	s := newShop(t, shopPage)
	w := s.watch(t, sources.SiteOptions{Tools: func(context.Context) ([]byte, error) { return []byte(list), failure }})
	list = `[{"name":"b"},{"title":"A","name":"a"}]`
	w.quiet()
	list = `[{"name":"b"}]`
	wantEqual(t, []string{"the MCP tool list changed"}, w.changed().Notes)

	failure = errors.New("the server exited")
	w.unreadable("the server exited")
	s.set("/deep.js", "changed()")
	wantEqual(t, []string{"changed: /deep.js", "the MCP tool list could not be read"}, w.poll().Change.Notes)
	failure = nil
	w.quiet()
}
