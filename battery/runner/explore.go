package runner

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/internal/words"
)

// ExploreOptions bounds an exploration.
type ExploreOptions struct {
	// Pages is how many are opened at most, with the start page.
	Pages int
	// GuessedSPA says that the site's SPA is on only to find out whether it is needed.
	GuessedSPA bool
	// Progress is told of each page that a link led to.
	Progress func(line string)
}

// SiteMap is what a site's own links lead to.
type SiteMap struct {
	Start View
	// Routes each offer other tools than the start page, and than one another.
	Routes []View
	// Opened counts the pages, with the start page.
	Opened    int
	Unvisited []Unvisited
	// Ready is a selector for the driver's key of that name, or empty.
	Ready string
	// Routed says that the app went by itself to a path for which its folder has no file.
	Routed bool
	// Login is the first login page that was met, if the job does not sign in.
	Login *LoginPage
}

// View is one page of a site, or one route of an app.
type View struct {
	// Address is relative to the origin. It is empty where it holds a secret.
	Address string
	// Steps lead there from the start page.
	Steps []battery.Step
	// Direct says that loading Address gives the same tools.
	Direct bool
	Tools  []battery.Tool
	// Refused names the tools that it tried to register, and the engine turned down.
	Refused []string
}

// Unvisited is a link that was passed over, or that led to no page of the site.
type Unvisited struct {
	// Address has no query, which may hold a token. That of another origin is its host.
	Address string `json:"address"`
	Why     string `json:"why"`
}

// LoginPage is a page that asks a visitor to sign in.
type LoginPage struct {
	// Address is where it is, for showing. Goto leads there, and is empty if the start page does.
	Address, Goto string
	Fields        []LoginField
	// Submit is the selector of the form's button, or empty.
	Submit string
	// Screenshot is a PNG, or nil.
	Screenshot []byte
}

// LoginField is a field that takes typing. Type is the input's, such as email or password.
type LoginField struct{ Selector, Name, Type string }

// Explore follows the site's own links in native mode, each from a new visit as a run would. It presses
// no button, sends no form and calls no tool. An error says that the start page could not be opened.
func (r *Runner) Explore(ctx context.Context, job Job, options ExploreOptions) (SiteMap, error) {
	run := r.begin(ctx, job)
	defer run.end()
	run.capturing = true
	x := &explorer{session: &session{run: run, mode: battery.Native, runID: newRunID()}, ExploreOptions: options}
	defer x.close()
	err := x.explore(ctx)
	return x.siteMap, run.redacted(err)
}

type explorer struct {
	*session
	ExploreOptions
	siteMap SiteMap
	links   *frontier
}

func (x *explorer) explore(ctx context.Context) error {
	if err := x.open(ctx); err != nil {
		return err
	}
	if goOn, err := x.readStart(ctx); err != nil || !goOn {
		return err
	}
	for x.siteMap.Opened < x.Pages {
		next, ok := x.links.next()
		if !ok {
			break
		}
		if err := x.visit(ctx); err != nil {
			return err
		}
		x.siteMap.Opened++
		outcome, err := x.follow(ctx, next)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			outcome = x.line(reasonOf(err))
			x.links.giveUp(next, outcome)
		}
		x.Progress(fmt.Sprintf("page %d, %s: %s", x.siteMap.Opened, x.line(withoutQuery(next.url)), outcome))
	}
	x.siteMap.Unvisited = x.links.unvisited()
	if len(x.siteMap.Routes) == 0 {
		return nil
	}
	if err := x.visit(ctx); err != nil {
		return err
	}
	x.siteMap.Start.Direct = x.loadsDirectly(ctx, x.siteMap.Start)
	return ctx.Err()
}

// reasonOf leaves out the step and the path, since the link is named beside it.
func reasonOf(err error) string {
	if page, ok := errors.AsType[*browser.PageError](err); ok {
		return fmt.Sprintf("it answered HTTP %d", page.Status)
	}
	if step, ok := errors.AsType[*browser.StepError](err); ok {
		if _, status, found := strings.Cut(step.Why, " answered HTTP "); found {
			return "it answered HTTP " + status
		}
		return step.Why
	}
	return err.Error()
}

// readStart reports whether the page's links are worth following. Those of a login that the site led to are not.
func (x *explorer) readStart(ctx context.Context) (goOn bool, err error) {
	here := x.here()
	x.siteMap.Opened, x.siteMap.Start = 1, View{Address: x.addressOf(here), Tools: x.listing.Tools}
	x.links = newFrontier(here, x.redact)
	x.noteRouting(ctx)
	if x.siteMap.Ready, err = x.tab.ReadySign(ctx); err != nil {
		return false, err
	}
	hasLogin, err := x.noteLogin(ctx, "")
	if err != nil {
		return false, err
	}
	sameHost := strings.TrimPrefix(here.Host, "www.") == strings.TrimPrefix(x.start.Host, "www.")
	ledAway := !sameHost || hasLogin && relative(here) != relative(x.start)
	if ledAway && len(x.listing.Tools) == 0 {
		return false, nil
	}
	return true, x.noteLinks(ctx, nil)
}

var (
	errAsksForLogin = errors.New("it asks for a login")
	errNoSuchFile   = errors.New("the folder has no such file")
)

