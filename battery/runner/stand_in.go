package runner

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"webmcp-watcher/internal/httprule"
)

const (
	originKeyedHeader = "Origin-Agent-Cluster"
	policyHeader      = "Content-Security-Policy"
	// allButEval stands for a policy whose hosts, nonces and hashes would not fit a build on another origin.
	allButEval = "script-src * data: blob: 'unsafe-inline' 'wasm-unsafe-eval'"
)

// deployedHeaders returns what the deployed page sends that decides whether a library works.
func (r *run) deployedHeaders(ctx context.Context) (http.Header, error) {
	headers, page := http.Header{}, r.Site.StandsInFor
	if page == nil {
		return headers, nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.Site.Timeout)
	defer cancel()
	response, err := r.send(ctx, http.MethodGet, page, r.Site.Headers, nil)
	if err != nil {
		return nil, untestable("cannot read the deployed page's headers", err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return nil, fmt.Errorf("cannot read the deployed page's headers: HTTP %d", response.StatusCode)
	}
	if keyed := response.Header.Get(originKeyedHeader); keyed != "" {
		headers.Set(originKeyedHeader, keyed)
	}
	policies := strings.Split(strings.Join(response.Header.Values(policyHeader), ","), ",")
	if slices.ContainsFunc(policies, forbidsEval) {
		headers.Set(policyHeader, allButEval)
	}
	return headers, nil
}

func forbidsEval(policy string) bool {
	for _, name := range []string{"script-src", "default-src"} {
		for directive := range strings.SplitSeq(strings.ToLower(policy), ";") {
			if words := strings.Fields(directive); len(words) > 0 && words[0] == name {
				return !slices.Contains(words, "'unsafe-eval'")
			}
		}
	}
	return false
}

// leftTheBuild says why the code that a stand-in's pages have run so far may be the deployed site's. It is nil for any other site.
func (s *session) leftTheBuild() error {
	var deployed string
	if page := s.Site.StandsInFor; page != nil {
		if deployed = httprule.Origin(page); s.shownOrigin() == deployed {
			return fmt.Errorf("the page left the build for %s, so the build was not tested", deployed)
		}
	} else if len(s.Site.BuiltOn) == 0 {
		return nil
	}
	var own []string
	var others []*url.URL
	for _, address := range s.seen().scripts {
		switch script, err := url.Parse(address); {
		case err != nil:
		case s.onSite(script):
			own = append(own, script.Path)
		default:
			others = append(others, script)
		}
	}
	for _, script := range others {
		origin := httprule.Origin(script)
		if release := s.Site.otherReleaseIn(script.Path); release != "" {
			return fmt.Errorf("the page takes %s from %s, so the release in the build was not tested", release, origin)
		}
		// Somebody else's app.js is no copy of the build's, if that was loaded too.
		file := s.Site.fileAtEndOf(script.Path)
		if s.Site.StandsInFor != nil && origin == deployed || file != "" && !slices.Contains(own, file) {
			return fmt.Errorf("the page takes %s from %s and not from the build; give the build and the driver relative addresses", script.Path, origin)
		}
	}
	return nil
}

// otherReleaseIn reads a path as npm's CDNs write them, and returns a release that is not the build's, if any.
func (s Site) otherReleaseIn(urlPath string) string {
	for name, built := range s.BuiltOn {
		_, rest, named := strings.Cut(urlPath, "/"+name+"@")
		if version, _, _ := strings.Cut(rest, "/"); named && version != built {
			return name + "@" + version
		}
	}
	return ""
}

// fileAtEndOf returns the path of the file that another has after its base path, if any.
func (s Site) fileAtEndOf(urlPath string) string {
	for more := s.Files != nil; more; {
		_, urlPath, more = strings.Cut(urlPath, "/")
		if info, err := fs.Stat(s.Files, urlPath); err == nil && !info.IsDir() {
			return "/" + urlPath
		}
	}
	return ""
}
