package oauth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"webmcp-watcher/internal/httprule"

	"golang.org/x/oauth2"
)

const requestTimeout = 30 * time.Second

// httpClient has none of the site's headers, and follows no redirect, which would carry a secret along.
func httpClient() *http.Client {
	return &http.Client{Timeout: requestTimeout, CheckRedirect: httprule.NoRedirect}
}

func withHTTP(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, httpClient())
}

// recorder keeps the text of a reply, which the library reads more kindly than the official clients do.
type recorder struct {
	body bytes.Buffer
}

func (r *recorder) withHTTP(ctx context.Context) context.Context {
	client := httpClient()
	client.Transport = r
	return context.WithValue(ctx, oauth2.HTTPClient, client)
}

func (r *recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{io.TeeReader(resp.Body, &r.body), resp.Body}
	return resp, nil
}

const secretInHeader, secretInForm, noSecret = "client_secret_basic", "client_secret_post", "none"

// authStyle is never left to the library, which would find out by sending a refresh token twice.
func authStyle(method string) oauth2.AuthStyle {
	if method == secretInHeader {
		return oauth2.AuthStyleInHeader
	}
	return oauth2.AuthStyleInParams
}

// refusal tells a token endpoint's no, which will last, from its trouble.
func refusal(err error) (code string, refused bool) {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return "", false
	}
	switch status := answer.Response.StatusCode; {
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, answer.ErrorCode == "temporarily_unavailable":
		return "", false
	case answer.ErrorCode != "":
		return fmt.Sprintf("%.60s", answer.ErrorCode), true
	default:
		return fmt.Sprintf("HTTP %d", status), status == http.StatusBadRequest || status == http.StatusUnauthorized
	}
}

// unavailable leaves out addresses, and the body of an answer, which may repeat a secret.
func unavailable(err error) error {
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the sign-in server answered HTTP %d", answer.Response.StatusCode)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return fmt.Errorf("the sign-in server gave no usable answer: %s", err.Error())
}
