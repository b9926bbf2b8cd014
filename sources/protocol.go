package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/go-github/v60/github"
)

// ProtocolOptions names the repo of the MCP specification.
type ProtocolOptions struct{ Repo string }

type protocol struct {
	gh   *GitHub
	repo repo
}

// NewProtocol watches the current MCP protocol version, such as 2026-07-28.
func NewProtocol(gh *GitHub, o ProtocolOptions) (Source, error) {
	r, err := parseRepo(cmp.Or(o.Repo, defaultProtocolRepo))
	if err != nil {
		return nil, err
	}
	return &protocol{gh, r}, nil
}

func (p *protocol) ID() ID { return ID{KindMCPProtocol, string(p.repo)} }

func (*protocol) usesGitHub() {}

// Read goes by the dated folders of schema/, which appear on release day. The draft schema names a
// version months early, and the SDKs' constants lag.
func (p *protocol) Read(ctx context.Context, last Reading) (Reading, *Change, error) {
	var entries []github.RepositoryContent
	resp, err := p.gh.getIfChanged(ctx, "repos/"+string(p.repo)+"/contents/schema", last.ETag, &entries)
	if errors.Is(err, errNotModified) {
		return last, nil, nil
	}
	if err != nil {
		return Reading{}, nil, err
	}
	now := Reading{ETag: resp.Header.Get("ETag")}
	for _, entry := range entries {
		if _, err := time.Parse(time.DateOnly, entry.GetName()); err == nil && entry.GetType() == "dir" {
			now.Version = max(now.Version, entry.GetName())
		}
	}
	if now.IsZero() {
		return Reading{}, nil, fmt.Errorf("%s has no dated folder in schema/", p.repo)
	}
	change := changeBetween(p.ID(), last, now)
	if change != nil {
		change.Notable = true
		change.URL = p.gh.page(p.repo, "tree/HEAD/schema/"+now.Version)
		if now.Version < last.Version {
			change.Notes = []string{"version " + last.Version + " was withdrawn"}
		}
	}
	return now, change, nil
}
