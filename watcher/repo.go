package watcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/gitrepo"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/lists"
)

// Deployed is the Ref that stands for the commit or tag that the site's version names.
const Deployed = "deployed"

// gitPatience is enough for the first fetch of a large repository.
const gitPatience = 5 * time.Minute

// Repo is where in git a site's battery is. Site.Battery is then Path within Git's checkout.
type Repo struct {
	Git  *gitrepo.Repo
	Path string
	// Ref is Deployed, a branch, a tag or a commit. Empty is the remote's default branch.
	Ref string
	// Pulls, if set, is where a re-freeze is proposed.
	Pulls *sources.Pulls

	// failedProposal is the last that the battery did not pass with, so that it is not run in every cycle.
	failedProposal atomic.Pointer[failedProposal]
}

func (r *Repo) followsDeploys() bool { return r != nil && r.Ref == Deployed }

// update checks out the battery for a deploy. When the fetch fails, a commit that is already here is
// still checked out, so that a rollback gets its own battery. Otherwise the last battery stays.
func (r *Repo) update(ctx context.Context, deploy string) (commit string, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, gitPatience, fmt.Errorf("not done within %s", gitPatience))
	defer cancel()
	unlock, err := r.Git.Lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	fetchErr := r.Git.Fetch(ctx)
	if commit, err = r.commitFor(ctx, deploy); err == nil {
		err = r.Git.CheckOut(ctx, commit)
	}
	return commit, cmp.Or(fetchErr, err)
}

func (r *Repo) commitFor(ctx context.Context, deploy string) (string, error) {
	if r.followsDeploys() {
		if deploy == "" {
			return "", errors.New("the site's version has not been read yet")
		}
		if commit, found := r.Git.Release(ctx, deploy); found {
			return commit, nil
		}
		return "", fmt.Errorf("the site's version, %q, is no commit or tag of %s", deploy, r.Git.URL)
	}
	name, err := r.branch(ctx)
	if err != nil {
		return "", err
	}
	if commit, found := r.Git.Branch(ctx, name); found {
		return commit, nil
	}
	if commit, found := r.Git.Release(ctx, name); found {
		return commit, nil
	}
	return "", fmt.Errorf("%s has no branch, tag or commit %q", r.Git.URL, name)
}

// branch is the one on which the battery is changed.
func (r *Repo) branch(ctx context.Context) (string, error) {
	if r.Ref == "" || r.followsDeploys() {
		return r.Git.DefaultBranch(ctx)
	}
	return r.Ref, nil
}

// FetchBattery brings a battery from git up to date outside a cycle. A folder needs nothing.
func (s Site) FetchBattery(ctx context.Context) error {
	if s.Repo == nil {
		return nil
	}
	var deploy sources.Result
	if s.Repo.followsDeploys() {
		deploy = sources.Poll(ctx, []sources.Source{s.Deploys}, nil)[0]
	}
	err := deploy.Err
	if err == nil {
		_, err = s.Repo.update(ctx, deploy.Reading.Version)
	}
	if err != nil {
		return fmt.Errorf("fetch the battery of %s: %w", s.Name, err)
	}
	return nil
}

func (s Site) loadBattery() (*battery.Battery, error) {
	if s.Repo != nil {
		if _, err := os.Stat(s.Repo.Git.Files()); err != nil {
			return nil, fmt.Errorf("the battery has yet to be fetched from %s", s.Repo.Git.URL)
		}
	}
	return battery.Load(s.Battery)
}

// fetchBatteries reads each battery in git as a source. It follows the poll, which says what is deployed.
// The results have no change: a new seal is told as a re-freeze, and any other commit is no news.
func (w *Watcher) fetchBatteries(ctx context.Context, readings map[sources.ID]sources.Reading) []sources.Result {
	sites := lists.Filter(w.Sites, func(site Site) bool { return site.Repo != nil })
	results := make([]sources.Result, len(sites))
	var fetching sync.WaitGroup
	for i, site := range sites {
		fetching.Go(func() {
			commit, err := site.Repo.update(ctx, readings[siteSource(site.Name)].Version)
			results[i] = sources.Result{ID: sources.ID{Kind: sources.KindBattery, Name: site.Name}, Reading: sources.Reading{Version: commit}, Err: err}
		})
	}
	fetching.Wait()
	w.moved()
	return results
}
