package watcher

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/compose"
	"webmcp-watcher/watcher/internal/decide"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
)

const (
	// proposalTrailer marks a commit as watcher's, and says what it answers. The remote thus has all that a restart needs.
	proposalTrailer = "Watcher-Proposal"
	// proposalPatience bounds how long an alert waits for its pull request.
	proposalPatience = 10 * time.Minute
	// retryProposal is how long a battery that did not pass with the captured contract is left alone.
	retryProposal = 6 * time.Hour
)

var notInBranchName = regexp.MustCompile(`[^\pL\pN_-]`)

// inspector is a Lab that can capture a contract.
type inspector interface {
	Inspect(ctx context.Context, job runner.Job) (battery.Offer, error)
}

type failedProposal struct {
	key string
	at  time.Time
	err error
}

// propose keeps the site's pull request in step with the advice: open while that is to re-freeze, and withdrawn after.
func (r *siteRunner) propose(ctx context.Context, in decide.Input) compose.Proposal {
	if repo := r.site.Repo; repo == nil || repo.Pulls == nil || ctx.Err() != nil {
		return compose.Proposal{}
	}
	before, had := lists.Find(in.Site.Guidance, func(g record.Guidance) bool { return g.PullRequest != "" })
	advice, wanted := lists.Find(decide.Conclude(in, r.answers).Advice, decide.Advice.CaptureSettles)
	proposal := compose.Proposal{Before: before.PullRequest}
	switch {
	case !wanted && !had:
		return proposal
	case r.cycle.DryRun, r.battery == nil:
		proposal.URL = proposal.Before
		return proposal
	}
	ctx, cancel := context.WithTimeout(ctx, proposalPatience)
	defer cancel()
	p := proposer{siteRunner: r, branch: "watcher/refreeze-" + notInBranchName.ReplaceAllString(r.site.Name, "-"), safe: in.Effects.Rationed}
	if proposal.URL, proposal.Err = p.keep(ctx, advice, wanted); proposal.Err != nil {
		r.w.Log.Warn("cannot keep the pull request for a re-freeze", "site", r.site.Name, "error", proposal.Err)
	}
	return proposal
}

// proposer is one attempt to bring a site's own branch, and its pull request, up to date.
type proposer struct {
	*siteRunner
	branch string
	safe   bool
}

func (p proposer) keep(ctx context.Context, advice decide.Advice, wanted bool) (address string, err error) {
	repo := p.site.Repo
	unlock, err := repo.Git.Lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	var answered string
	tip, exists := repo.Git.Branch(ctx, p.branch)
	if exists {
		if answered, err = repo.Git.Trailer(ctx, tip, proposalTrailer); err != nil {
			return "", err
		}
	}
	switch {
	case exists && answered == "":
		return "", fmt.Errorf("someone has committed to %s, so it is left as it is", p.branch)
	case exists && !wanted:
		// GitHub closes a pull request whose branch is deleted.
		return "", repo.Git.Push(ctx, p.branch, tip, "")
	case !wanted:
		return "", nil
	}

	base, err := repo.branch(ctx)
	if err != nil {
		return "", err
	}
	text := compose.Refreeze(p.site.Name, advice)
	if key := decide.Key(p.battery.Seal, text.Body, advice.Offered()); answered != key {
		commit, err := p.commitOnce(ctx, base, text, key)
		if err != nil {
			return "", err
		}
		if err := repo.Git.Push(ctx, p.branch, tip, commit); err != nil {
			return "", err
		}
		tip = commit
	}
	return repo.Pulls.Ensure(ctx, sources.PullRequest{Branch: p.branch, Commit: tip, Base: base, Title: text.Title, Body: text.Body})
}

// commitOnce spares the site a run in every cycle for a proposal that has just failed.
func (p proposer) commitOnce(ctx context.Context, base string, text compose.RefreezeText, key string) (string, error) {
	repo := p.site.Repo
	if last := repo.failedProposal.Load(); last != nil && last.key == key && p.cycle.Scheduled && p.cycle.now.Sub(last.at) < retryProposal {
		return "", last.err
	}
	commit, err := p.commit(ctx, base, text, key)
	if errors.Is(err, errDoesNotPass) {
		repo.failedProposal.Store(&failedProposal{key, p.cycle.now, err})
	}
	return commit, err
}

var errDoesNotPass = errors.New("the battery does not pass with the captured contract")

// commit re-freezes a draft of the base branch. The battery that the daemon runs is not touched.
func (p proposer) commit(ctx context.Context, base string, text compose.RefreezeText, key string) (string, error) {
	repo := p.site.Repo
	parent, found := repo.Git.Branch(ctx, base)
	if !found {
		return "", fmt.Errorf("%s is not a branch", base)
	}
	draft, err := repo.Git.Draft(ctx, parent)
	if err != nil {
		return "", err
	}
	defer draft.Discard()
	dir := filepath.Join(draft.Files(), repo.Path)
	// Capturing today's site would undo a change that has yet to be deployed.
	if b, err := battery.Load(dir); err != nil || b.Seal != p.battery.Seal {
		return "", fmt.Errorf("%s already has another battery than the one that is deployed", base)
	}
	if err := p.refreeze(ctx, dir, text.Reason); err != nil {
		return "", err
	}
	return draft.Commit(ctx, repo.Path, fmt.Sprintf("Freeze the battery: %s\n\n%s: %s", text.Reason, proposalTrailer, key))
}

// refreeze captures the contract into a folder, and fails unless the battery then passes.
func (p proposer) refreeze(ctx context.Context, dir, reason string) error {
	lab, can := p.w.Lab.(inspector)
	if !can {
		return errors.New("this lab cannot capture a contract")
	}
	ask := decide.Ask{Env: record.Installed, Modes: p.battery.Modes(), Safe: p.safe}
	bench := p.build(ctx, ask)
	defer bench.Close()
	offer, err := lab.Inspect(ctx, runner.Job{Site: p.site.Target, Battery: p.battery, Environment: bench.Environment})
	if err != nil {
		return fmt.Errorf("capture the contract: %w", err)
	}
	frozen, err := battery.Freeze(dir, battery.FreezeOptions{Reason: reason, Captured: &offer})
	if err != nil {
		return fmt.Errorf("%w: %w", errDoesNotPass, err)
	}
	if frozen.Unchanged {
		return fmt.Errorf("%w, which is the frozen one", errDoesNotPass)
	}
	trial := siteRunner{w: p.w, cycle: p.cycle, site: p.site, battery: frozen.Battery}
	verdicts := trial.run(ctx, ask, bench).Verdicts
	if battery.OutcomeOf(verdicts) != battery.Passed {
		return fmt.Errorf("%w: %s", errDoesNotPass, record.TallyOf(verdicts).Score())
	}
	return nil
}
