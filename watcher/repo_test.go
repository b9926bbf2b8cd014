package watcher_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/fakeforge"
	"webmcp-watcher/internal/gitrepo"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

const ownBranch = "watcher/refreeze-shop"

// gitWorld is a world whose battery is in a real git remote. Its clock is the real one, since git is a process.
type gitWorld struct {
	*world
	forge *fakeforge.Forge
	// clone is a developer's, and live the description of the one tool that is deployed.
	clone, live string
}

// capturingLab shows the site's tool as the browser does.
type capturingLab struct {
	*scriptedLab
	w *gitWorld
}

func (l capturingLab) Inspect(_ context.Context, job runner.Job) (battery.Offer, error) {
	return battery.Offer{Page: []battery.Tool{{Name: "book_seat", Description: l.w.shown(job)}}}, nil
}

// shown has Chrome 156 drop a description's full stop, and 157 its capital too.
func (w *gitWorld) shown(job runner.Job) string {
	switch {
	case fromChrome(157)(job):
		return strings.ToLower(strings.TrimSuffix(w.live, "."))
	case fromChrome(156)(job):
		return strings.TrimSuffix(w.live, ".")
	}
	return w.live
}

func newGitWorld(t *testing.T, ref string) *gitWorld {
	w := newUnfetchedWorld(t, ref)
	w.now().says("first run").is(battery.Passed)
	return w
}

func newUnfetchedWorld(t *testing.T, ref string) *gitWorld {
	t.Parallel()
	w := &gitWorld{forge: fakeforge.New(t), clone: t.TempDir(), world: &world{
		t: t, lab: &scriptedLab{installed: "150.0.1.1"}, slack: &inbox{}, deploy: newFeed(sources.KindSite, "shop", ""),
	}}
	w.git("clone", w.forge.Dir, ".")
	w.git("switch", "-C", "main")
	w.ship(w.plan("Books.", "First"), "Books.")
	w.mendSite()
	w.lab.amend = func(job runner.Job, result *runner.Result) {
		for i, v := range result.Verdicts {
			if len(v.Differences) > 0 {
				result.Verdicts[i].Differences = slices.Clone(v.Differences)
				result.Verdicts[i].Differences[0].Got = w.shown(job)
			}
		}
	}

	db, err := store.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { db.Close() })
	github, err := sources.NewGitHub(sources.GitHubOptions{APIURL: w.forge.URL, Token: fakeforge.Token})
	must(t, err)
	site := w.newSite("shop")
	site.Repo = &watcher.Repo{Git: &gitrepo.Repo{URL: w.forge.GitURL, Login: "x:" + fakeforge.Token, Dir: t.TempDir()}, Path: "battery", Ref: ref}
	site.Repo.Pulls, err = github.Pulls(fakeforge.Repo)
	must(t, err)
	site.Deploys, site.Battery = w.deploy, filepath.Join(site.Repo.Git.Files(), "battery")
	w.Watcher = watcher.New(watcher.Options{
		Sites: []watcher.Site{site}, Lab: capturingLab{w.lab, w}, Calendar: fortnightly{}, Store: db, Senders: map[string]notify.Sender{"": w.slack},
	})
	return w
}

// mendSite leaves one way to fail: a description that is not the frozen one.
func (w *gitWorld) mendSite() {
	w.lab.mend()
	w.lab.spoil(contractDiffers(battery.Native, "description", battery.FaultContract), func(job runner.Job) bool {
		return job.Battery.Contract.Page["book_seat"].Description != w.shown(job)
	})
}

func (w *gitWorld) now() outcome {
	w.t.Helper()
	return w.request(watcher.Request{Scheduled: true})
}

func (w *gitWorld) git(args ...string) string { return fakeforge.Git(w.t, w.clone, args...) }

// plan pushes a re-frozen battery, and returns its commit.
func (w *gitWorld) plan(description, reason string) string {
	dir := filepath.Join(w.clone, "battery")
	must(w.t, os.MkdirAll(dir, 0o700))
	must(w.t, os.WriteFile(filepath.Join(dir, "contract.json"), fmt.Appendf(nil, `{"webmcp": {"book_seat": {"description": %q}}}`, description), 0o600))
	_, err := battery.Freeze(dir, battery.FreezeOptions{Reason: reason})
	must(w.t, err)
	return w.push(reason)
}

func (w *gitWorld) push(message string) string {
	w.git("add", ".")
	w.git("commit", "--allow-empty", "-m", message)
	w.git("push", "origin", "HEAD")
	return w.git("rev-parse", "HEAD")
}

func (w *gitWorld) ship(version, description string) {
	w.deploy.patch(version)
	w.live = description
}

