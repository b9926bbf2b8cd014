package config

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/itchyny/gojq"

	"webmcp-watcher/battery/origintrial"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/localserver"
	"webmcp-watcher/sources"
	"webmcp-watcher/sources/npm"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
)

// DefaultPolyfill is what polyfill mode injects where a site names none.
const DefaultPolyfill = "@w3c/webmcp-polyfill@0.2.1"

const (
	defaultTimeout    = 10 * time.Second
	defaultProbe      = time.Hour
	defaultEffectRuns = 6
)

// The length is checked apart: as {0,63}, it would make this pattern take 2.5 MB.
var siteName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._-]*$`)

func (l *loader) sites() {
	if len(l.file.Sites) == 0 {
		l.fail("sites", "needs at least one site")
	}
	c, commonLack := l.config, l.lacking
	for i, section := range l.file.Sites {
		path := fmt.Sprintf("sites[%d]", i)
		switch {
		case section.Name == "":
			l.fail(path, "needs a name")
		case !siteName.MatchString(section.Name) || utf8.RuneCountInString(section.Name) > 64:
			l.fail(path+".name", "want a letter or digit, then up to 63 letters, digits, spaces, dots, hyphens and underscores")
		case slices.ContainsFunc(c.Watcher.Sites, func(other watcher.Site) bool { return strings.EqualFold(other.Name, section.Name) }):
			l.fail(path+".name", "another site has this name")
		}
		l.lacking = commonLack
		c.Watcher.Sites = append(c.Watcher.Sites, l.site(path, section))
		c.Lacks[section.Name] = l.lacking
	}
}

func (l *loader) site(path string, section siteSection) watcher.Site {
	site := watcher.Site{
		Site:           lab.Site{Name: section.Name, Target: l.target(path, section)},
		PolyfillLatest: section.PolyfillLatest,
		Screenshots:    section.Screenshots,
	}
	site.Battery, site.Repo = l.battery(path+".battery", section)
	switch {
	case section.URL != "" || section.Dir != "":
		site.Polyfill = l.polyfill(path+".polyfill", cmp.Or(section.Polyfill, DefaultPolyfill))
	case section.MCP == nil:
		l.fail(path, "needs a url, a dir or an mcp server")
	}
	site.App = l.app(path+".upgrade", section, site.Target.Serve, site.Repo)
	if section.MCP != nil {
		site.Server = l.server(path+".mcp", section.Name, *section.MCP)
		site.Upgrade = l.upgrade(path+".mcp.upgrade", *section.MCP)
	}

	local := func(address string) bool { return address == "" || IsLoopback(address) }
	site.Local = local(section.URL) && (site.Server == nil || local(site.Server.URL))
	effects := l.choice(path+".effects", section.Effects, "allow", "deny")
	site.Target.Effects = effects == "allow" || effects == "" && site.Local

	site.Probe = section.Probe.interval()
	site.EffectRuns = cmp.Or(l.count(path+".effect_runs", section.EffectRuns), defaultEffectRuns)
	l.digest(section, site)

	if l.file.Sources.Site && l.err == nil {
		site.Deploys = l.deploys(path, section.Version, site.Site)
	}
	return site
}

func (l *loader) target(path string, section siteSection) runner.Site {
	target := runner.Site{
		URL: section.URL, Start: section.Start, Parallel: section.Parallel,
		Timeout: cmp.Or(time.Duration(section.Timeout), defaultTimeout), Settle: time.Duration(section.Settle),
		Headers: l.headers(path+".headers", section.Headers, section.HeadersFile),
		Cookies: l.secrets(path+".cookies", section.Cookies, section.CookiesFile),
		Secrets: l.secrets(path+".secrets", section.Secrets, section.SecretsFile),
	}
	l.openAddress(path+".url", section.URL)
	start, err := url.Parse(section.Start)
	switch {
	case section.URL == "" && section.Dir == "" && l.doc.Has(path+".url"):
		// As when the job that should have deployed a preview gave no address.
		l.fail(path+".url", "is empty")
	case section.URL != "" && section.Dir != "":
		l.fail(path+".dir", "give url or dir, not both")
	case section.Start != "" && section.Dir == "":
		l.fail(path+".start", "goes with dir; a url names its own page")
	case err != nil || start.Scheme != "" || start.Host != "":
		l.fail(path+".start", "want a path within dir, such as /shop/?q=1")
	case section.Dir != "":
		target.Files = os.DirFS(l.folder(path+".dir", section.Dir))
	}
	target.SPA = l.singlePageApp(path+".spa", section, target.Files)
	target.Serve = l.serve(path, section)
	target.StorageState = l.storageState(path+".storage_state", section.StorageState)
	target.FreshLogins = section.ReuseLogin != nil && !*section.ReuseLogin
	if section.Reset != nil {
		target.Reset = new(l.endpoint(path+".reset", *section.Reset))
	}
	if section.OriginTrial.on {
		target.TrialKey = l.trialKey(path+".origin_trial.public_key", section.OriginTrial.value.PublicKey)
	}
	return target
}

// openAddress checks an address that reports and errors will show.
func (l *loader) openAddress(path, address string) {
	l.webAddress(path, address)
	if u, err := url.Parse(localserver.WithAnyPort(address)); err == nil && u.User != nil {
		l.fail(path, "reports show this address, so put its user and password into headers, as Authorization")
	}
}

// folder resolves a folder that may be missing for now, as a site is before its build.
func (l *loader) folder(path, name string) string {
	dir := l.path(name)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		l.neededToTest(l.doc.Errorf(path, "%s is not a folder", dir))
	}
	return dir
}

func (l *loader) trialKey(path, text string) ed25519.PublicKey {
	if text == "" {
		return origintrial.ChromeKey()
	}
	key, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(key) != ed25519.PublicKeySize {
		l.fail(path, "want an Ed25519 public key of %d bytes, in base64", ed25519.PublicKeySize)
	}
	return key
}

// polyfill resolves a site's polyfill, and watches it if it comes from npm.
func (l *loader) polyfill(path, text string) string {
	if strings.HasPrefix(text, "~/") {
		text = l.path(text)
	}
	polyfill, err := Polyfill(l.dir(), text)
	l.check(path, err)
	if spec, err := npm.ParseSpec(polyfill); err == nil {
		source, err := sources.NewPackage(l.config.Lab.NPM, sources.PackageOptions{Kind: sources.KindPolyfill, Name: spec.Name})
		l.watch(path, source, err)
	}
	return polyfill
}

// Polyfill resolves "site", a release on npm, or a file in dir into what lab.Site takes.
func Polyfill(dir, text string) (string, error) {
	_, err := npm.ParseSpec(text)
	switch {
	case strings.EqualFold(text, lab.OwnPolyfill):
		return lab.OwnPolyfill, nil
	case err == nil:
		return text, nil
	case filepath.IsAbs(text), strings.HasPrefix(text, "."), slices.Contains([]string{".js", ".mjs", ".cjs"}, filepath.Ext(text)):
		return resolve(dir, text), nil
	}
	return "", fmt.Errorf(`want an exact release such as %s, a .js file, or "site"`, DefaultPolyfill)
}

func (l *loader) deploys(path string, version *versionSection, site lab.Site) sources.Source {
	if version != nil {
		if version.URL == "" {
			l.fail(path+".version", "needs a url")
		}
		l.openAddress(path+".version.url", version.URL)
		if _, err := gojq.Parse(cmp.Or(version.JQ, ".")); err != nil {
			l.fail(path+".version.jq", "is not a jq expression: %v", err)
		}
	}
	if site.Target.Serve != nil {
		return servedDeploys{site: site, version: version}
	}
	source, err := sources.NewSite(deployOptions(site, version))
	l.check(path, err)
	return source
}

func deployOptions(site lab.Site, version *versionSection) sources.SiteOptions {
	target := site.Target
	options := sources.SiteOptions{Name: site.Name, URL: target.URL, Headers: target.Headers, FS: target.Files, Start: pageFile(target)}
	if version != nil {
		options.VersionURL, options.VersionJQ = version.URL, version.JQ
	}
	if site.Server != nil {
		options.Tools = func(ctx context.Context) ([]byte, error) {
			tools, err := runner.ServerTools(ctx, *site.Server, target.Timeout)
			if err != nil {
				return nil, err
			}
			return json.Marshal(tools)
		}
	}
	return options
}
