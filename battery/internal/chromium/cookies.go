package chromium

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/go-rod/rod/lib/proto"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/storagestate"
)

// cookie is the protocol's, which rod has with a partition key of an older shape.
type cookie struct {
	Name         string        `json:"name"`
	Value        string        `json:"value"`
	Domain       string        `json:"domain"`
	Path         string        `json:"path"`
	Expires      float64       `json:"expires,omitempty"`
	HTTPOnly     bool          `json:"httpOnly"`
	Secure       bool          `json:"secure"`
	SameSite     string        `json:"sameSite,omitempty"`
	PartitionKey *partitionKey `json:"partitionKey,omitempty"`
}

type partitionKey struct {
	TopLevelSite         string `json:"topLevelSite"`
	HasCrossSiteAncestor bool   `json:"hasCrossSiteAncestor"`
}

type cookieJar struct {
	Context proto.BrowserBrowserContextID `json:"browserContextId"`
	Cookies []cookie                      `json:"cookies,omitempty"`
}

func (p *page) Cookies(ctx context.Context) ([]storagestate.Cookie, error) {
	jar := cookieJar{Context: p.context.BrowserContextID}
	reply, err := p.context.Call(ctx, "", "Storage.getCookies", jar)
	if err == nil {
		err = json.Unmarshal(reply, &jar)
	}
	var cookies []storagestate.Cookie
	for _, c := range jar.Cookies {
		partition := cmp.Or(c.PartitionKey, &partitionKey{})
		cookies = append(cookies, storagestate.Cookie{
			Name: c.Name, Value: secret.String(c.Value), Domain: c.Domain, Path: c.Path, Expires: c.Expires,
			HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: c.SameSite,
			PartitionKey: partition.TopLevelSite, CrossSiteAncestor: partition.HasCrossSiteAncestor,
		})
	}
	return cookies, err
}

func (p *page) CookiesFor(ctx context.Context, address string) ([]*http.Cookie, error) {
	stored, err := p.target.Context(ctx).Cookies([]string{address})
	cookies := make([]*http.Cookie, len(stored))
	for i, cookie := range stored {
		cookies[i] = &http.Cookie{Name: cookie.Name, Value: cookie.Value}
	}
	return cookies, err
}

func (p *page) SetCookies(ctx context.Context, cookies []storagestate.Cookie) error {
	jar := cookieJar{Context: p.context.BrowserContextID}
	for _, c := range cookies {
		restored := cookie{
			Name: c.Name, Value: c.Value.Reveal(), Domain: c.Domain, Path: cmp.Or(c.Path, "/"), Expires: max(c.Expires, 0),
			HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: c.SameSite,
		}
		if c.PartitionKey != "" {
			restored.PartitionKey = &partitionKey{TopLevelSite: c.PartitionKey, HasCrossSiteAncestor: c.CrossSiteAncestor}
		}
		jar.Cookies = append(jar.Cookies, restored)
	}
	_, err := p.context.Call(ctx, "", "Storage.setCookies", jar)
	return err
}
