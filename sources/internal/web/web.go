// Package web makes the GET requests of every source: bounded in size and time, conditional where
// possible, and with errors that hold no credential or query string.
package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"webmcp-watcher/internal/httprule"
)

const (
	// UserAgent is sent with every request.
	UserAgent = "webmcp-watcher"
	// Timeout bounds one request, with its body.
	Timeout = 20 * time.Second
	// MB is the unit of size limits.
	MB = 1 << 20

	// maxPause keeps a wrong header or clock from silencing a source for long.
	maxPause = 6 * time.Hour
)

// Request is one GET.
type Request struct {
	URL    string
	Header http.Header
	// ETag, if set, makes the request conditional.
	ETag string
	// Limit is the largest body accepted, in bytes.
	Limit int64
	// Client defaults to one that follows redirects to any host.
	Client *http.Client
}

// Reply is a 200 or a 304.
type Reply struct {
	Body        []byte
	ETag        string
	ContentType string
	// URL is where the reply came from, after redirects.
	URL         *url.URL
	NotModified bool
}

// StatusError is any other reply.
type StatusError struct {
	Code int
	// RetryAt is set where the server asked for a pause.
	RetryAt time.Time
}

func (e *StatusError) Error() string { return fmt.Sprintf("%d %s", e.Code, http.StatusText(e.Code)) }

// Status is the HTTP status behind err, or 0.
func Status(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// Get fetches a whole reply within Timeout.
func Get(ctx context.Context, r Request) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	resp, err := Open(ctx, r)
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNotModified {
		return Reply{ETag: r.ETag, URL: resp.Request.URL, NotModified: true}, nil
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return Reply{}, failed(r.URL, err)
	}
	return Reply{Body: body, ETag: resp.Header.Get("ETag"), ContentType: resp.Header.Get("Content-Type"), URL: resp.Request.URL}, nil
}

// GetJSON is Get, and decodes a 200 into v.
func GetJSON(ctx context.Context, r Request, v any) (Reply, error) {
	reply, err := Get(ctx, r)
	if err != nil || reply.NotModified {
		return reply, err
	}
	if err := json.Unmarshal(reply.Body, v); err != nil {
		return Reply{}, failed(r.URL, fmt.Errorf("the reply is not the JSON expected: %w", err))
	}
	return reply, nil
}

// Open starts a request whose body the caller streams and closes. The deadline is the caller's.
func Open(ctx context.Context, r Request) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL, nil)
	if err != nil {
		return nil, failed(r.URL, err)
	}
	req.Header.Set("User-Agent", UserAgent)
	maps.Copy(req.Header, r.Header)
	if r.ETag != "" {
		req.Header.Set("If-None-Match", r.ETag)
	}
	resp, err := cmp.Or(r.Client, http.DefaultClient).Do(req)
	if err != nil {
		return nil, failed(r.URL, err)
	}
	if resp.StatusCode == http.StatusNotModified && r.ETag != "" {
		return resp, nil
	}
	if resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		status := &StatusError{Code: resp.StatusCode, RetryAt: RetryAfter(resp.Header)}
		if status.RetryAt.IsZero() && status.Code == http.StatusTooManyRequests {
			status.RetryAt = Pause(time.Minute)
		}
		return nil, failed(r.URL, status)
	}
	if err := Bound(resp, r.Limit); err != nil {
		return nil, failed(r.URL, err)
	}
	return resp, nil
}

// Bound makes reading resp fail beyond limit bytes. A reply that announces more is closed and refused at once.
func Bound(resp *http.Response, limit int64) error {
	tooLarge := fmt.Errorf("the reply is larger than the limit of %d MB", limit/MB)
	if resp.ContentLength > limit {
		resp.Body.Close()
		return tooLarge
	}
	resp.Body = boundedBody{http.MaxBytesReader(nil, resp.Body, limit), tooLarge}
	return nil
}

type boundedBody struct {
	io.ReadCloser
	tooLarge error
}

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if over := new(*http.MaxBytesError); errors.As(err, over) {
		err = b.tooLarge
	}
	return n, err
}

// RetryAfter is when that header says to try again. It is zero where there is none.
func RetryAfter(h http.Header) time.Time {
	if wait, given := httprule.RetryAfter(h, maxPause); given {
		return Pause(wait)
	}
	return time.Time{}
}

// Pause is the end of a wait of d, kept between a second and six hours.
func Pause(d time.Duration) time.Time { return time.Now().Add(min(max(d, time.Second), maxPause)) }

func failed(address string, err error) error {
	// A url.Error repeats the whole address, query included.
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("GET %s: %w", Display(address), err)
}
