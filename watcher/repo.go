package watcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"webmcp-watcher/internal/gitrepo"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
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
	// mayBeProposed outlasts the advice, so that a withdrawal that failed is tried again.
	mayBeProposed atomic.Bool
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

// awaitsBattery reports that the battery is in git, and that no fetch has brought it yet.
func (s Site) awaitsBattery() bool {
	if s.Repo == nil {
		return false
	}
	_, err := os.Stat(s.Repo.Git.Files())
	return err != nil
}

// RefusalOf words an error of battery.Load(dir). A battery from git is mended in the repository, and not in its copy here.
func (s Site) RefusalOf(err error, dir string) *record.Refusal {
	refusal := record.RefusalOf(err)
	if s.Repo != nil {
		refusal.Text = "in " + s.Repo.Git.URL + ", " + strings.ReplaceAll(refusal.Text, dir, s.Repo.Path)
	}
	return refusal
}

// followDeploy reports whether the site was deployed again during its runs, which may thus have held one commit
// to another's battery. If so it drops their answers, checks out the new battery, and gives the deploy to stored.
func (r *siteRunner) followDeploy(ctx context.Context, stored *record.Site) bool {
	id := siteSource(r.site.Name)
	if !r.site.Repo.followsDeploys() || len(r.answers) == 0 || r.cycle.source(id).Error != "" {
		return false
	}
	now := sources.Poll(ctx, []sources.Source{r.site.Deploys}, r.cycle.readings)[0]
	if now.Err != nil || now.Change == nil {
		return false
	}
	ledger, err := r.w.Store.EffectRuns(ctx, r.cycle.now.Add(-day))
	if err == nil {
		_, err = r.site.Repo.update(ctx, now.Reading.Version)
	}
	if err != nil {
		r.w.Log.Warn("cannot follow a deploy that came during a run", "site", r.site.Name, "error", err)
		return false
	}
	r.w.Log.Info("the site was deployed during its run, so that starts over", "site", r.site.Name, "version", now.Reading.Version)
	// The other sites share the cycle's input.
	own := *r.cycle
	own.ledger, own.readings = ledger, maps.Clone(own.readings)
	own.readings[id] = now.Reading
	r.cycle, r.reading, r.answers = &own, now.Reading, nil
	stored.Changes = append(slices.Clip(stored.Changes), *now.Change)
	return true
}

func (p polled) source(id sources.ID) record.Source {
	source, _ := lists.Find(p.sources, func(s record.Source) bool { return s.ID == id })
	return source
}

func batterySource(site string) sources.ID { return sources.ID{Kind: sources.KindBattery, Name: site} }

// fetchBatteries reads each battery in git as a source. It follows the poll, which says what is deployed.
// The results have no change: a new seal is told as a re-freeze, and any other commit is no news.
func (w *Watcher) fetchBatteries(ctx context.Context, readings map[sources.ID]sources.Reading) []sources.Result {
	sites := lists.Filter(w.Sites, func(site Site) bool { return site.Repo != nil })
	results := make([]sources.Result, len(sites))
	var fetching sync.WaitGroup
	for i, site := range sites {
		fetching.Go(func() {
			commit, err := site.Repo.update(ctx, readings[siteSource(site.Name)].Version)
			results[i] = sources.Result{ID: batterySource(site.Name), Reading: sources.Reading{Version: commit}, Err: err}
		})
	}
	fetching.Wait()
	w.moved()
	return results
}
