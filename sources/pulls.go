package sources

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/go-github/v60/github"
)

// PullRequest proposes a branch, whose tip is Commit, for Base.
type PullRequest struct {
	Branch, Commit, Base string
	Title, Body          string
}

// Pulls is one repo's pull requests. It can open and reword them, and nothing more.
type Pulls struct {
	api  *github.PullRequestsService
	repo repo
}

// Pulls sends nothing. The name is "owner/name".
func (g *GitHub) Pulls(name string) (*Pulls, error) {
	r, err := parseRepo(name)
	return &Pulls{g.api.PullRequests, r}, err
}

// Ensure leaves one open pull request for the branch, with this text, and returns its address.
// One that a person closed at this very commit stays closed, and gives "".
func (p *Pulls) Ensure(ctx context.Context, want PullRequest) (address string, err error) {
	owner, name := p.repo.owner(), p.repo.name()
	newestFirst, _, err := p.api.List(ctx, owner, name, &github.PullRequestListOptions{State: "all", Head: owner + ":" + want.Branch})
	if err != nil {
		return "", p.failed("list", err)
	}
	declined := false
	for _, pull := range newestFirst {
		if pull.GetState() != "open" {
			declined = declined || pull.GetHead().GetSHA() == want.Commit
			continue
		}
		if pull.GetTitle() != want.Title || pull.GetBody() != want.Body {
			_, _, err = p.api.Edit(ctx, owner, name, pull.GetNumber(), &github.PullRequest{Title: &want.Title, Body: &want.Body})
		}
		return pull.GetHTMLURL(), p.failed("update", err)
	}
	if declined {
		return "", nil
	}
	pull, _, err := p.api.Create(ctx, owner, name, &github.NewPullRequest{Title: &want.Title, Body: &want.Body, Head: &want.Branch, Base: &want.Base})
	return pull.GetHTMLURL(), p.failed("open", err)
}

func (p *Pulls) failed(verb string, err error) error {
	if reply, ok := errors.AsType[*github.ErrorResponse](err); ok {
		err = fmt.Errorf("GitHub answered %d: %s", reply.Response.StatusCode, reasonOf(reply))
	}
	if err != nil {
		return fmt.Errorf("%s pull requests in %s: %w", verb, p.repo, err)
	}
	return nil
}
