package sources

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/go-github/v60/github"

	"webmcp-watcher/sources/spec"
)

// describe is the change between two states of the spec, without From and To. It is nil where only
// the repo's other files moved.
func (s *SpecRepo) describe(old, now specData, history []*github.RepositoryCommit, comparison *github.CommitsComparison) *Change {
	change := &Change{Source: KindSpec, Name: string(s.repo)}
	for _, commit := range history {
		if !old.knows(commit.GetSHA()) {
			change.Commits = append(change.Commits, Commit{commit.GetSHA(), firstLine(commit.GetCommit().GetMessage()), commit.GetHTMLURL()})
		}
	}
	if now.Repo != old.Repo {
		change.Notes = append(change.Notes, fmt.Sprintf("the repo %s is now %s", old.Repo, now.Repo))
	}
	if now.Path != old.Path {
		change.Notes = append(change.Notes, fmt.Sprintf("%s was renamed to %s", old.Path, now.Path))
	}
	lostCommits := len(old.Recent) > 0 && !now.knows(old.Recent[0].SHA)
	if len(change.Commits) == 0 && len(change.Notes) == 0 && now.Text == old.Text && !lostCommits {
		return nil
	}
	if len(change.Commits) == recentCommits {
		change.Notes = append(change.Notes, fmt.Sprintf("only the newest %d commits are listed", recentCommits))
	}
	if rewritten(comparison) {
		change.Notes = append(change.Notes, "the branch's history was rewritten; the spec was compared with the stored text")
		change.URL = s.gh.page(repo(now.Repo), "commits/"+now.Head+"/"+now.Path)
	} else {
		change.URL = cmp.Or(comparison.GetHTMLURL(), s.gh.page(repo(now.Repo), "compare/"+old.Head+"..."+now.Head))
	}

	diff, err := spec.Compare([]byte(old.Text), []byte(now.Text))
	if err != nil {
		// Failing the reading instead would leave the source unreadable for good.
		change.Notes = append(change.Notes, "the two texts could not be compared: "+err.Error())
		change.Notable = true
		return change
	}
	change.Spec = &diff
	change.Notable = diff.Kind != spec.None && diff.Kind != spec.Editorial
	return change
}

func rewritten(comparison *github.CommitsComparison) bool {
	return comparison.GetStatus() != "ahead" && comparison.GetStatus() != "identical"
}

// renamedTo is a file's new path, or "".
func renamedTo(comparison *github.CommitsComparison, path string) string {
	if comparison == nil {
		return ""
	}
	for _, file := range comparison.Files {
		if file.GetPreviousFilename() == path {
			return file.GetFilename()
		}
	}
	return ""
}

func hasCommit(commits []*github.RepositoryCommit, sha string) bool {
	return slices.ContainsFunc(commits, func(c *github.RepositoryCommit) bool { return c.GetSHA() == sha })
}
