package sources

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v60/github"
)

const (
	maxTagPages = 20
	// A major version from here up is a year.
	firstYear = 2000
)

// releaseTag matches v1.2.3, 1.2.3, @scope/name@1.2.3, name-v1.2.3 and Python's 1.2.3.post1. Any
// other ending (-beta.1, -pre.3, rc1, a2, .dev0) is a pre-release.
var releaseTag = regexp.MustCompile(`^(?:[^.]*[@/_-])?[vV]?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?(?:\.post(\d{1,9}))?(?:\+[\w.-]+)?$`)

// TagsOptions names a repo whose tags are an SDK's releases.
type TagsOptions struct {
	Repo string
	// Prefix picks one package of a monorepo, such as "@modelcontextprotocol/server@".
	Prefix string
}

type tags struct {
	gh     *GitHub
	repo   repo
	prefix string
}

// NewTags watches a repo's highest release tag. Its readings' Version is the tag as spelled.
func NewTags(gh *GitHub, o TagsOptions) (Source, error) {
	r, err := parseRepo(o.Repo)
	if err != nil {
		return nil, err
	}
	return &tags{gh, r, o.Prefix}, nil
}

func (t *tags) ID() ID { return ID{KindSDK, strings.TrimSpace(string(t.repo) + " " + t.prefix)} }

func (*tags) usesGitHub() {}

func (t *tags) Read(ctx context.Context, last Reading) (Reading, *Change, error) {
	names, etag, err := t.list(ctx, last.ETag)
	if errors.Is(err, errNotModified) {
		return last, nil, nil
	}
	if err != nil {
		return Reading{}, nil, err
	}
	now := Reading{Version: latestRelease(names), ETag: etag}
	if now.IsZero() {
		return Reading{}, nil, fmt.Errorf("%s has no release among its %d tags", t.ID().Name, len(names))
	}
	order := slices.Compare(releaseNumbers(now.Version), releaseNumbers(last.Version))
	if order == 0 {
		now.Version = last.Version // Another spelling, or a sibling package, of the same release.
	}
	change := changeBetween(t.ID(), last, now)
	if change != nil {
		change.Notable = true
		change.URL = t.gh.page(t.repo, "releases/tag/"+now.Version)
		if order < 0 {
			change.Notes = []string{"the tag " + last.Version + " was withdrawn"}
		}
	}
	return now, change, nil
}

// list uses matching-refs, which gives every tag in one reply; the tags endpoint gives 100 at most,
// in no promised order.
func (t *tags) list(ctx context.Context, etag string) (names []string, newETag string, err error) {
	path := "repos/" + string(t.repo) + "/git/matching-refs/" + (&url.URL{Path: "tags/" + t.prefix}).EscapedPath()
	if t.prefix == "" {
		path = strings.TrimSuffix(path, "/")
	}
	query := ""
	for range maxTagPages {
		var refs []github.Reference
		resp, err := t.gh.getIfChanged(ctx, path+query, etag, &refs)
		if err != nil {
			return nil, "", err
		}
		for _, ref := range refs {
			if name, ok := strings.CutPrefix(ref.GetRef(), "refs/tags/"); ok {
				names = append(names, name)
			}
		}
		if resp.NextPage == 0 {
			// Should a server page this after all, one page's ETag says nothing of the others.
			if query == "" {
				newETag = resp.Header.Get("ETag")
			}
			return names, newETag, nil
		}
		query, etag = "?page="+strconv.Itoa(resp.NextPage), ""
	}
	return nil, "", fmt.Errorf("%s has more than %d pages of tags", t.repo, maxTagPages)
}

// latestRelease is the tag with the highest version, or "" if none is a release.
func latestRelease(names []string) string {
	// One stray v2026.02.22 would otherwise hide every numbered release after it.
	numbered := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		numbers := releaseNumbers(name)
		return numbers == nil || numbers[0] > firstYear
	})
	if len(numbered) > 0 {
		names = numbered
	}
	var latest string
	var highest []int
	for _, name := range slices.Sorted(slices.Values(names)) {
		if numbers := releaseNumbers(name); slices.Compare(numbers, highest) > 0 {
			latest, highest = name, numbers
		}
	}
	return latest
}

// releaseNumbers is major, minor, patch and post-release, or nil for a tag that is no release.
func releaseNumbers(tag string) []int {
	match := releaseTag.FindStringSubmatch(tag)
	if match == nil {
		return nil
	}
	numbers := make([]int, 4)
	for i, text := range match[1:] {
		if n, err := strconv.Atoi(text); err == nil {
			numbers[i] = n + 1 // An absent part is 0, so that .post0 is above its release.
		}
	}
	numbers[2] = max(numbers[2], 1) // 1.2 is 1.2.0.
	return numbers
}
