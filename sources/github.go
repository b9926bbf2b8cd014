package sources

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v60/github"

	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/sources/internal/web"
)

const maxGitHubReply = 16 * web.MB

var (
	repoPattern = regexp.MustCompile(`^[\w-]+/[\w.-]*[\w-][\w.-]*$`)
	limitWords  = regexp.MustCompile(`(?i)rate.limit|abuse`)

	errNotModified = errors.New("not modified")
)

// GitHubOptions says how to reach GitHub.
type GitHubOptions struct {
	APIURL string
	Token  secret.String
}

// GitHub is the client that the spec, tag and protocol sources share.
type GitHub struct {
	api      *github.Client
	hasToken bool

	mu          sync.Mutex
	refusals    int // in a row
	tokenExpiry time.Time
}

// NewGitHub makes a client. It sends nothing.
func NewGitHub(o GitHubOptions) (*GitHub, error) {
	base, err := web.Parse(web.Join(cmp.Or(o.APIURL, defaultGitHubURL), ""))
	if err != nil {
		return nil, fmt.Errorf("GitHub's API: %w", err)
	}
	// go-github adds the token in the transport, so it would follow a redirect anywhere.
	api := github.NewClient(&http.Client{Transport: boundedTransport{}, CheckRedirect: httprule.StayOnOrigin})
	token := strings.TrimSpace(o.Token.Reveal())
	if token != "" {
		api = api.WithAuthToken(token)
	}
	api.BaseURL, api.UserAgent = base, web.UserAgent
	return &GitHub{api: api, hasToken: token != ""}, nil
}

// TokenExpiry is when the token expires, as GitHub last announced it; zero if it has not.
func (g *GitHub) TokenExpiry() time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.tokenExpiry
}

// boundedTransport reads each reply whole, within a size and a time. go-github never closes
// the body of a 304, which would keep the goroutine behind Client.Timeout waiting.
type boundedTransport struct{}

func (boundedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), web.Timeout)
	defer cancel()
	resp, err := http.DefaultTransport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if err := web.Bound(resp, maxGitHubReply); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// getIfChanged is a conditional GET, which go-github's typed methods do not offer.
func (g *GitHub) getIfChanged(ctx context.Context, path, etag string, v any) (*github.Response, error) {
	req, err := g.api.NewRequest(http.MethodGet, path, nil)
	if err != nil {
		return nil, err
	}
	if etag != "" {
		req.Header.Set("If-None-Match", etag)
	}
	resp, err := g.api.Do(ctx, req, v)
	if err = g.check(resp, err); errors.Is(err, errNotModified) && etag == "" {
		return nil, errors.New("GitHub answered 304 to a request that was not conditional")
	}
	return resp, err
}

// limitError is a rate limit, which holds for every source on GitHub.
type limitError struct {
	until    time.Time
	hasToken bool
}

func (e *limitError) Error() string {
	text := "GitHub's rate limit is reached until " + e.until.UTC().Format("15:04:05 MST")
	if !e.hasToken {
		text += "; github.token raises it"
	}
	return text
}

// check turns the outcome of any go-github call into this package's errors. go-github gives a 304
// as an error, and has types for only some of the replies that mean a limit.
func (g *GitHub) check(resp *github.Response, err error) error {
	if resp == nil || resp.Response == nil {
		if inner, ok := errors.AsType[*url.Error](err); ok {
			return fmt.Errorf("GET %s: %w", web.Display(inner.URL), inner.Err)
		}
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	// For fine-grained tokens, GitHub has been known to give the time of the reply instead.
	if sent, _ := http.ParseTime(resp.Header.Get("Date")); resp.TokenExpiration.After(sent.Add(time.Minute)) {
		g.tokenExpiry = resp.TokenExpiration.Time
	}
	if resp.StatusCode == http.StatusForbidden || resp.StatusCode == http.StatusTooManyRequests {
		g.refusals++
		return g.refusal(resp, err)
	}
	g.refusals = 0
	if resp.StatusCode == http.StatusNotModified {
		return errNotModified
	}
	if resp.StatusCode == http.StatusUnauthorized && g.hasToken {
		return fmt.Errorf("GitHub does not accept github.token: %w", &web.StatusError{Code: resp.StatusCode})
	}
	if resp.StatusCode != http.StatusOK {
		return statusError(resp, web.RetryAfter(resp.Header))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("GET %s: the reply is not the JSON expected: %w", web.Display(resp.Request.URL.String()), syntax)
	}
	return err
}

func (g *GitHub) refusal(resp *github.Response, err error) error {
	if at := web.RetryAfter(resp.Header); !at.IsZero() {
		return &limitError{at, g.hasToken}
	}
	if resp.Rate.Remaining == 0 && !resp.Rate.Reset.IsZero() {
		return &limitError{web.Pause(time.Until(resp.Rate.Reset.Time)), g.hasToken}
	}
	abuse, isAbuse := errors.AsType[*github.AbuseRateLimitError](err)
	if isAbuse && abuse.RetryAfter != nil {
		return &limitError{web.Pause(*abuse.RetryAfter), g.hasToken}
	}
	backOff := web.Pause(time.Minute << min(g.refusals-1, 6))
	plain, isPlain := errors.AsType[*github.ErrorResponse](err)
	if isPlain && resp.StatusCode == http.StatusForbidden && !limitWords.MatchString(plain.Message+plain.DocumentationURL) {
		// One forbidden repo must not keep the others from being read.
		return &ForbiddenError{Reason: reasonOf(plain), HasToken: g.hasToken, status: statusError(resp, backOff)}
	}
	return &limitError{backOff, g.hasToken}
}

// ForbiddenError is a 403 from GitHub's address that is no rate limit.
type ForbiddenError struct {
	// Reason is GitHub's own. It is empty where the reply has none, as with a proxy's page.
	Reason   string
	HasToken bool

	status error
}

func (e *ForbiddenError) Error() string {
	return strings.TrimSuffix(e.status.Error()+": "+e.Reason, ": ")
}
func (e *ForbiddenError) Unwrap() error { return e.status }

func reasonOf(reply *github.ErrorResponse) string {
	return fmt.Sprintf("%.500s", strings.Join(strings.Fields(reply.Message), " "))
}

func statusError(resp *github.Response, retryAt time.Time) error {
	return fmt.Errorf("GET %s: %w", web.Display(resp.Request.URL.String()), &web.StatusError{Code: resp.StatusCode, RetryAt: retryAt})
}

// repo is "owner/name".
type repo string

func parseRepo(text string) (repo, error) {
	if !repoPattern.MatchString(text) {
		return "", fmt.Errorf("%q is not a GitHub repo: want owner/name", text)
	}
	return repo(text), nil
}

func (r repo) owner() string { owner, _, _ := strings.Cut(string(r), "/"); return owner }
func (r repo) name() string  { _, name, _ := strings.Cut(string(r), "/"); return name }

// page is the address of one of the repo's pages for people.
func (g *GitHub) page(r repo, path string) string {
	api := g.api.BaseURL
	return (&url.URL{Scheme: api.Scheme, Host: strings.TrimPrefix(api.Host, "api."), Path: "/" + string(r) + "/" + path}).String()
}