// follow takes a link from the start page as it opens, and words what it found.
func (x *explorer) follow(ctx context.Context, l lead) (string, error) {
	refusedBefore := x.refusedTools()
	steps, err := x.goAlong(ctx, l)
	if err != nil {
		return "", err
	}
	here := x.here()
	view := View{Address: x.addressOf(here), Steps: steps, Tools: x.listing.Tools, Refused: without(x.refusedTools(), refusedBefore)}
	x.noteRouting(ctx)
	hasLogin, err := x.noteLogin(ctx, relative(l.url))
	twin, known := x.twinOf(view)
	nothingOfItsOwn := len(view.Tools) == 0 || known && len(twin.Steps) == 0
	switch {
	case err != nil:
		return "", err
	case hasLogin && nothingOfItsOwn:
		return "", errAsksForLogin
	case x.GuessedSPA && !x.siteMap.Routed && x.Site.IsAppRoute(here.Path) && nothingOfItsOwn:
		return "", errNoSuchFile
	}
	if err := x.noteLinks(ctx, steps); err != nil {
		return "", err
	}
	if known {
		return "the same tools as " + x.line(strings.Split(twin.Address, "?")[0]), nil
	}
	view.Direct = x.loadsDirectly(ctx, view)
	x.siteMap.Routes = append(x.siteMap.Routes, view)
	return words.Count(len(view.Tools), "tool") + ", a route", nil
}

// goAlong clicks the link if a person could, since an app then changes its route without a load. It returns the whole way.
func (x *explorer) goAlong(ctx context.Context, l lead) ([]battery.Step, error) {
	load := battery.Step{Goto: relative(l.url)}
	steps := []battery.Step{load}
	if l.selector != "" {
		if err := x.take(ctx, l.from); err != nil {
			return nil, err
		}
		if err := x.tab.Linger(ctx); err != nil {
			return nil, err
		}
		if x.tab.CanClick(ctx, l.selector) {
			steps = append(slices.Clip(l.from), battery.Step{Click: l.selector})
		}
	}
	x.untouched = false
	if err := x.tab.Follow(ctx, steps[len(steps)-1]); err != nil {
		return nil, err
	}
	if err := x.settleOn(ctx, "", 0); err != nil {
		return nil, err
	}
	if httprule.Origin(x.here()) != x.links.origin {
		return nil, browser.ErrLeavesOrigin
	}
	return steps, nil
}

// twinOf returns the view that already stands for one. Pages of a kind, such as products, may each word their tools in their own way.
func (x *explorer) twinOf(view View) (View, bool) {
	for _, other := range append([]View{x.siteMap.Start}, x.siteMap.Routes...) {
		if !slices.Equal(view.names(), other.names()) || !slices.Equal(view.Refused, other.Refused) {
			continue
		}
		if definitions(view) == definitions(other) || len(other.Steps) > 0 && kindOf(view.Address) == kindOf(other.Address) {
			return other, true
		}
	}
	return View{}, false
}

func (v View) names() []string { return browser.Listing{Tools: v.Tools}.Names() }

func definitions(view View) string {
	return match.JSON(slices.SortedFunc(slices.Values(view.Tools), func(a, b battery.Tool) int { return strings.Compare(a.Name, b.Name) }))
}

// loadsDirectly is false where the host has no page for an app's route, or the login is kept in memory.
func (x *explorer) loadsDirectly(ctx context.Context, view View) bool {
	if view.Address == "" || x.take(ctx, []battery.Step{{Goto: view.Address}}) != nil {
		return false
	}
	if x.settleOnNames(ctx, 0, view.names()) != nil || !slices.Equal(x.listing.Names(), view.names()) {
		return false
	}
	return relative(x.here()) == view.Address
}

func (x *explorer) noteLinks(ctx context.Context, from []battery.Step) error {
	links, err := x.tab.Links(ctx)
	x.links.add(x.here(), links, from)
	return err
}

func (x *explorer) noteRouting(ctx context.Context) {
	if x.Site.Files != nil && x.Site.IsAppRoute(x.here().Path) && x.tab.RoutedItself(ctx) {
		x.siteMap.Routed = true
	}
}

// noteLogin reports whether the page has a login form. way is the address that led there, or empty for the start page.
func (x *explorer) noteLogin(ctx context.Context, way string) (bool, error) {
	form, err := x.tab.LoginForm(ctx)
	signedIn := x.Battery.HasLogin() || !x.storage.IsEmpty()
	if form == nil || signedIn || x.siteMap.Login != nil {
		return form != nil, err
	}
	here := x.here()
	page := &LoginPage{Address: x.line(withoutQuery(here)), Goto: way, Submit: x.redact(form.Submit), Screenshot: x.tab.Screenshot(ctx)}
	if !x.onSite(here) {
		page.Address = here.Hostname() + page.Address
	}
	for _, field := range form.Fields {
		page.Fields = append(page.Fields, LoginField{Selector: x.redact(field.Selector), Name: x.line(field.Name), Type: field.Type})
	}
	x.siteMap.Login = page
	return true, nil
}

// here is empty where the tab shows an error page.
func (s *session) here() *url.URL {
	place, err := url.Parse(s.tab.Place().URL)
	if err != nil {
		return &url.URL{}
	}
	return place
}

func (x *explorer) addressOf(place *url.URL) string {
	if address := relative(place); x.redact(address) == address && !carriesToken(place) {
		return address
	}
	return ""
}
