package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"webmcp-watcher/battery"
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

// Shows reports whether the page has, or within patience comes to have, what a see step waits for.
func (t *Tab) Shows(ctx context.Context, see battery.See, patience time.Duration) bool {
	ctx, cancel := t.within(ctx, t.options.Timeout+patience)
	defer cancel()
	f, err := t.look(ctx, "see", see.Selector, see.Text, patience)
	return err == nil && f.Why == ""
}

// SaveState returns the context's cookies, and the local storage of the page that is shown.
func (t *Tab) SaveState(ctx context.Context) (storagestate.State, error) {
	ctx, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	var state storagestate.State
	jar := cookieJar{Context: t.context.BrowserContextID}
	reply, err := t.context.Call(ctx, "", "Storage.getCookies", jar)
	if err == nil {
		err = json.Unmarshal(reply, &jar)
	}
	var entries [][2]string
	if err == nil {
		err = t.evaluate(ctx, "Object.entries(localStorage)", &entries)
	}
	if err != nil {
		return state, t.explain(ctx, err)
	}
	for _, c := range jar.Cookies {
		partition := cmp.Or(c.PartitionKey, &partitionKey{})
		state.Cookies = append(state.Cookies, storagestate.Cookie{
			Name: c.Name, Value: secret.String(c.Value), Domain: c.Domain, Path: c.Path, Expires: c.Expires,
			HTTPOnly: c.HTTPOnly, Secure: c.Secure, SameSite: c.SameSite,
			PartitionKey: partition.TopLevelSite, CrossSiteAncestor: partition.HasCrossSiteAncestor,
		})
	}
	origin := storagestate.Origin{Origin: originOf(t.Place().URL)}
	for _, entry := range entries {
		origin.LocalStorage = append(origin.LocalStorage, storagestate.Item{Name: entry[0], Value: secret.String(entry[1])})
	}
	state.Origins = []storagestate.Origin{origin}
	return state, nil
}

// RestoreState puts a state into the context of a tab that has not loaded the site yet.
func (t *Tab) RestoreState(ctx context.Context, state storagestate.State) error {
	ctx, cancel := t.within(ctx, max(t.options.Timeout, StartTimeout))
	defer cancel()
	if err := t.restoreCookies(ctx, state.Cookies); err != nil {
		return fmt.Errorf("set the cookies: %w", t.explain(ctx, err))
	}
	for _, origin := range state.Origins {
		if len(origin.LocalStorage) == 0 {
			continue
		}
		if err := t.restoreLocalStorage(ctx, origin); err != nil {
			return fmt.Errorf("fill the local storage of %s: %w", origin.Origin, t.explain(ctx, err))
		}
	}
	return nil
}

func (t *Tab) restoreCookies(ctx context.Context, cookies []storagestate.Cookie) error {
	if len(cookies) == 0 {
		return nil
	}
	jar := cookieJar{Context: t.context.BrowserContextID}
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
	_, err := t.context.Call(ctx, "", "Storage.setCookies", jar)
	return err
}

// restoreLocalStorage writes from an empty page at the origin. That page has a window of its own,
// so it is in neither the history nor the agent cluster of the site's.
func (t *Tab) restoreLocalStorage(ctx context.Context, origin storagestate.Origin) error {
	site, err := url.Parse(origin.Origin)
	if err != nil {
		return err
	}
	writer := &Tab{
		options: Options{Site: site, Redactor: t.options.Redactor, Timeout: remaining(ctx), Settle: t.options.Settle},
		browser: t.browser, life: t.life, end: t.end, changed: make(chan struct{}),
	}
	if writer.page, err = t.context.Context(ctx).Page(proto.TargetCreateTarget{Background: true}); err != nil {
		return err
	}
	t.browser.route(writer.page.SessionID, writer)
	defer t.browser.route(writer.page.SessionID, nil)
	// It is left for the context to take along: closing it could lose what it has not yet handed to the browser.
	if err := writer.LoadControl(ctx); err != nil {
		return err
	}
	var entries [][2]string
	for _, item := range origin.LocalStorage {
		entries = append(entries, [2]string{item.Name, item.Value.Reveal()})
	}
	list, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	return writer.evaluate(ctx, fmt.Sprintf("for (const [name, value] of %s) localStorage.setItem(name, value)", list), nil)
}
