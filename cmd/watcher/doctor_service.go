package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/store"
)

// tokenNotice is how far ahead the end of a GitHub token is worth a warning.
const tokenNotice = 30 * 24 * time.Hour

func (d *doctor) checkSources(ctx context.Context) {
	all := slices.Clone(d.config.Watcher.Upstream)
	for _, site := range d.config.Watcher.Sites {
		if site.Deploys != nil && d.config.Lacks[site.Name] == nil {
			all = append(all, site.Deploys)
		}
	}
	for _, result := range sources.Poll(ctx, all, nil) {
		d.found(sourceFinding(result))
	}
	if expiry := d.config.GitHub.TokenExpiry(); !expiry.IsZero() && time.Until(expiry) < tokenNotice {
		d.found(part{"source", "github"}.warn("the token expires on "+expiry.UTC().Format(time.DateOnly), "put a new one in github.token"))
	}
}

func sourceFinding(result sources.Result) finding {
	p := part{"source", result.ID.String()}
	forbidden, isForbidden := errors.AsType[*sources.ForbiddenError](result.Err)
	switch {
	case isForbidden:
		return p.fail(exitInconclusive, result.Err.Error(), mendForbidden(forbidden))
	case !result.RetryAt.IsZero():
		// GitHub's limit itself says when a token would raise it.
		return p.fail(exitInconclusive, result.Err.Error(), "wait until "+result.RetryAt.UTC().Format("15:04 UTC"))
	case result.Err != nil:
		return p.fail(exitInconclusive, result.Err.Error(), "check the network, any proxy, and "+sourceKeys[result.ID.Kind])
	case result.ID.Kind == sources.KindSite && sources.DeploysUnseen(result.Reading) != "":
		return p.warn("deploys cannot be seen: "+sources.DeploysUnseen(result.Reading), "give the site version: {url: ..., jq: ...}")
	}
	return p.ok("%s", result.Reading.Version)
}

func mendForbidden(refusal *sources.ForbiddenError) string {
	switch {
	case refusal.Reason == "":
		return "GitHub always gives a reason, so a proxy or firewall answered: have it allow this host"
	case refusal.HasToken:
		return "replace github.token with one that meets that rule, or leave it out: public repos need none"
	}
	return "waiting will not help: act on GitHub's reason, or watch another repo"
}

// sourceKeys are the parts of the config that say how each kind of source is read.
var sourceKeys = map[sources.Kind]string{
	sources.KindSpec:         "github and sources.spec in the config",
	sources.KindChrome:       "sources.chrome in the config",
	sources.KindChromeStatus: "sources.chrome.status_url in the config",
	sources.KindSDK:          "sources.sdks, github and npm in the config",
	sources.KindDependency:   "npm.registry and the site's upgrade.npm in the config",
	sources.KindPolyfill:     "npm.registry and the site's polyfill in the config",
	sources.KindMCPProtocol:  "github and sources.mcp_protocol in the config",
	sources.KindSite:         "the site's url, headers, mcp and version in the config",
}

func (d *doctor) checkState(ctx context.Context) {
	c := d.config
	d.found(folderFinding("cache", c.CacheDir, c.Lab.Download))
	state := folderFinding("state", c.StateDir, false)
	if d.found(state); state.Status == findingFail {
		return
	}

	database := part{check: "database"}
	cycledAt, waiting, err := peekAtStore(ctx, c.StateDir)
	switch {
	case errors.Is(err, store.ErrNewer), errors.Is(err, store.ErrDamaged):
		d.found(database.fail(exitInconclusive, err.Error(), "stop the daemon before you replace or move "+store.File))
		return
	case err != nil:
		d.found(database.fail(exitInconclusive, err.Error(), "give the files in "+c.StateDir+" to the user that runs watcher"))
		return
	case cycledAt.IsZero():
		d.found(database.ok("no cycle has run yet"))
	default:
		d.found(database.ok("sound; the last cycle ended at %s", cycledAt.UTC().Format(time.RFC3339)))
	}
	d.found(d.outbox(waiting))
}

func peekAtStore(ctx context.Context, dir string) (cycledAt time.Time, waiting []store.Outgoing, err error) {
	db, err := store.OpenExisting(ctx, dir)
	if err != nil {
		return cycledAt, nil, err
	}
	defer db.Close()
	state, err := db.State(ctx)
	if err != nil {
		return cycledAt, nil, err
	}
	waiting, err = db.Waiting(ctx)
	return state.CycledAt, waiting, err
}