func (w *gitWorld) pullsAre(want string) {
	w.t.Helper()
	var states []string
	for _, pull := range w.forge.Pulls() {
		states = append(states, pull.State)
	}
	if got := strings.Join(states, " "); got != want {
		w.t.Fatalf("the pull requests are %q, want %q", got, want)
	}
}

func TestOnlyARegressionAndAnUpgradeAlarmASiteWhoseBatteryIsDeployedWithIt(t *testing.T) {
	w := newGitWorld(t, watcher.Deployed)
	first := w.deploy.version

	planned := w.plan("Books a seat.", "Say what is booked")
	w.now().silent().ran()
	w.ship(planned[:7], "Books a seat.")
	w.now().says("Say what is booked").flipped().is(battery.Passed)

	// A rollback needs no remote.
	w.forge.GitDown.Store(true)
	w.ship(first, "Books.")
	o := w.now().says("First").flipped()
	o.equal("unreadable", sources.KindBattery, o.Cycle.Unreadable[0].Source)
	w.forge.GitDown.Store(false)

	// A regression is the deploy's, though the battery changed with it.
	w.git("tag", "v2")
	w.git("push", "--tags")
	w.ship("v2", "Books a seat.")
	w.lab.spoil(wrongEffect(battery.Native, battery.CheckErrors), nil)
	w.now().says("A deploy broke shop").advises(record.Fix)
	w.pullsAre("")
	w.mendSite()
	main := w.push("Fix it")
	w.ship(main, "Books a seat.")
	w.now().is(battery.Passed)

	w.lab.installed = "156.0.1.1"
	w.now().advises(record.Refreeze).says("Review the pull request", "/team/shop/pull/1").omits("watcher freeze")
	w.restart()
	w.now().silent()
	w.pullsAre("open")
	w.git("fetch")
	o.equal("main", main, w.git("rev-parse", "origin/main"))
	o.equal("files", 3, len(strings.Fields(w.git("diff", "--name-only", "main", "origin/"+ownBranch))))
	if body := w.forge.Pulls()[0].Body; !strings.Contains(body, "`follows Chrome 150.0.1.1 → 156.0.1.1`") || !strings.Contains(body, "- `book_seat: description differs`") {
		t.Errorf("the body is\n%s", body)
	}

	w.git("merge", "origin/"+ownBranch)
	w.forge.Close(1)
	w.git("push", "origin", "main", ":"+ownBranch)
	wantAdvice(w.now().silent(), "main has a newer battery", "deploy that")
	w.ship(w.git("rev-parse", "HEAD"), "Books a seat.")
	w.now().says("follows Chrome").is(battery.Passed)
	w.pullsAre("closed")
}

func TestABatteryAheadOfTheDeployIsToldAsThat(t *testing.T) {
	w := newGitWorld(t, "")
	planned := w.plan("Books a seat.", "Say what is booked")
	o := w.now().says("The battery of shop is ahead of its deploy").advises(record.Review)
	o.equal("visitors meet it", false, o.State.Incidents()[0].VisitorsMeet())
	o.equal("summary", "the battery is ahead of its deploy", o.State.Incidents()[0].Summary)
	w.ship("hotfix", "Books.")
	w.now().says("ahead of its deploy", "hotfix").flipped()
	w.now().silent()
	w.ship(planned, "Books a seat.")
	w.now().is(battery.Passed)
}

func TestABatteryAheadOfTheDeployHidesNoBreak(t *testing.T) {
	w := newGitWorld(t, "")
	planned := w.plan("Books a seat.", "Say what is booked")
	runs := 0
	w.lab.amend = func(_ runner.Job, result *runner.Result) {
		runs++
		for i, v := range result.Verdicts {
			result.Verdicts[i].Detail = strings.ReplaceAll(v.Detail, "ID", fmt.Sprint("b-", runs))
		}
	}
	fails := func(detail string) outcome {
		failure := wrongEffect(battery.Native, battery.CheckErrors)
		failure.Detail = detail
		w.mendSite()
		w.lab.spoil(failure, nil)
		return w.request(watcher.Request{Force: true})
	}
	fails("got ID at 10:00").says("ahead of its deploy")
	fails("got ID at 11:00").silent()

	for _, deploy := range []string{w.deploy.version, "hotfix"} {
		w.ship(deploy, "Books.")
		fails("got nothing").says("got nothing").omits("ahead of its deploy").advises(record.Fix)
		fails("got nothing").silent()
		fails("got ID at 12:00").says("shop recovered, and its battery is still ahead").advises(record.Review)
	}

	w.ship(planned, "Books a seat.")
	fails("got ID at 12:00").says("A deploy broke shop").advises(record.Fix)
}

