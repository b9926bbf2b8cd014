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
	"webmcp-watcher/internal/gitrepo"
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
	repo := r.site.Repo
	if repo == nil || repo.Pulls == nil || ctx.Err() != nil {
		return compose.Proposal{}
	}
	before, had := lists.Find(in.Site.Guidance, func(g record.Guidance) bool { return g.PullRequest != "" })
	advice, wanted := lists.Find(decide.Conclude(in, r.answers).Advice, func(a decide.Advice) bool { return a.Action == record.Refreeze })
	proposal := compose.Proposal{Before: before.PullRequest}
	switch {
	case !wanted && !had && !repo.mayBeProposed.Load():
		return proposal
	case r.cycle.DryRun, r.battery == nil:
		proposal.URL = proposal.Before
		return proposal
	}
	ctx, cancel := context.WithTimeout(ctx, proposalPatience)
	defer cancel()
	p := proposer{
		siteRunner: r, advice: advice, text: compose.Refreeze(r.site.Name, advice), safe: in.Effects.Rationed,
		branch: "watcher/refreeze-" + notInBranchName.ReplaceAllString(r.site.Name, "-"),
	}
	if wanted {
		proposal.URL, proposal.Err = p.keep(ctx)
	} else {
		proposal.Err = p.withdraw(ctx)
	}
	repo.mayBeProposed.Store(wanted || proposal.Err != nil)
	if newer, is := errors.AsType[newerBatteryError](proposal.Err); is {
		proposal.Newer, proposal.Err = newer.base, nil
	}
	if proposal.Err != nil {
		r.w.Log.Warn("cannot keep the pull request for a re-freeze", "site", r.site.Name, "error", proposal.Err)
	}
	return proposal
}

type newerBatteryError struct{ base string }

func (e newerBatteryError) Error() string {
	return e.base + " has another battery than the deployed one"
}

// proposer is one attempt to bring a site's own branch, and its pull request, up to date.
type proposer struct {
	*siteRunner
	branch string
	advice decide.Advice
	text   compose.RefreezeText
	safe   bool
}

// tip returns the branch's commit, if it exists, and what that answers, if it is watcher's own.
func (p proposer) tip(ctx context.Context) (commit, answered string, err error) {
	git := p.site.Repo.Git
	commit, exists := git.Branch(ctx, p.branch)
	if !exists {
		return "", "", nil
	}
	answered, err = git.Trailer(ctx, commit, proposalTrailer)
	return commit, answered, err
}

// withdraw deletes the branch, upon which GitHub closes the pull request.
func (p proposer) withdraw(ctx context.Context) error {
	git := p.site.Repo.Git
	unlock, err := git.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	tip, answered, err := p.tip(ctx)
	if answered == "" {
		return err
	}
	return git.Push(ctx, p.branch, tip, "")
}

// keep re-freezes a draft of the base branch. The battery that the daemon runs is not touched.
func (p proposer) keep(ctx context.Context) (address string, err error) {
	repo := p.site.Repo
	unlock, err := repo.Git.Lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	base, err := repo.branch(ctx)
	if err != nil {
		return "", err
	}
	draft, err := p.draft(ctx, base)
	if err != nil {
		return "", err
	}
	defer draft.Discard()
	tip, answered, err := p.tip(ctx)
	switch key := decide.Key(p.battery.Seal, p.text.Body, p.advice.Offered()); {
	case err != nil:
		return "", err
	case tip != "" && answered == "":
		return "", fmt.Errorf("someone has committed to %s, so it is left as it is until it is deleted", p.branch)
	case answered != key:
		commit, err := p.commitOnce(ctx, draft, key)
		if err != nil {
			return "", err
		}
		if err := repo.Git.Push(ctx, p.branch, tip, commit); err != nil {
			return "", err
		}
		tip = commit
	}
	return repo.Pulls.Ensure(ctx, sources.PullRequest{Branch: p.branch, Commit: tip, Base: base, Title: p.text.Title, Body: p.text.Body})
}

// draft writes out the base branch, if that has the battery that is being run.
func (p proposer) draft(ctx context.Context, base string) (*gitrepo.Draft, error) {
	repo := p.site.Repo
	parent, found := repo.Git.Branch(ctx, base)
	if !found {
		return nil, fmt.Errorf("%s is not a branch", base)
	}
	draft, err := repo.Git.Draft(ctx, parent)
	if err != nil {
		return nil, err
	}
	switch b, err := battery.Load(filepath.Join(draft.Files(), repo.Path)); {
	case err != nil:
		draft.Discard()
		return nil, fmt.Errorf("the battery on %s is invalid, or does not match its seal", base)
	case b.Seal != p.battery.Seal:
		// Capturing today's site would undo a change that has yet to be deployed.
		draft.Discard()
		return nil, newerBatteryError{base}
	}
	return draft, nil
}

var errDoesNotPass = errors.New("the battery does not pass once it is re-frozen")

// commitOnce spares the site a run in every cycle for a proposal that has just failed.
func (p proposer) commitOnce(ctx context.Context, draft *gitrepo.Draft, key string) (string, error) {
	repo := p.site.Repo
	if last := repo.failedProposal.Load(); last != nil && last.key == key && p.cycle.Scheduled && p.cycle.now.Sub(last.at) < retryProposal {
		return "", last.err
	}
	err := p.refreeze(ctx, filepath.Join(draft.Files(), repo.Path))
	if errors.Is(err, errDoesNotPass) {
		repo.failedProposal.Store(&failedProposal{key, p.cycle.now, err})
	}
	if err != nil {
		return "", err
	}
	return draft.Commit(ctx, repo.Path, fmt.Sprintf("Freeze the battery: %s\n\n%s: %s", p.text.Reason, proposalTrailer, key))
}

func (p proposer) capture(ctx context.Context, env runner.Environment) (*battery.Offer, error) {
	lab, can := p.w.Lab.(inspector)
	if !can {
		return nil, errors.New("this lab cannot inspect a site")
	}
	offer, err := lab.Inspect(ctx, runner.Job{Site: p.site.Target, Battery: p.battery, Environment: env})
	return &offer, err
}

// refreeze follows the advice in a folder, and fails unless the battery then passes.
func (p proposer) refreeze(ctx context.Context, dir string) (err error) {
	for _, entry := range p.advice.Known {
		if err := battery.AddKnown(dir, entry.Verdict, entry.Browser, p.text.Reason); err != nil {
			return err
		}
	}
	ask := decide.Ask{Env: record.Installed, Modes: p.battery.Modes(), Safe: p.safe}
	bench := p.build(ctx, ask)
	defer bench.Close()
	options := battery.FreezeOptions{Reason: p.text.Reason}
	if p.advice.Capture {
		if options.Captured, err = p.capture(ctx, bench.Environment); err != nil {
			return fmt.Errorf("capture the contract: %w", err)
		}
	}
	frozen, err := battery.Freeze(dir, options)
	if err != nil {
		return fmt.Errorf("%w: %w", errDoesNotPass, err)
	}
	if frozen.Unchanged {
		return fmt.Errorf("%w: the captured contract is the frozen one", errDoesNotPass)
	}
	trial := siteRunner{w: p.w, cycle: p.cycle, site: p.site, battery: frozen.Battery}
	verdicts := trial.run(ctx, ask, bench).Verdicts
	if battery.OutcomeOf(verdicts) != battery.Passed {
		return fmt.Errorf("%w: %s", errDoesNotPass, record.TallyOf(verdicts).Score())
	}
	return nil
}
