// Package web shows what the watcher knows: as read-only pages, as Prometheus metrics, and as
// self-contained HTML files.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/watcher/store"
)

const (
	// A run is owed once a day, and a daily schedule may just miss that and take a second day.
	defaultStaleAfter = 50 * time.Hour
	readTimeout       = 10 * time.Second
	timelinePageSize  = 50
	recentCycles      = 5
)

// Options configures the handler.
type Options struct {
	Store *store.Store
	// Sites names those of the config. One that no cycle has stored is shown as not tested yet.
	Sites []string
	// Address is the host and port that the server listens on.
	Address string
	// Token, if set, is asked of every request but /healthz. It is required unless Address is loopback.
	Token secret.String
	// PublicURL is where people reach the pages. A run's page is PublicURL + "/runs/" + its ID.
	PublicURL string
	// Health says why the daemon is not working. Nil means that it always is.
	Health func() error
	// Overdue says whether cycles have stopped, given when the last one ended. Nil leaves that to StaleAfter.
	Overdue func(lastCycle, now time.Time) bool
	// Reload says why the last reload of the config was refused. Nil means that none ever is.
	Reload func() error
	// StaleAfter is the age at which a verdict stops counting as current. Default 50h.
	StaleAfter time.Duration
	Version    string
	Log        *slog.Logger
}

type server struct {
	Options
	access   access
	renderer *renderer
	routes   *http.ServeMux
}

// NewHandler returns the pages, /healthz and /metrics.
func NewHandler(o Options) (http.Handler, error) {
	access, err := newAccess(o)
	if err != nil {
		return nil, err
	}
	renderer, err := newRenderer()
	if err != nil {
		return nil, err
	}
	o.StaleAfter = cmp.Or(o.StaleAfter, defaultStaleAfter)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if o.Health == nil {
		o.Health = func() error { return nil }
	}
	if o.Reload == nil {
		o.Reload = func() error { return nil }
	}
	if o.Overdue == nil {
		o.Overdue = func(_, _ time.Time) bool { return false }
	}
	s := &server{Options: o, access: access, renderer: renderer, routes: http.NewServeMux()}
	s.routes.HandleFunc("/healthz", s.healthz)
	s.routes.Handle("/metrics", access.require(metricsHandler(o)))
	s.routes.Handle("/{$}", s.page(s.overview))
	s.routes.Handle("/timeline", s.page(s.timeline))
	s.routes.Handle("/runs/{id}", s.page(s.run))
	s.routes.Handle("/", s.page(func(*http.Request) (page, error) {
		return page{}, problem{http.StatusNotFound, "No such page", "There is nothing at this address."}
	}))
	return s, nil
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setSecurityHeaders(w.Header(), s.renderer.policy)
	if !s.access.knowsHost(r.Host) {
		http.Error(w, "This host name is not known. To use it, make it the public URL in the config.", http.StatusMisdirectedRequest)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "These pages are read-only.", http.StatusMethodNotAllowed)
		return
	}
	// Some proxies strip the public URL's path and some pass it on.
	prefix := s.access.prefix
	_, pattern := s.routes.Handler(r)
	switch unrouted := pattern == "/"; {
	case unrouted && r.URL.Path == prefix:
		http.Redirect(w, r, r.URL.EscapedPath()+"/", http.StatusFound)
	case unrouted && strings.HasPrefix(r.URL.Path, prefix+"/"):
		http.StripPrefix(prefix, s.routes).ServeHTTP(w, r)
	default:
		s.routes.ServeHTTP(w, r)
	}
}

func (s *server) healthz(w http.ResponseWriter, r *http.Request) {
	switch err := s.Health(); {
	case err == nil:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintln(w, "ok")
	case s.access.admits(r):
		http.Error(w, "unhealthy: "+err.Error(), http.StatusServiceUnavailable)
	default:
		http.Error(w, "unhealthy", http.StatusServiceUnavailable)
	}
}

// problem is an error that has a page of its own.
type problem struct {
	Status      int
	Title, Text string
}

func (p problem) Error() string { return p.Title }