func TestAReFreezeExcusesNoBreakThatItDidNotCause(t *testing.T) {
	beside := func(tool, field string, fault battery.Fault) battery.Verdict {
		v := contractDiffers(battery.Native, "description", battery.FaultContract)
		v.Fault, v.Differences = fault, append(v.Differences, battery.Difference{Tool: tool, Field: field, Fault: fault, Text: tool + " is amiss"})
		return v
	}
	for name, failure := range map[string]battery.Verdict{
		"another tool's case":       wrongEffect(battery.Native, "find"),
		"the reworded tool's case":  wrongEffect(battery.Native, "book"),
		"another tool is gone":      beside("find", "", battery.FaultMissingTool),
		"another tool lost a hint":  beside("find", "annotations.readOnlyHint", battery.FaultSafetyHint),
		"the reworded tool is gone": beside("book_seat", "", battery.FaultMissingTool),
	} {
		t.Run(name, func(t *testing.T) {
			w := newGitWorld(t, "")
			dir := filepath.Join(w.clone, "battery")
			must(t, os.WriteFile(filepath.Join(dir, "cases.yaml"), []byte("[{id: find, tool: find}, {id: book, tool: book_seat, safe: true}]"), 0o600))
			plan := func(description string) string {
				contract := fmt.Appendf(nil, `{"webmcp": {"find": {"annotations": {"readOnlyHint": true}}, "book_seat": {"description": %q}}}`, description)
				must(t, os.WriteFile(filepath.Join(dir, "contract.json"), contract, 0o600))
				_, err := battery.Freeze(dir, battery.FreezeOptions{Reason: description})
				must(t, err)
				return w.push(description)
			}
			w.ship(plan("Books."), "Books.")
			w.now().is(battery.Passed)

			plan("Books a seat.")
			if failure.ID == battery.CheckContract {
				w.lab.mend()
			}
			w.lab.spoil(failure, nil)
			w.now().says("shop is broken").omits("ahead of its deploy").advises(record.Fix)
			w.mendSite()
			w.now().says("shop recovered, and its battery is still ahead")
		})
	}
}

func TestAVersionThatNamesNoReleaseKeepsTheLastBattery(t *testing.T) {
	w := newGitWorld(t, watcher.Deployed)
	w.plan("Books a seat.", "Not deployed")
	for _, version := range []string{"main", "../heads/main", "--all", ":/Not deployed", "0000000"} {
		w.ship(version, "Books.")
		o := w.now().flipped()
		o.equal("unreadable", true, len(o.Cycle.Unreadable) == 1 && strings.Contains(o.Cycle.Unreadable[0].Error, "is no commit or tag"))
	}
}

func TestAPullRequestIsKeptUpToDateAndNeverDoubled(t *testing.T) {
	w := newGitWorld(t, "main")
	w.lab.installed = "156.0.1.1"
	w.forge.LosesReplies.Store(true)
	w.now().says("in a clone", "No pull request was opened", "502").omits("watcher freeze")
	w.restart()
	w.now().says("/pull/1")
	w.pullsAre("open")

	w.lab.installed = "157.0.1.1"
	w.now()
	w.pullsAre("open")
	if contract := fakeforge.Git(t, w.forge.Dir, "show", ownBranch+":battery/contract.json"); !strings.Contains(contract, `"books"`) {
		t.Errorf("the contract is still %s", contract)
	}

	w.lab.installed = "150.0.1.1"
	w.forge.GitDown.Store(true)
	w.now()
	w.pullsAre("open")
	w.forge.GitDown.Store(false)
	w.now().is(battery.Passed)
	w.pullsAre("closed")
}

func TestAPersonsWordOnAPullRequestStands(t *testing.T) {
	w := newGitWorld(t, "")
	w.lab.installed = "156.0.1.1"
	w.now().says("/pull/1")
	w.forge.Close(1)
	w.now().silent()
	w.pullsAre("closed")

	w.git("fetch")
	w.git("switch", ownBranch)
	w.git("commit", "--amend", "--no-edit")
	w.git("push", "--force")
	theirs := w.git("rev-parse", "HEAD")
	w.lab.installed = "157.0.1.1"
	w.now().equal("tip", theirs, fakeforge.Git(t, w.forge.Dir, "rev-parse", ownBranch))
}

func TestNoPullRequestUnlessTheBatteryPassesWithIt(t *testing.T) {
	w := newGitWorld(t, "")
	w.lab.installed = "156.0.1.1"
	w.lab.spoil(contractDiffers(battery.Polyfill, "description", battery.FaultContract), func(job runner.Job) bool {
		return job.Battery.Contract.Page["book_seat"].Description != w.live
	})
	w.now().advises(record.Refreeze).says("does not pass once it is re-frozen").equal("branches", "* main", fakeforge.Git(t, w.forge.Dir, "branch"))
}

