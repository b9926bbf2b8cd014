package firefox

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/storagestate"
)

type cookie struct {
	Name     string     `json:"name"`
	Value    bytesValue `json:"value"`
	Domain   string     `json:"domain"`
	Path     string     `json:"path"`
	Expiry   int64      `json:"expiry,omitempty"`
	HTTPOnly bool       `json:"httpOnly"`
	Secure   bool       `json:"secure"`
	SameSite string     `json:"sameSite,omitempty"`
}

// sameSiteNames has Playwright's name for each of the protocol's.
var sameSiteNames = map[string]string{"strict": "Strict", "lax": "Lax", "none": "None"}

func (p *page) partition() params { return params{"type": "storageKey", "userContext": p.userContext} }

// Cookies gives no partition key, since the protocol tells none.
func (p *page) Cookies(ctx context.Context) ([]storagestate.Cookie, error) {
	var jar struct{ Cookies []cookie }
	err := p.browser.call(ctx, "storage.getCookies", params{"partition": p.partition()}, &jar)
	var cookies []storagestate.Cookie
	for _, c := range jar.Cookies {
		cookies = append(cookies, storagestate.Cookie{
			Name: c.Name, Value: secret.String(c.Value.Value), Domain: c.Domain, Path: c.Path, Expires: float64(cmp.Or(c.Expiry, -1)),
			HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: sameSiteNames[c.SameSite],
		})
	}
	return cookies, err
}

// CookiesFor leaves the matching to a jar of Go's, since the protocol has no such question.
func (p *page) CookiesFor(ctx context.Context, address string) ([]*http.Cookie, error) {
	target, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	stored, err := p.Cookies(ctx)
	if err != nil {
		return nil, err
	}
	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	for _, c := range stored {
		host, coversSubdomains := strings.CutPrefix(c.Domain, ".")
		kept := &http.Cookie{Name: c.Name, Value: c.Value.Reveal(), Path: c.Path, Secure: c.Secure}
		if coversSubdomains {
			kept.Domain = host
		}
		jar.SetCookies(&url.URL{Scheme: "https", Host: host}, []*http.Cookie{kept})
	}
	return jar.Cookies(target), nil
}

func (p *page) SetCookies(ctx context.Context, cookies []storagestate.Cookie) error {
	for _, c := range cookies {
		if expired := c.Expires > 0 && c.Expires < float64(time.Now().Unix()); expired {
			continue
		}
		restored := cookie{
			Name: c.Name, Value: textValue(c.Value.Reveal()), Domain: c.Domain, Path: cmp.Or(c.Path, "/"), Expiry: int64(max(c.Expires, 0)),
			HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: strings.ToLower(c.SameSite),
		}
		// Playwright writes None for a cookie that named no policy. Firefox refuses that unless it is secure.
		if restored.SameSite == "none" && !c.Secure {
			restored.SameSite = ""
		}
		partition := p.partition()
		if c.PartitionKey != "" {
			partition["sourceOrigin"] = c.PartitionKey
		}
		if err := p.browser.call(ctx, "storage.setCookie", params{"cookie": restored, "partition": partition}, nil); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	return nil
}
