// Package storagestate holds what keeps a browser signed in: its cookies and local storage,
// as Playwright saves them.
package storagestate

import (
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/yamlfile"
)

// State is the cookies of a browser context, and the local storage of some origins.
type State struct {
	Cookies []Cookie `json:"cookies"`
	Origins []Origin `json:"origins"`
}

// Cookie is one cookie.
type Cookie struct {
	Name  string        `json:"name"`
	Value secret.String `json:"value"`
	// Domain starts with a dot where the cookie also goes to subdomains.
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is in seconds since 1970, or -1 for the end of the session.
	Expires  float64 `json:"expires"`
	HTTPOnly bool    `json:"httpOnly"`
	Secure   bool    `json:"secure"`
	SameSite string  `json:"sameSite"`
	// PartitionKey is the top-level site of a partitioned cookie.
	PartitionKey      string `json:"partitionKey"`
	CrossSiteAncestor bool   `json:"_crHasCrossSiteAncestor"`
}

// Origin is what one origin has stored.
type Origin struct {
	Origin       string `json:"origin"`
	LocalStorage []Item `json:"localStorage"`
	// IndexedDB is read only to be refused.
	IndexedDB []any `json:"indexedDB"`
}

// Item is one entry of local storage.
type Item struct {
	Name  string        `json:"name"`
	Value secret.String `json:"value"`
}

// Read reads a file in Playwright's format. Every error is a *yamlfile.Error, and quotes no value.
func Read(file string) (State, error) {
	var s State
	doc, err := yamlfile.Load(file, &s, yamlfile.Options{})
	if err != nil {
		return State{}, err
	}
	for i, cookie := range s.Cookies {
		at := fmt.Sprintf("cookies[%d]", i)
		if cookie.Domain == "" {
			return State{}, doc.Errorf(at, "needs a domain")
		}
		if !slices.Contains([]string{"", "Strict", "Lax", "None"}, cookie.SameSite) {
			return State{}, doc.Errorf(at+".sameSite", "want Strict, Lax or None")
		}
	}
	for i, origin := range s.Origins {
		at := fmt.Sprintf("origins[%d]", i)
		if u, err := url.Parse(origin.Origin); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return State{}, doc.Errorf(at+".origin", "want an origin such as https://example.org")
		}
		if len(origin.IndexedDB) > 0 {
			return State{}, doc.Errorf(at+".indexedDB", "cannot be restored: save the state without it, or use the driver's login steps")
		}
	}
	if s.IsEmpty() {
		return State{}, &yamlfile.Error{File: file, Cause: "has no cookie and no local storage, so it signs nobody in"}
	}
	return s, nil
}

// IsEmpty reports whether restoring the state would do nothing.
func (s State) IsEmpty() bool {
	return len(s.Cookies) == 0 && !slices.ContainsFunc(s.Origins, func(o Origin) bool { return len(o.LocalStorage) > 0 })
}

// tokenLike finds the tokens within a value of local storage, which is often JSON under names of a library's own.
var tokenLike = regexp.MustCompile(`[\w+/=.~-]{20,}`)

// Secrets lists the values that may be credentials.
func (s State) Secrets() []secret.String {
	var values []secret.String
	for _, cookie := range s.Cookies {
		decoded, _ := url.PathUnescape(cookie.Value.Reveal())
		values = append(values, cookie.Value, secret.String(decoded))
	}
	for _, origin := range s.Origins {
		for _, item := range origin.LocalStorage {
			values = append(values, item.Value)
			for _, token := range tokenLike.FindAllString(item.Value.Reveal(), -1) {
				values = append(values, secret.String(token))
			}
		}
	}
	var secrets []secret.String
	for _, value := range values {
		secrets = append(secrets, secret.Settings(map[string]secret.String{"": value})...)
	}
	return secrets
}

// MovedTo gives a site all that was saved for this machine too. It is for a site that has another
// port in each run, and so never the origin at which the state was saved.
func (s State) MovedTo(site *url.URL) State {
	moved := State{Cookies: slices.Clone(s.Cookies), Origins: slices.Clone(s.Origins)}
	for _, cookie := range s.Cookies {
		if isThisMachine(strings.TrimPrefix(cookie.Domain, ".")) && cookie.Domain != site.Hostname() {
			cookie.Domain = site.Hostname()
			moved.Cookies = append(moved.Cookies, cookie)
		}
	}
	for _, origin := range s.Origins {
		if u, err := url.Parse(origin.Origin); err == nil && isThisMachine(u.Hostname()) {
			origin.Origin = site.Scheme + "://" + site.Host
			moved.Origins = append(moved.Origins, origin)
		}
	}
	return moved
}

func isThisMachine(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