func (d *doctor) outbox(waiting []store.Outgoing) finding {
	p := part{check: "outbox"}
	if len(waiting) == 0 {
		return p.ok("no message is waiting")
	}
	oldest := waiting[0]
	return p.fail(exitInconclusive, fmt.Sprintf("%s waiting since %s: %s", words.Count(len(waiting), "message"),
		oldest.Message.Created.UTC().Format(time.RFC3339), cmp.Or(oldest.Attempt.Error, "not tried yet")),
		"once the channel works, "+d.program+" check-now sends what is waiting")
}

// folderFinding tries a file in a folder, or in the nearest one above that exists, and leaves nothing behind.
func folderFinding(check, dir string, holdsPrograms bool) finding {
	p, mend := part{check: check}, "set "+check+"_dir to a folder "
	nearest := dir
	for _, err := os.Stat(nearest); errors.Is(err, fs.ErrNotExist); _, err = os.Stat(nearest) {
		nearest = filepath.Dir(nearest)
	}
	probe, err := os.CreateTemp(nearest, ".doctor-")
	if err == nil {
		defer os.Remove(probe.Name())
		_, err = probe.WriteString("room to write")
		err = cmp.Or(err, probe.Chmod(0o700), probe.Close())
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err // the probe's name would only puzzle
	}
	const executable = 1 // X_OK, which a noexec mount refuses
	switch {
	case err != nil:
		return p.fail(exitInconclusive, fmt.Sprintf("cannot write in %s: %v", dir, err), mend+"that this user can write in, or give it this one")
	case holdsPrograms && syscall.Access(probe.Name(), executable) != nil:
		return p.fail(exitInconclusive, "no program can run from "+dir+", where downloaded browsers are kept", mend+"that is not mounted noexec")
	}
	return p.ok("%s can be written", dir)
}

func (d *doctor) checkReceivers(ctx context.Context, sendTest bool) {
	for _, channel := range slices.Sorted(maps.Keys(d.config.Receivers)) {
		d.found(receiverFinding(ctx, channel, d.config.Receivers[channel], sendTest))
	}
}

func receiverFinding(ctx context.Context, channel string, receiver config.Receiver, sendTest bool) finding {
	p := part{"notify", channel}
	switch {
	case receiver.Err != nil:
		return p.fail(exitInconclusive, receiver.Err.Error(), mendSecret)
	case receiver.Sender == nil:
		return p.warn("there is no channel, so messages are printed", `add notify: {slack: {webhook_url: "${SLACK_WEBHOOK_URL}"}} to the config`)
	}

	var proved, lacking []string
	if bot, ok := receiver.Sender.(*notify.SlackBot); ok {
		identity, err := bot.Check(ctx)
		if err != nil {
			return deliveryFailure(p, err)
		}
		proved, lacking = []string{fmt.Sprintf("the token is that of %s in %s", identity.User, identity.Team)}, identity.Missing
	}
	if sendTest {
		_, err := receiver.Sender.Send(ctx, notify.Message{
			ID: "doctor-" + rand.Text(), Created: time.Now(), Tone: notify.Info,
			Headline: "A test from watcher doctor: alerts will arrive here",
		}, notify.Progress{})
		if err != nil {
			return deliveryFailure(p, err)
		}
		proved = append(proved, "a test message was delivered")
	}
	switch {
	case len(lacking) > 0:
		return p.warn(strings.Join(proved, "; ")+"; it lacks "+strings.Join(lacking, "; "), "add the scopes under the app's OAuth & Permissions, then install the app again")
	case !sendTest:
		return p.warn(strings.Join(append(proved, "only a message can prove that the channel takes one"), "; "), "the same command with --send-test")
	}
	return p.ok("%s", strings.Join(proved, "; "))
}

func deliveryFailure(p part, err error) finding {
	if failure, ok := errors.AsType[*notify.Failure](err); ok && failure.Hint != "" {
		return p.fail(exitInconclusive, failure.Err.Error(), failure.Hint)
	}
	return p.fail(exitInconclusive, err.Error(), "check the network and any proxy, and run this again: such a failure often passes")
}
