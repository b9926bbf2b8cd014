package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/storagestate"
)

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
	var err error
	state.Cookies, err = t.page.Cookies(ctx)
	var entries [][2]string
	if err == nil {
		err = t.evaluate(ctx, "Object.entries(localStorage)", &entries)
	}
	if err != nil {
		return state, t.explain(ctx, err)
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
	ctx, cancel := t.within(ctx, max(t.options.Timeout, StartTimeout, t.browser.OpenTimeout))
	defer cancel()
	if err := t.setCookies(ctx, state.Cookies); err != nil {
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

func (t *Tab) setCookies(ctx context.Context, cookies []storagestate.Cookie) error {
	if len(cookies) == 0 {
		return nil
	}
	return t.page.SetCookies(ctx, cookies)
}

// configuredCookies are those of the options, for the site's host alone.
func (t *Tab) configuredCookies() []storagestate.Cookie {
	site := t.options.Site
	host := strings.TrimSuffix(site.Host, ":"+site.Port()) // unlike Hostname, it keeps the brackets of an IPv6 address
	var cookies []storagestate.Cookie
	for name, value := range t.options.Cookies {
		cookies = append(cookies, storagestate.Cookie{Name: name, Value: value, Domain: host, Path: "/", Secure: site.Scheme == "https"})
	}
	return cookies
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
		browser: t.browser, life: t.life, end: t.end, changed: make(chan struct{}), realms: newRealms(),
	}
	if writer.page, err = t.page.Sibling(ctx, writer.handle); err != nil {
		return err
	}
	// It stays open as long as the tab: closing it could lose what it has not yet handed to the browser.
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