// page serves what build returns, or the page of its error.
func (s *server) page(build func(*http.Request) (page, error)) http.Handler {
	return s.access.require(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
		defer cancel()
		status := http.StatusOK
		p, err := build(r.WithContext(ctx))
		if err != nil {
			var known problem
			if !errors.As(err, &known) {
				s.Log.Error("page could not be read from the store", "path", r.URL.Path, "error", err)
				known = problem{http.StatusInternalServerError, "The state cannot be read", err.Error()}
			}
			status, p = known.Status, page{Template: "problem", Title: known.Title, Tone: toneUnknown, Body: known}
		}
		p.Version = s.Version
		// Links are relative, so that they hold under any proxy's path.
		p.Root = cmp.Or(strings.Repeat("../", max(0, strings.Count(r.URL.EscapedPath(), "/")-1)), "./")
		html, err := s.renderer.render(p)
		if err != nil {
			s.Log.Error("page could not be rendered", "path", r.URL.Path, "error", err)
			http.Error(w, "The page could not be rendered.", http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(html) // a reader who has left needs no answer
	}))
}

func (s *server) overview(r *http.Request) (page, error) {
	state, stateErr := s.Store.State(r.Context())
	waiting, waitingErr := s.Store.Waiting(r.Context())
	recent, recentErr := s.Store.History(r.Context(), store.Page{Limit: recentCycles, Eventful: true})
	if err := cmp.Or(stateErr, waitingErr, recentErr); err != nil {
		return page{}, err
	}
	now := clock{Now: time.Now(), staleAfter: s.StaleAfter}
	now.cyclesStopped = !state.CycledAt.IsZero() && (now.stale(state.CycledAt) || s.Overdue(state.CycledAt, now.Now))
	var own []ownTrouble
	if err := s.Health(); err != nil {
		own = append(own, ownTrouble{"The watcher is unhealthy", err.Error()})
	}
	if err := s.Reload(); err != nil {
		own = append(own, ownTrouble{"The new config was refused, so the old one is in use", err.Error()})
	}
	// Before the first cycle, the page says what to expect instead.
	if len(state.Sites) > 0 {
		state = state.WithSites(s.Sites)
	}
	view := newOverview(state, waiting, own, now)
	view.Recent = newDays(recent, filter{})
	return page{Template: "overview", Title: view.Text, Tone: view.Tone, Body: view}, nil
}

func (s *server) timeline(r *http.Request) (page, error) {
	query := r.URL.Query()
	before, err := strconv.ParseInt(cmp.Or(query.Get("before"), "0"), 10, 64)
	if err != nil || before < 0 {
		return page{}, problem{http.StatusBadRequest, "Bad address", "“before” must be the number of a run."}
	}
	f, err := parseFilter(query)
	if err != nil {
		return page{}, err
	}
	state, stateErr := s.Store.State(r.Context())
	cycles, historyErr := f.history(r.Context(), s.Store, before, timelinePageSize+1)
	if err := cmp.Or(stateErr, historyErr); err != nil {
		return page{}, err
	}
	view := newTimeline(f, state.Sites)
	if before > 0 {
		view.Newest = f.address(0)
	}
	if len(cycles) > timelinePageSize {
		cycles = cycles[:timelinePageSize]
		view.Older = f.address(cycles[timelinePageSize-1].ID)
	}
	view.Days = newDays(cycles, f)
	return page{Template: "timeline", Title: view.Title, Tone: toneNeutral, Body: view}, nil
}

func (s *server) run(r *http.Request) (page, error) {
	missing := problem{http.StatusNotFound, "No such run", "History has no run of this number. Old ones are pruned."}
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return page{}, missing
	}
	cycle, err := s.Store.Cycle(r.Context(), id)
	if errors.Is(err, store.ErrNotFound) {
		return page{}, missing
	} else if err != nil {
		return page{}, err
	}
	site, sites := r.URL.Query().Get("site"), sitesOf(cycle)
	if site != "" {
		var known bool
		if cycle, known = forSite(cycle, site); !known {
			return page{}, problem{http.StatusNotFound, "No such site", "This run says nothing of a site of that name."}
		}
	}
	view := newCycleView(cycle)
	if len(sites) > 1 {
		view.OnlySite, view.Sites = site, sites
	}
	view.linkToTimeline()
	return view.page(), nil
}
