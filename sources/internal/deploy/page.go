package deploy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/sources/internal/web"
)

const (
	maxPage    = 8 * web.MB
	maxScript  = 16 * web.MB
	maxScripts = 300
	// A script up to this size may be settings that the server writes; a larger one is a bundle.
	maxGenerated = 16 << 10
)

// Page is the page of a site, served or in a folder.
type Page struct {
	address *url.URL
	header  http.Header
	client  *http.Client
	local   bool
}

// RemotePage is a served page. No request leaves its origin, so neither do the headers.
func RemotePage(address string, headers map[string]secret.String) (*Page, error) {
	u, err := web.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	return &Page{address: u, header: reveal(headers), client: &http.Client{CheckRedirect: httprule.StayOnOrigin}}, nil
}

// LocalPage is the page at start in a folder, read as a file server would serve it.
func LocalPage(files fs.FS, start string) (*Page, error) {
	u, err := url.Parse("file:///" + strings.TrimLeft(start, "/"))
	if err != nil {
		return nil, fmt.Errorf("start: %w", err)
	}
	return &Page{address: u, client: &http.Client{Transport: http.NewFileTransportFS(files), CheckRedirect: httprule.StayOnOrigin}, local: true}, nil
}

// TurnedAwayError says that what was served is not the site's page at all. Its words are the same
// for as long as the site answers in the same way.
type TurnedAwayError string

func (e TurnedAwayError) Error() string { return string(e) }

// Look takes a snapshot. unseen says why deploys would be missed; the snapshot is nil where the
// page has no one form. old may be nil.
func (p *Page) Look(ctx context.Context, old *Snapshot) (now *Snapshot, unseen string, err error) {
	now, unseen, err = p.load(ctx, old)
	if now == nil || p.local {
		return now, unseen, err
	}
	if old != nil {
		if now.inherit(old); now.Differences(old) == nil {
			return now, unseen, nil
		}
	}
	// Load it again: what differs from one request to the next is no deploy.
	var loads [2]*Snapshot
	for i := range loads {
		if loads[i], unseen, err = p.load(ctx, now); loads[i] == nil {
			return nil, unseen, err
		}
		if i == 0 && now.Differences(loads[0]) == nil {
			return now, unseen, nil
		}
	}
	if !now.learn(loads[0], loads[1]) {
		return nil, "its scripts differ from one load to the next", nil
	}
	return now, unseen, nil
}

func (p *Page) get(ctx context.Context, address *url.URL, etag string, limit int64) (web.Reply, error) {
	return web.Get(ctx, web.Request{URL: address.String(), Header: p.header, ETag: etag, Limit: limit, Client: p.client})
}

func (p *Page) load(ctx context.Context, old *Snapshot) (now *Snapshot, unseen string, err error) {
	reply, err := p.get(ctx, p.address, "", maxPage)
	if other, ok := errors.AsType[*httprule.OtherOriginError](err); ok {
		return nil, "", TurnedAwayError("the page redirects to " + other.Origin)
	}
	if status := web.Status(err); !p.local && (status == http.StatusUnauthorized || status == http.StatusForbidden) {
		return nil, "", TurnedAwayError(fmt.Sprintf("the page needs a login (HTTP %d)", status))
	}
	if err != nil {
		return nil, "", err
	}
	if len(reply.Body) == 0 {
		return nil, "", fmt.Errorf("GET %s: the page is empty", web.Display(p.address.String()))
	}
	m := readMarkup(reply.Body)
	if m.hasPassword && !p.local {
		if strings.TrimSuffix(reply.URL.Path, "/") != strings.TrimSuffix(p.address.Path, "/") {
			return nil, "", TurnedAwayError("the page redirects to a login page")
		}
		unseen = "the page asks for a password, so it may be a login page with other scripts than the site's"
	}

	c := crawl{page: p, old: old, seen: map[string]bool{}}
	base := reply.URL
	if u, err := base.Parse(m.base); err == nil {
		base = u
	}
	// A served page's markup changes with its data, but a file's only with a deploy.
	if p.local {
		c.parts = append(c.parts, exactPart("the page", string(reply.Body)))
	}
	if len(m.tools) > 0 {
		c.parts = append(c.parts, exactPart("the forms' tools", strings.Join(m.tools, "\n")))
	}
	for _, text := range m.inline {
		c.parts = append(c.parts, generatedPart("an inline script", text))
		m.scripts = append(m.scripts, importsOf(text)...)
	}
	c.own = len(c.parts)
	if err := c.visit(ctx, base, m.scripts); err != nil {
		return nil, "", err
	}
	if c.own == 0 && unseen == "" {
		unseen = "the page has no scripts of its own"
	}
	return &Snapshot{Parts: c.parts}, unseen, nil
}

// crawl gathers a page's scripts and what they import.
type crawl struct {
	page  *Page
	old   *Snapshot
	seen  map[string]bool
	parts []Part
	own   int
}

func (c *crawl) visit(ctx context.Context, base *url.URL, addresses []string) error {
	for _, address := range addresses {
		u, err := base.Parse(address)
		if err != nil {
			continue // A browser would not load it either.
		}
		if u.Fragment = ""; c.seen[u.String()] {
			continue
		}
		if c.seen[u.String()] = true; len(c.seen) > maxScripts {
			return fmt.Errorf("the page has more than the limit of %d scripts; set the site's version.url", maxScripts)
		}
		if !httprule.SameOrigin(u, c.page.address) {
			// Others' scripts change on their own, but the name that the page asks for is the site's choice.
			c.parts = append(c.parts, exactPart(u.Host+u.Path, u.Host+u.Path))
			continue
		}
		part, from, err := c.fetch(ctx, u)
		if err != nil {
			return err
		}
		c.parts = append(c.parts, part)
		c.own++
		if err := c.visit(ctx, from, part.Imports); err != nil {
			return err
		}
	}
	return nil
}

// fetch also returns the address that the script's imports are relative to.
func (c *crawl) fetch(ctx context.Context, u *url.URL) (Part, *url.URL, error) {
	key := Digest(u.String())
	var known Part
	if c.old != nil {
		if i := slices.IndexFunc(c.old.Parts, func(p Part) bool { return p.Address == key }); i >= 0 {
			known = c.old.Parts[i]
		}
	}
	reply, err := c.page.get(ctx, u, known.ETag, maxScript)
	_, leaves := errors.AsType[*httprule.OtherOriginError](err)
	absent := slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone}, web.Status(err))
	// A single-page app's server answers a missing file with the page.
	if leaves || absent || (strings.HasPrefix(reply.ContentType, "text/html") && strings.HasPrefix(strings.TrimSpace(string(reply.Body)), "<")) {
		return exactPart(u.Path, "not served: "+u.Path), u, nil
	}
	if err != nil || reply.NotModified {
		return known, reply.URL, err
	}
	text := string(reply.Body)
	part := exactPart(u.Path, text)
	if !c.page.local && len(text) <= maxGenerated {
		part = generatedPart(u.Path, text)
	}
	part.Address, part.ETag, part.Imports = key, reply.ETag, importsOf(text)
	return part, reply.URL, nil
}
