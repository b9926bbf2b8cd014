package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/internal/secret"
)

func (r *run) resetNow(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, r.Site.Timeout)
	defer cancel()
	reset := r.Site.Reset
	var err error
	if len(reset.Command) > 0 {
		var output child.Tail
		cmd := child.Command(limited, reset.Command, nil)
		cmd.Dir, cmd.Stdout, cmd.Stderr = reset.Dir, &output, &output
		err = child.Run(cmd)
		if lines := output.Lines(); err != nil && len(lines) > 0 {
			err = fmt.Errorf("%w: %s", err, lines[len(lines)-1])
		}
	} else {
		var target *url.URL
		if target, err = r.resolve(reset.URL); err == nil {
			_, err = r.request(limited, http.MethodPost, target, reset.Headers, r.configuredCookies(target))
		}
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return resetError("the reset did not end in time")
	}
	return resetError("the reset failed: " + err.Error())
}

// resolve reads an address that may be relative to the site, or to the MCP server where there is no page.
func (r *run) resolve(address string) (*url.URL, error) {
	base := r.start
	if base == nil && r.Environment.Server != nil {
		base, _ = url.Parse(r.serverURL())
	}
	target, err := cmp.Or(base, &url.URL{}).Parse(address)
	if err != nil || httprule.Origin(target) == "" {
		return nil, errors.New("its url is neither absolute nor relative to a site")
	}
	return target, nil
}

func (r *run) onSite(target *url.URL) bool {
	return r.start != nil && httprule.Origin(target) == httprule.Origin(r.start)
}

func (r *run) configuredCookies(target *url.URL) []*http.Cookie {
	if !r.onSite(target) {
		return nil
	}
	var cookies []*http.Cookie
	for name, value := range r.Site.Cookies {
		cookies = append(cookies, &http.Cookie{Name: name, Value: value.Reveal()})
	}
	return cookies
}

// send makes a request. The site's headers are added on its own origin,
// and a redirect to another is refused, since it would take them along.
func (r *run) send(ctx context.Context, method string, target *url.URL, headers map[string]secret.String, cookies []*http.Cookie) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, target.String(), nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Close = true
	if r.onSite(target) {
		for name, value := range r.Site.Headers {
			request.Header.Set(name, value.Reveal())
		}
	}
	for name, value := range headers {
		request.Header.Set(name, value.Reveal())
	}
	for _, cookie := range cookies {
		request.AddCookie(cookie)
	}
	client := http.Client{CheckRedirect: httprule.StopAtOrigin}
	response, err := client.Do(request)
	if err != nil {
		return nil, unanswered(err)
	}
	return response, nil
}

// request is send, and returns the body of a successful answer.
func (r *run) request(ctx context.Context, method string, target *url.URL, headers map[string]secret.String, cookies []*http.Cookie) (string, error) {
	response, err := r.send(ctx, method, target, headers, cookies)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, browser.MaxResult+1))
	switch status := response.StatusCode; {
	case status >= 400 && !browser.Outage(status):
		return "", wrongError(fmt.Sprintf("%s answered HTTP %d", target.Path, status))
	case status >= 300:
		return "", fmt.Errorf("%s answered HTTP %d", target.Path, status)
	case err != nil:
		return "", unanswered(err)
	case len(body) > browser.MaxResult:
		return "", fmt.Errorf("the answer is over the limit of %d MiB", browser.MaxResult>>20)
	}
	return string(body), nil
}

// unanswered keeps the innermost cause alone. The outer ones hold the URL and ports.
func unanswered(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("it did not answer in time")
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return untestable("it cannot be reached", err)
}
