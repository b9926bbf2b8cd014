package config

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/watcher"
)

// Digest changes when a setting of the site does that can change a verdict. The values of secrets
// count, so it is keyed: whoever has the digest and not the key cannot check a guess at them.
//
// What stands before the colon names the key. Digests that differ there cannot be compared, so
// neither a lost key nor an upgrade from a release without one is put on the config.
func (c *Config) Digest(site string, key []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(c.settings[site].Reveal()))
	return fmt.Sprintf("%.3x:%.8x", sha256.Sum256(key), mac.Sum(nil))
}

// Overdue reports whether cycles have stopped: two were due since the last one ended, and have had ample time.
func (c *Config) Overdue(lastCycle, now time.Time) bool {
	const longCycle = 30 * time.Minute
	return !lastCycle.IsZero() && now.Sub(c.Schedule.Next(c.Schedule.Next(lastCycle))) > longCycle
}

func (l *loader) digest(section siteSection, site watcher.Site) {
	var dir string
	if section.Dir != "" {
		dir = l.path(section.Dir)
	}
	l.config.settings[site.Name] = verdictSettings(dir, site).text()
}

// settings holds the values that go into a digest, by their key in the config.
// Renaming one, or changing how its value is written, would blame every site's config.
type settings map[string]any

// verdictSettings leaves out the polyfill and the battery, which are causes of their own.
func verdictSettings(dir string, site watcher.Site) settings {
	target := site.Target
	s := settings{
		"url": target.URL, "dir": dir, "start": target.Start, "effects": target.Effects, "parallel": target.Parallel,
		"timeout": target.Timeout, "settle": target.Settle, "origin_trial": []byte(target.TrialKey),
		"spa": target.SPA, "storage_state": target.StorageState, "reuse_login": target.FreshLogins,
	}
	if serve := target.Serve; serve != nil {
		s["serve.command"], s["serve.dir"] = serve.Command, serve.Dir
		s.addSecrets("serve.env", serve.Env)
	}
	s.addSecrets("headers", target.Headers)
	s.addSecrets("cookies", target.Cookies)
	s.addSecrets("secrets", target.Secrets)
	if reset := target.Reset; reset != nil {
		s["reset.command"], s["reset.dir"], s["reset.url"] = reset.Command, reset.Dir, reset.URL
		s.addSecrets("reset.headers", reset.Headers)
	}
	if server := site.Server; server != nil {
		s["mcp.command"], s["mcp.dir"], s["mcp.url"] = server.Command, server.Dir, server.URL
		s.addSecrets("mcp.headers", server.Headers)
		s.addSecrets("mcp.env", server.Env)
		if oauth := server.OAuth; oauth != nil {
			s["mcp.oauth"], s["mcp.oauth.client_id"], s["mcp.oauth.scopes"] = true, oauth.ID, oauth.Scopes
		}
	}
	if app := site.App; app != nil {
		s["upgrade.dir"], s["upgrade.command"], s["upgrade.build"] = app.Dir, app.Install, app.Build
		s["upgrade.dist"], s["upgrade.unconfined"] = app.Dist, app.Unconfined
		s.addSecrets("upgrade.env", app.Env)
	}
	if upgrade := site.Upgrade; upgrade != nil {
		s["mcp.upgrade.sdk"], s["mcp.upgrade.command"] = upgrade.SDK.Name, upgrade.Command
		s["mcp.upgrade.unconfined"] = upgrade.Unconfined
		s.addSecrets("mcp.upgrade.env", upgrade.Env)
	}
	return s
}

func (s settings) addSecrets(key string, values map[string]secret.String) {
	for name, value := range values {
		s[key+"."+name] = []string{value.Reveal()} // as a list, so that an empty one counts too
	}
}

// text leaves out what is not set, so that a key that a later release adds changes no digest.
func (s settings) text() secret.String {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if value := s[key]; !reflect.ValueOf(value).IsZero() {
			fmt.Fprintf(&text, "%q %#v\n", key, value)
		}
	}
	return secret.String(text.String())
}
