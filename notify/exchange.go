package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/visible"
)

const (
	requestTimeout = 30 * time.Second
	maxReplyBytes  = 8 << 20 // A page of a channel's history can be megabytes.
	maxRetryAfter  = time.Hour
)

var errReplyTooLarge = fmt.Errorf("the reply is larger than %d MiB", maxReplyBytes>>20)

// exchange is a transport that bounds each request and keeps the last reply. Failures are judged
// from it rather than from slack-go's errors, which drop the body that gives the reason, take any
// 200 for success, and quote the webhook's address.
type exchange struct {
	status int
	header http.Header
	body   []byte
	err    error
}

// client follows no redirect, since the secret is in the address or the body.
func (x *exchange) client() *http.Client {
	return &http.Client{
		Transport:     x,
		CheckRedirect: httprule.NoRedirect,
	}
}

func (x *exchange) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), requestTimeout)
	defer cancel()
	resp, err := http.DefaultTransport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		*x = exchange{err: err}
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))
	_ = resp.Body.Close()
	if len(body) > maxReplyBytes {
		err = errReplyTooLarge
	}
	*x = exchange{status: resp.StatusCode, header: resp.Header, body: body, err: err}
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

func (x *exchange) retryAfter() time.Duration {
	wait, _ := httprule.RetryAfter(x.header, maxRetryAfter)
	return wait
}

// endpoint is the other side of an exchange, as errors speak of it.
type endpoint struct {
	name string
	// setting is the config key that holds its address.
	setting string
	redact  *strings.Replacer
}

// errorf returns an error that wraps nothing, so that no secret hides further down its chain.
func (e endpoint) errorf(format string, args ...any) error {
	return errors.New(e.name + ": " + clip(visible.Line(e.redact.Replace(fmt.Sprintf(format, args...))), maxLine))
}

// httpFault judges an exchange by HTTP alone. It returns nil for any 2xx reply.
func (e endpoint) httpFault(ctx context.Context, x *exchange) *fault {
	f := &fault{}
	switch {
	case x.err != nil && ctx.Err() != nil:
		f.Err, f.mayHavePosted = fmt.Errorf("%s: no reply: %w", e.name, ctx.Err()), true
		return f
	case x.err != nil:
		f.Err, f.mayHavePosted = e.errorf("no usable reply: %v", x.err), true
		f.unreadable = errors.Is(x.err, errReplyTooLarge)
		return f
	case x.status/100 == 2:
		return nil
	case x.status == http.StatusTooManyRequests:
		f.RetryAfter = x.retryAfter()
	case x.status >= 500, x.status == http.StatusRequestTimeout:
		f.RetryAfter, f.mayHavePosted = x.retryAfter(), true
	case x.status/100 == 3:
		f.Operator, f.Hint = true, "redirects are not followed: put the final address in "+e.setting
	default:
		f.Operator, f.Hint = true, "check "+e.setting
	}
	f.Err = e.errorf("HTTP %d %s", x.status, http.StatusText(x.status))
	return f
}

// hook is an endpoint whose address is the secret.
type hook struct {
	endpoint
	address secret.String
}

func newHook(name, setting string, address secret.String) (hook, error) {
	raw := strings.TrimSpace(address.Reveal())
	u, err := url.Parse(raw)
	if err != nil || !isWeb(u) {
		return hook{}, fmt.Errorf("%s is not an http or https address", setting)
	}
	// Services keep the secret in the host, the path or the query, and errors quote each alone.
	secrets := []secret.String{secret.String(raw), secret.String(u.Hostname())}
	const shortestSecret = 8
	for _, part := range strings.FieldsFunc(raw, func(r rune) bool { return strings.ContainsRune("/?&=:@#", r) }) {
		if len(part) >= shortestSecret {
			secrets = append(secrets, secret.String(part))
		}
	}
	return hook{endpoint{name: name, setting: setting, redact: secret.Redactor(secrets...)}, secret.String(raw)}, nil
}