func wantAdvice(o outcome, phrases ...string) {
	o.t.Helper()
	g := o.State.Sites[0].Guidance[0]
	for _, phrase := range phrases {
		if !strings.Contains(g.Text, phrase) {
			o.t.Errorf("the advice lacks %q: %s", phrase, g.Text)
		}
	}
	if strings.Contains(g.Text+g.Command, "watcher freeze") {
		o.t.Errorf("a battery from git cannot be frozen here: %+v", g)
	}
}

func TestAdviceOnABatteryFromGitPointsAtItsRepository(t *testing.T) {
	w := newGitWorld(t, watcher.Deployed)
	w.site().Repo.Pulls = nil
	w.lab.installed = "156.0.1.1"
	wantAdvice(w.now().advises(record.Refreeze), "--capture", w.forge.GitURL)

	w.ship(w.push("Reword"), "Reserves.")
	w.lab.spoil(contractDiffers(battery.Polyfill, "description", battery.FaultContract), nil)
	wantAdvice(w.now().advises(record.Review), "--capture", w.forge.GitURL)

	must(t, os.WriteFile(filepath.Join(w.clone, "battery", "cases.yaml"), []byte("- {id: one, tool: book_seat}"), 0o600))
	w.ship(w.push("Forget to freeze"), "Reserves.")
	wantAdvice(w.now().is(battery.Refused).says(w.forge.GitURL+", battery/cases.yaml was added").omits(w.site().Repo.Git.Dir), w.forge.GitURL)
}

func TestABatteryThatWasNeverFetchedIsUntestedAndNotRefused(t *testing.T) {
	w := newUnfetchedWorld(t, watcher.Deployed)
	w.forge.GitDown.Store(true)
	w.now().is(battery.Inconclusive).says("shop cannot be tested", "yet to be fetched", "503", "doctor").omits("refused")
	w.now().is(battery.Inconclusive).silent()
	w.forge.GitDown.Store(false)
	w.now().is(battery.Passed).says("first run")

	// What is deployed while the copy is lost is tested once it is back.
	must(t, os.RemoveAll(w.site().Repo.Git.Dir))
	w.forge.GitDown.Store(true)
	w.ship(w.push("Break it"), "Books.")
	w.lab.spoil(wrongEffect(battery.Native, battery.CheckErrors), nil)
	w.now().is(battery.Inconclusive).says("shop cannot be tested")
	w.forge.GitDown.Store(false)
	w.now().is(battery.Failed).says("A deploy broke shop")
}

func TestAPlannedChangeThatIsDeployedDuringARunRaisesNoAlarm(t *testing.T) {
	w := newGitWorld(t, watcher.Deployed)
	w.ship(w.push("Harmless"), "Books.")
	deploy := sync.OnceFunc(func() { w.ship(w.plan("Books a seat.", "Say what is booked"), "Books a seat.") })
	w.lab.flaws = slices.Insert(w.lab.flaws, 0, flaw{wrongEffect(battery.None, battery.CheckErrors), func(runner.Job) bool { deploy(); return false }})
	w.now().says("Say what is booked").flipped().is(battery.Passed)
	w.now().silent().ran()
}

func TestAPullRequestAddsTheEntryForWhatTheBrowserDrops(t *testing.T) {
	const earlier = "# Ours\r\n- {check: errors, mode: none, detail: old, reason: harmless}"
	dropped := contractDiffers(battery.Native, "annotations.consequentialHint", battery.FaultContract)
	dropped.Differences[0].Uncarried = true
	upgrade := func(t *testing.T, known string) *gitWorld {
		w := newGitWorld(t, "")
		if known != "" {
			must(t, os.WriteFile(filepath.Join(w.clone, "battery", "known.yaml"), []byte(known), 0o600))
			w.plan("Books.", "Know it")
			w.now()
		}
		w.lab.mend()
		w.lab.spoil(dropped, fromChrome(156))
		w.lab.installed = "156.0.1.1"
		return w
	}
	for name, known := range map[string]string{"the first": "", "a further one": earlier} {
		t.Run(name, func(t *testing.T) {
			w := upgrade(t, known)
			w.now().says("Review the pull request", "/pull/1").omits("paste")
			w.git("pull", "origin", ownBranch)
			w.git("push", "origin", "main")
			o := w.now().is(battery.Passed)
			o.equal("entries", strings.Count(known, "check:")+1, strings.Count(w.git("show", "HEAD:battery/known.yaml"), "check:"))
		})
	}
	t.Run("none to a list in brackets", func(t *testing.T) {
		w := upgrade(t, "[{check: errors, mode: none, detail: old, reason: harmless}]")
		w.now().says("paste the entry", "No pull request was opened", "cannot be appended to known.yaml", "browser: 156")
		w.pullsAre("")
	})
}
