package sources

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"

	"webmcp-watcher/sources/internal/web"
	"webmcp-watcher/sources/spec"
)

const recentCommits = 100

var shaPattern = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// SpecOptions says where the spec's source is.
type SpecOptions struct{ Repo, Branch, Path string }

// SpecRepo watches one file of a repo. Its readings' Version is the last commit that touched it.
type SpecRepo struct {
	gh           *GitHub
	repo         repo
	branch, path string
}

// NewSpec watches the spec.
func NewSpec(gh *GitHub, o SpecOptions) (*SpecRepo, error) {
	r, err := parseRepo(cmp.Or(o.Repo, defaultSpecRepo))
	if err != nil {
		return nil, err
	}
	path := cmp.Or(o.Path, defaultSpecPath)
	if !fs.ValidPath(path) || path == "." {
		return nil, fmt.Errorf("%q is not the path of a file in a repo", path)
	}
	return &SpecRepo{gh, r, cmp.Or(o.Branch, defaultSpecBranch), path}, nil
}

// ID implements Source.
func (s *SpecRepo) ID() ID { return ID{KindSpec, string(s.repo)} }

func (*SpecRepo) usesGitHub() {}

// FileAt is the spec at a revision: a commit, a tag or a branch.
func (s *SpecRepo) FileAt(ctx context.Context, revision string) ([]byte, error) {
	text, err := s.file(ctx, s.repo, s.path, revision)
	if web.Status(err) == http.StatusNotFound {
		return nil, fmt.Errorf("%s has no %s at %q: %w", s.repo, s.path, revision, fs.ErrNotExist)
	}
	return []byte(text), err
}

// Read implements Source. It goes by commit ids and never by dates, which merges put out of order.
func (s *SpecRepo) Read(ctx context.Context, last Reading) (Reading, *Change, error) {
	watched := s.branch + ":" + s.path
	old, ok := dataOf[specData](last)
	if !ok || old.Watched != watched {
		last, old = Reading{}, specData{SpecState: SpecState{Repo: string(s.repo), Path: s.path}, Watched: watched}
	}
	now := old
	var err error
	if now.Head, now.Repo, err = s.head(ctx, old); err != nil {
		return Reading{}, nil, err
	}
	if now.Head == old.Head && now.Repo == old.Repo {
		return last, nil, nil
	}
	history, comparison, err := s.follow(ctx, old, &now)
	if err != nil {
		return Reading{}, nil, err
	}

	reading := Reading{Version: history[0].GetSHA()}
	if reading.Data, err = json.Marshal(now); err != nil || last.IsZero() {
		return reading, nil, err
	}
	change := s.describe(old, now, history, comparison)
	if change == nil {
		reading.Version = last.Version
		return reading, nil, nil
	}
	if len(change.Commits) > 0 {
		reading.Version = change.Commits[0].SHA // A merged commit may be older than the one before it.
	}
	change.From, change.To = last.Version, reading.Version
	return reading, change, nil
}

// head is the branch's tip and the repo's present name. It is the one request of a quiet poll.
func (s *SpecRepo) head(ctx context.Context, old specData) (sha, name string, err error) {
	r := repo(old.Repo)
	sha, resp, err := s.gh.api.Repositories.GetCommitSHA1(ctx, r.owner(), r.name(), s.branch, old.Head)
	err = s.gh.check(resp, err)
	switch {
	case errors.Is(err, errNotModified):
		sha = old.Head
	case web.Status(err) == http.StatusNotFound || web.Status(err) == http.StatusUnprocessableEntity:
		return "", "", fmt.Errorf("GitHub has no repo %s with a branch %s: %w", r, s.branch, err)
	case err != nil:
		return "", "", err
	}
	if sha = strings.TrimSpace(sha); !shaPattern.MatchString(sha) {
		return "", "", fmt.Errorf("GitHub's reply for the branch %s of %s is not a commit id", s.branch, r)
	}
	if redirected := resp.Request.Response != nil; !redirected {
		return sha, old.Repo, nil
	}
	moved, resp, err := s.gh.api.Repositories.Get(ctx, r.owner(), r.name())
	if err := s.gh.check(resp, err); err != nil {
		return "", "", err
	}
	r, err = parseRepo(moved.GetFullName())
	return sha, string(r), err
}

