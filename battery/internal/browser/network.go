package browser

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/internal/httprule"
)

func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return httprule.Origin(u)
}

// own reports whether an address is the site's: at the configured origin, or the one that it led to.
func (t *Tab) own(address string) bool {
	origin := originOf(address)
	return origin != "" && (origin == httprule.Origin(t.options.Site) || origin == originOf(t.loading.url))
}

type networkState struct {
	// pending holds the requests whose end may still change the page's tools or data.
	pending   map[string]request
	serial    int
	lastEnded time.Time
	document  documentResponse
	// lastWrite is when the latest write began, and lastRefusal when the latest began that was refused.
	lastWrite, lastRefusal time.Time
	// unserved is the last page or write of the site that a gateway answered in its place.
	unserved unservedRequest
	// fence, if set, is the one origin from which a page may be loaded.
	fence string
}

type unservedRequest struct {
	serial, status int
	url            string
}

// fromGateway reports whether a status says that a request did not reach the site's code.
// A 500 or a 403 in answer to a form may well come from that code, so they do not count.
func fromGateway(status int) bool {
	return status >= http.StatusBadGateway || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
}

type request struct {
	url, method string
	kind        connection.RequestKind
	loader      string
	serial      int
	began       time.Time
	// write says that its method may change something.
	write bool
}

// documentResponse is the answer for the top document.
type documentResponse struct {
	status      int
	originTrial string
}

// leave forgets the requests of earlier documents, for which no end is reported.
func (n *networkState) leave(current string) {
	maps.DeleteFunc(n.pending, func(_ string, r request) bool { return r.loader != current })
}

func (n *networkState) awaitsDocument() bool {
	return n.any(func(r request) bool { return r.kind == connection.Document })
}

func (n *networkState) any(matches func(request) bool) bool {
	for _, r := range n.pending {
		if matches(r) {
			return true
		}
	}
	return false
}

func (t *Tab) onRequest(e connection.Request) {
	if e.Worker != "" {
		return
	}
	t.noteRequest(e)
	switch e.Kind {
	case connection.Document, connection.Script, connection.Fetch, connection.XHR:
	default:
		return
	}
	// A worker's script has no loader, and its end is reported to the worker.
	if e.Loader == "" {
		return
	}
	n := &t.network
	if n.pending == nil {
		n.pending = map[string]request{}
	}
	n.serial++
	r := request{
		url: e.URL, method: e.Method, kind: e.Kind, loader: e.Loader, serial: n.serial, began: time.Now(),
		write: !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, e.Method),
	}
	n.pending[e.ID] = r
	if r.write {
		n.lastWrite = r.began
	}
}

func (t *Tab) onResponse(e connection.Response) {
	r := t.network.pending[e.ID]
	t.noteOutcome(r, e.Status, "")
	if e.Status >= http.StatusBadRequest {
		t.noteFailedWrite(r, e.Status)
	}
	isPage := e.Kind == connection.Document && e.ForTop
	if fromGateway(e.Status) && (isPage || r.write && t.own(r.url)) {
		t.network.unserved = unservedRequest{serial: r.serial, status: e.Status, url: r.url}
	}
	switch {
	case isPage:
		t.network.document = documentResponse{status: e.Status, originTrial: strings.Join(e.Headers.Values("Origin-Trial"), ",")}
	case e.Kind == connection.Script && e.Status >= 400:
		t.scriptFailed(r.url, fmt.Sprintf("HTTP %d", e.Status))
	case e.Kind == connection.Script && e.MIMEType == "text/html":
		t.scriptFailed(r.url, "it was served as text/html")
	case e.Kind == connection.Fetch:
		// A body that the page never reads, or a stream, has no end.
		t.onRequestEnded(connection.RequestEnded{ID: e.ID})
	}
}

func (t *Tab) onRequestEnded(e connection.RequestEnded) {
	r, known := t.network.pending[e.ID]
	if !known {
		return
	}
	if !e.Canceled {
		t.noteOutcome(r, 0, e.Error)
	}
	if r.kind == connection.Script && e.Error != "" && !e.Canceled {
		t.scriptFailed(r.url, e.Error)
	}
	if e.Error != "" && !e.Canceled {
		t.noteFailedWrite(r, 0)
	}
	delete(t.network.pending, e.ID)
	t.network.lastEnded = time.Now()
}

// onRequestPaused serves the control page and adds the site's headers. Headers added here hold
// for one hop, so a redirect to another origin does not carry them.
func (t *Tab) onRequestPaused(e connection.Paused) {
	switch {
	case strings.HasSuffix(e.URL, controlPath), t.fencesOff(e):
		go e.Answer(controlHeaders, controlPage)
	case originOf(e.URL) == httprule.Origin(t.options.Site):
		for name, value := range t.options.Headers {
			e.Headers.Set(name, value.Reveal())
		}
		go e.Continue(e.Headers)
	default:
		go e.Continue(nil)
	}
}

// wrongPassword holds the statuses with which identity providers turn a login down.
var wrongPassword = []int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusUnprocessableEntity}

// noteFailedWrite passes over the other failures of other sites, which are mostly those of analytics.
func (t *Tab) noteFailedWrite(r request, status int) {
	refused := t.sameSite(r.url) || slices.Contains(wrongPassword, status)
	if r.write && refused && r.began.After(t.network.lastRefusal) {
		t.network.lastRefusal = r.began
	}
}

// WroteSince reports whether the page has begun a write since a time, to any host.
func (t *Tab) WroteSince(since time.Time) (wrote bool) {
	t.locked(func() { wrote = t.network.lastWrite.After(since) })
	return wrote
}

// RefusedSince reports whether a write begun since a time was turned down, as that of a wrong password is.
func (t *Tab) RefusedSince(since time.Time) (refused bool) {
	t.locked(func() { refused = t.network.lastRefusal.After(since) })
	return refused
}

// Cookies returns the cookies that the page would send to an address.
func (t *Tab) Cookies(ctx context.Context, address string) ([]*http.Cookie, error) {
	ctx, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	cookies, err := t.page.CookiesFor(ctx, address)
	return cookies, t.explain(ctx, err)
}

// TrialTokens returns the origin-trial tokens in the document's header and meta tags.
// With WatchTokens, those that a script wrote are also given by the script's URL.
func (t *Tab) TrialTokens(ctx context.Context) (tokens []string, injected map[string][]string, err error) {
	var tags []struct{ Token, Script string }
	err = t.ask(ctx, &tags, "trialTokens")
	injected = map[string][]string{}
	for _, tag := range tags {
		tokens = append(tokens, tag.Token)
		if tag.Script != "" {
			injected[tag.Script] = append(injected[tag.Script], tag.Token)
		}
	}
	t.locked(func() {
		// DevTools joins repeated headers with a newline.
		tokens = append(tokens, strings.FieldsFunc(t.network.document.originTrial, func(r rune) bool { return strings.ContainsRune(", \t\n\"'", r) })...)
	})
	return tokens, injected, err
}
