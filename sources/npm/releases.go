package npm

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"webmcp-watcher/sources/internal/web"
)

// Versions lists all of a package's versions, the lowest first.
func (r *Registry) Versions(ctx context.Context, name string) ([]string, error) {
	meta, _, err := r.metadata(ctx, name, "")
	return meta.versions(), err
}

func (m metadata) versions() (texts []string) {
	var versions []*semver.Version
	for text := range m.Versions {
		if checkVersion(text) == nil {
			versions = append(versions, semver.MustParse(text))
		}
	}
	slices.SortFunc(versions, (*semver.Version).Compare)
	for _, version := range versions {
		texts = append(texts, version.Original())
	}
	return texts
}

// releaseBefore passes over pre-releases. It is empty for the first release.
func (m metadata) releaseBefore(version string) string {
	versions := m.versions()
	for _, earlier := range slices.Backward(versions[:max(0, slices.Index(versions, version))]) {
		if semver.MustParse(earlier).Prerelease() == "" {
			return earlier
		}
	}
	return ""
}

// A publisher writes these, so only what cannot lead anywhere else goes into a link.
var (
	githubRepository = regexp.MustCompile(`^(?:github:|(?:git\+)?(?:https?|git|ssh)://(?:git@)?github\.com/|git@github\.com:)?(\w[\w-]*/[\w-][\w.-]*?)(?:\.git)?/?$`)
	commitHash       = regexp.MustCompile(`^[0-9a-f]{40}$`)
	plainAddress     = regexp.MustCompile(`^https://[\w.-]+(/[\w./@#~-]*)?$`)
)

// ChangesURL links to what changed between two versions: the commits, where both name theirs, or else
// the repository's releases or the package's home page. It is empty where the registry tells of none.
func (r *Registry) ChangesURL(ctx context.Context, name, from, to string) string {
	base, err := r.URL(ctx, name)
	if err != nil || CheckName(name) != nil {
		return ""
	}
	var full struct{ Versions map[string]json.RawMessage }
	request := web.Request{URL: web.Join(base, strings.Replace(name, "/", "%2f", 1)), Header: http.Header{"Accept": {"application/json"}}, Limit: maxMetadata}
	if _, err := web.GetJSON(ctx, request, &full); err != nil {
		return ""
	}
	before, after := originOf(full.Versions[from]), originOf(full.Versions[to])
	repo := githubRepository.FindStringSubmatch(after.repository)
	switch {
	case repo != nil && commitHash.MatchString(before.commit) && commitHash.MatchString(after.commit):
		return "https://github.com/" + repo[1] + "/compare/" + before.commit[:12] + "..." + after.commit[:12]
	case repo != nil:
		return "https://github.com/" + repo[1] + "/releases?q=" + strings.ReplaceAll(to, "+", "%2B")
	}
	return plainAddress.FindString(after.homepage)
}

// origin is where one version says that it came from.
type origin struct{ repository, commit, homepage string }

// originOf takes what it can, since the registry checks none of these fields.
func originOf(manifest json.RawMessage) origin {
	var short struct{ Repository, GitHead, Homepage string }
	var long struct{ Repository struct{ URL string } }
	_, _ = json.Unmarshal(manifest, &short), json.Unmarshal(manifest, &long)
	return origin{short.Repository + long.Repository.URL, short.GitHead, short.Homepage}
}