// follow fills in now's file and its history at now.Head. The comparison with the old head is nil
// where the two have nothing in common.
func (s *SpecRepo) follow(ctx context.Context, old specData, now *specData) ([]*github.RepositoryCommit, *github.CommitsComparison, error) {
	r := repo(now.Repo)
	comparison, err := s.compare(ctx, r, old.Head, now.Head)
	if err != nil {
		return nil, nil, err
	}
	now.Text, err = s.file(ctx, r, now.Path, now.Head)
	if web.Status(err) == http.StatusNotFound {
		if now.Path = renamedTo(comparison, old.Path); now.Path == "" {
			return nil, nil, fmt.Errorf("%s has no %s on %s; set sources.spec.path to where the spec is now", r, old.Path, s.branch)
		}
		now.Text, err = s.file(ctx, r, now.Path, now.Head)
	}
	if err != nil {
		return nil, nil, err
	}

	// GitHub lists one path at a time, and does not follow renames.
	var history []*github.RepositoryCommit
	for _, path := range slices.Compact([]string{now.Path, old.Path}) {
		options := &github.CommitsListOptions{SHA: now.Head, Path: path, ListOptions: github.ListOptions{PerPage: recentCommits}}
		commits, resp, err := s.gh.api.Repositories.ListCommits(ctx, r.owner(), r.name(), options)
		if err := s.gh.check(resp, err); err != nil {
			return nil, nil, err
		}
		for _, commit := range commits {
			if commit.GetSHA() != "" && !hasCommit(history, commit.GetSHA()) {
				history = append(history, commit)
			}
		}
	}
	if len(history) == 0 {
		return nil, nil, fmt.Errorf("GitHub lists no commit for %s in %s", now.Path, r)
	}

	now.Recent = nil
	for _, commit := range history {
		now.Recent = append(now.Recent, Revision{commit.GetSHA(), commit.GetCommit().GetCommitter().GetDate().Time})
	}
	if !rewritten(comparison) { // Keep what was known under an earlier name.
		for _, revision := range old.Recent {
			if !now.knows(revision.SHA) {
				now.Recent = append(now.Recent, revision)
			}
		}
	}
	now.Recent = now.Recent[:min(len(now.Recent), recentCommits)]
	now.ChangedAt = slices.MaxFunc(now.Recent, func(a, b Revision) int { return a.Date.Compare(b.Date) }).Date
	return history[:min(len(history), recentCommits)], comparison, nil
}

func (s *SpecRepo) compare(ctx context.Context, r repo, base, head string) (*github.CommitsComparison, error) {
	if base == "" {
		return nil, nil
	}
	comparison, resp, err := s.gh.api.Repositories.CompareCommits(ctx, r.owner(), r.name(), base, head, nil)
	err = s.gh.check(resp, err)
	switch {
	case web.Status(err) == http.StatusNotFound: // The old head is gone, or is of another history.
		return nil, nil
	case err != nil:
		return nil, err
	case comparison.GetStatus() == "":
		return nil, fmt.Errorf("GitHub's comparison of two commits of %s is empty", r)
	}
	return comparison, nil
}

func (s *SpecRepo) file(ctx context.Context, r repo, path, revision string) (string, error) {
	file, _, resp, err := s.gh.api.Repositories.GetContents(ctx, r.owner(), r.name(), path, &github.RepositoryContentGetOptions{Ref: revision})
	if err := s.gh.check(resp, err); err != nil {
		return "", err
	}
	if file == nil {
		return "", fmt.Errorf("%s in %s is not a file", path, r)
	}
	if file.GetSize() > spec.MaxSize {
		return "", fmt.Errorf("%s in %s is larger than the limit of %d MB", path, r, spec.MaxSize/web.MB)
	}
	var text string
	if file.GetEncoding() == "none" { // Over 1 MB.
		var blob []byte
		blob, resp, err = s.gh.api.Git.GetBlobRaw(ctx, r.owner(), r.name(), file.GetSHA())
		text, err = string(blob), s.gh.check(resp, err)
	} else {
		text, err = file.GetContent()
	}
	if err != nil {
		return "", err
	}
	if text == "" || len(text) < file.GetSize() {
		return "", fmt.Errorf("GitHub's reply for %s in %s is empty or cut short", path, r)
	}
	// Stored as JSON, it would lose invalid bytes and then differ from itself.
	return strings.ToValidUTF8(text, "\uFFFD"), nil
}
