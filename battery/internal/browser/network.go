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

	"github.com/go-rod/rod/lib/proto"
)

// Origin returns an address's origin as a browser writes it.
func Origin(u *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	if defaultPort == "" {
		return ""
	}
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}

func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return Origin(u)
}

// own reports whether an address is the site's: at the configured origin, or the one that it led to.
func (t *Tab) own(address string) bool {
	origin := originOf(address)
	return origin != "" && (origin == Origin(t.options.Site) || origin == originOf(t.loading.url))
}

type networkState struct {
	// pending holds the requests whose end may still change the page's tools or data.
	pending   map[proto.NetworkRequestID]request
	serial    int
	lastEnded time.Time
	document  documentResponse
	// lastWriteFailed is about the last write to have ended, to whichever origin.
	lastWriteFailed bool
	// unserved is the last page or write of the site that a gateway answered in its place.
	unserved unservedRequest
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
	kind        proto.NetworkResourceType
	loader      proto.NetworkLoaderID
	serial      int
	// write says that its method may change something.
	write bool
}

// documentResponse is the answer for the top document.
type documentResponse struct {
	status      int
	originTrial string
}

// leave forgets the requests of earlier documents, for which no end is reported.
func (n *networkState) leave(current proto.NetworkLoaderID) {
	maps.DeleteFunc(n.pending, func(_ proto.NetworkRequestID, r request) bool { return r.loader != current })
}

func (n *networkState) awaitsDocument() bool {
	return n.any(func(r request) bool { return r.kind == proto.NetworkResourceTypeDocument })
}

func (n *networkState) any(matches func(request) bool) bool {
	for _, r := range n.pending {
		if matches(r) {
			return true
		}
	}
	return false
}

// requestEvent holds what is needed of the Network domain's events, which are large and frequent.
type requestEvent struct {
	RequestID proto.NetworkRequestID
	LoaderID  proto.NetworkLoaderID
	FrameID   proto.PageFrameID
	Type      proto.NetworkResourceType
	Request   struct {
		URL, Method string
		Headers     map[string]string
	}
	Response struct {
		Status   int
		MIMEType string
		Headers  map[string]string
	}
	ErrorText string
	Canceled  bool
}

func (t *Tab) onRequest(e *requestEvent) {
	t.noteRequest(e)
	switch e.Type {
	case proto.NetworkResourceTypeDocument, proto.NetworkResourceTypeScript, proto.NetworkResourceTypeFetch, proto.NetworkResourceTypeXHR:
	default:
		return
	}
	// A worker's script has no loader, and its end is reported to the worker.
	if e.LoaderID == "" {
		return
	}
	n := &t.network
	if n.pending == nil {
		n.pending = map[proto.NetworkRequestID]request{}
	}
	n.serial++
	n.pending[e.RequestID] = request{
		url: e.Request.URL, method: e.Request.Method, kind: e.Type, loader: e.LoaderID, serial: n.serial,
		write: !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, e.Request.Method),
	}
}

func (t *Tab) onResponse(e *requestEvent) {
	r, response := t.network.pending[e.RequestID], e.Response
	t.noteOutcome(r, e)
	if r.write {
		t.network.lastWriteFailed = response.Status >= http.StatusBadRequest
	}
	isPage := e.Type == proto.NetworkResourceTypeDocument && e.FrameID == t.page.FrameID
	if fromGateway(response.Status) && (isPage || r.write && t.own(r.url)) {
		t.network.unserved = unservedRequest{serial: r.serial, status: response.Status, url: r.url}
	}
	switch {
	case isPage:
		t.network.document = documentResponse{status: response.Status}
		for name, value := range response.Headers {
			if strings.EqualFold(name, "Origin-Trial") {
				t.network.document.originTrial = value
			}
		}
	case e.Type == proto.NetworkResourceTypeScript && response.Status >= 400:
		t.scriptFailed(r.url, fmt.Sprintf("HTTP %d", response.Status))
	case e.Type == proto.NetworkResourceTypeScript && response.MIMEType == "text/html":
		t.scriptFailed(r.url, "it was served as text/html")
	case e.Type == proto.NetworkResourceTypeFetch:
		// A body that the page never reads, or a stream, has no end.
		t.onRequestEnded(e)
	}
}

func (t *Tab) onRequestEnded(e *requestEvent) {
	r, known := t.network.pending[e.RequestID]
	if !known {
		return
	}
	if e.ErrorText != "" {
		t.noteOutcome(r, e)
	}
	if r.kind == proto.NetworkResourceTypeScript && e.ErrorText != "" && !e.Canceled {
		t.scriptFailed(r.url, e.ErrorText)
	}
	if r.write && e.ErrorText != "" && !e.Canceled {
		t.network.lastWriteFailed = true
	}
	delete(t.network.pending, e.RequestID)
	t.network.lastEnded = time.Now()
}

func (t *Tab) intercepted() []*proto.FetchRequestPattern {
	patterns := []*proto.FetchRequestPattern{{URLPattern: "*" + controlPath}}
	if len(t.options.Headers) > 0 {
		patterns = append(patterns, &proto.FetchRequestPattern{URLPattern: Origin(t.options.Site) + "/*"})
	}
	return patterns
}

// onRequestPaused serves the control page and adds the site's headers. Headers added here hold
// for one hop, so a redirect to another origin does not carry them.
func (t *Tab) onRequestPaused(e *requestEvent) {
	id := proto.FetchRequestID(e.RequestID)
	var command interface{ Call(proto.Client) error } = proto.FetchContinueRequest{RequestID: id}
	if strings.HasSuffix(e.Request.URL, controlPath) {
		command = controlResponse(id)
	} else if originOf(e.Request.URL) == Origin(t.options.Site) {
		headers := http.Header{}
		for name, value := range e.Request.Headers {
			headers.Set(name, value)
		}
		for name, value := range t.options.Headers {
			headers.Set(name, value.Reveal())
		}
		continued := proto.FetchContinueRequest{RequestID: id}
		for name := range headers {
			continued.Headers = append(continued.Headers, &proto.FetchHeaderEntry{Name: name, Value: headers.Get(name)})
		}
		command = continued
	}
	go func() {
		if command.Call(t.page) != nil {
			// Such as for a header that the browser forbids. Left paused, the request would cost a timeout.
			_ = proto.FetchFailRequest{RequestID: id, ErrorReason: proto.NetworkErrorReasonBlockedByClient}.Call(t.page)
		}
	}()
}

// LastWriteFailed reports whether the page's last write was refused or unanswered, as that of a wrong password is.
func (t *Tab) LastWriteFailed() (failed bool) {
	t.locked(func() { failed = t.network.lastWriteFailed })
	return failed
}

// Cookies returns the cookies that the page would send to an address.
func (t *Tab) Cookies(ctx context.Context, address string) ([]*http.Cookie, error) {
	ctx, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	stored, err := t.page.Context(ctx).Cookies([]string{address})
	cookies := make([]*http.Cookie, len(stored))
	for i, cookie := range stored {
		cookies[i] = &http.Cookie{Name: cookie.Name, Value: cookie.Value}
	}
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
