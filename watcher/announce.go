package watcher

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

const maxDigestLines = 100

// announce composes one message at most for each channel, and puts what is not worth one in its digest.
func (w *Watcher) announce(state *record.State, cycle record.Cycle) []store.Outgoing {
	var messages []store.Outgoing
	var digests []record.Digest
	for _, channel := range w.channels() {
		b := w.bulletinFor(channel, *state, cycle)
		digest := record.Digest{Channel: channel}
		if i := slices.IndexFunc(state.Digests, func(d record.Digest) bool { return d.Channel == channel }); i >= 0 {
			digest = state.Digests[i]
		}
		loud := b.loud(w.Changes)
		if !loud {
			addToDigest(&digest, b.quietLines(), cycle.StartedAt)
		}
		digestDue := len(digest.Lines) > 0 && !within(digest.Since, cycle.StartedAt, week)
		if len(digest.Lines) > 0 && !digestDue {
			digests = append(digests, digest)
		}
		if !loud && !digestDue {
			continue
		}

		out := store.Outgoing{Channel: channel, Message: notify.Message{Headline: "Weekly digest: " + b.standing(), Tone: notify.Info}}
		if loud {
			out.Message = b.message()
		}
		if digestDue {
			out.Message.Sections = append(out.Message.Sections, digestSection(digest))
		}
		// Random, because two watchers may share a channel, and a bot takes a message with this ID for its own.
		out.Message.ID, out.Message.Created = strings.ToLower(rand.Text()[:12]), cycle.FinishedAt
		if w.PublicURL != "" && cycle.ID != 0 {
			out.Message.Link = fmt.Sprintf("%s/runs/%d", strings.TrimSuffix(w.PublicURL, "/"), cycle.ID)
		}
		if loud {
			out.Follows = thread(state, b, out.Message.ID)
		}
		messages = append(messages, out)
	}
	state.Digests = digests
	return messages
}

// channels lists those that sites name, in their order.
func (w *Watcher) channels() []string {
	var channels []string
	for _, site := range w.Sites {
		if !slices.Contains(channels, site.Channel) {
			channels = append(channels, site.Channel)
		}
	}
	return channels
}

// bulletinFor narrows a cycle to what concerns the sites of one channel.
func (w *Watcher) bulletinFor(channel string, state record.State, cycle record.Cycle) bulletin {
	sites := filter(w.Sites, func(s Site) bool { return s.Channel == channel })
	names := map[string]bool{"": true}
	for _, site := range sites {
		names[site.Name] = true
	}
	concerned := func(id sources.ID) bool {
		return slices.ContainsFunc(sites, func(s Site) bool { return s.concerns(id) })
	}
	cycle.Changes = filter(cycle.Changes, func(c sources.Change) bool { return concerned(c.ID()) })
	cycle.Unreadable = filter(cycle.Unreadable, func(u record.Unreadable) bool { return concerned(sources.ID{Kind: u.Source, Name: u.Name}) })
	cycle.Flips = filter(cycle.Flips, func(f record.Flip) bool { return names[f.Site] })
	cycle.Notices = filter(cycle.Notices, func(n record.Notice) bool { return names[n.Site] })
	cycle.Runs = filter(cycle.Runs, func(r record.Run) bool { return names[r.Site] })
	return bulletin{cycle: cycle, sites: filter(state.Sites, func(s record.Site) bool { return names[s.Name] })}
}

// loud reports whether the bulletin is worth a message of its own.
func (b bulletin) loud(posting Posting) bool {
	return slices.ContainsFunc(b.cycle.Flips, func(f record.Flip) bool { return !f.Echo }) ||
		slices.ContainsFunc(b.cycle.Notices, func(n record.Notice) bool {
			return n.Kind != record.Remark && (n.Kind != record.Flaky || posting == AllChanges)
		}) ||
		slices.ContainsFunc(b.cycle.Changes, func(c sources.Change) bool {
			return posting == AllChanges || posting == NotableChanges && c.Notable
		})
}

func (b bulletin) quietLines() []string {
	var lines []string
	for _, change := range b.cycle.Changes {
		lines = append(lines, changeLine(change).Text)
	}
	for _, line := range b.noticeLines(record.Remark, record.Flaky) {
		lines = append(lines, line.Text)
	}
	for _, f := range b.cycle.Flips {
		lines = append(lines, fmt.Sprintf("%s: %s %s %s on %s; another Chrome channel has that failure", f.Site, f.Mode, f.ID, f.Kind, f.Env))
	}
	return lines
}

func addToDigest(digest *record.Digest, lines []string, now time.Time) {
	for _, line := range lines {
		line = now.Format("2 Jan") + " · " + line
		switch {
		case slices.Contains(digest.Lines, line):
		case len(digest.Lines) == maxDigestLines:
			digest.Omitted++
		case len(digest.Lines) == 0:
			digest.Since = now
			fallthrough
		default:
			digest.Lines = append(digest.Lines, line)
		}
	}
}

func digestSection(digest record.Digest) notify.Section {
	section := notify.Section{Title: "Digest since " + digest.Since.Format("2 January")}
	for _, line := range digest.Lines {
		section.Lines = append(section.Lines, notify.Line{Text: line})
	}
	if digest.Omitted > 0 {
		section.Lines = append(section.Lines, notify.Line{Text: fmt.Sprintf("and %d more, in `watcher history`", digest.Omitted)})
	}
	return section
}

// thread makes the message the alert of each site whose failure it is the first to tell.
// A message that tells of none follows up an earlier alert, whose ID is returned.
func thread(state *record.State, b bulletin, id string) (follows string) {
	var raises bool
	for i := range state.Sites {
		site := &state.Sites[i]
		flipped := func(match func(record.Flip) bool) bool {
			return slices.ContainsFunc(b.cycle.Flips, func(f record.Flip) bool { return f.Site == site.Name && !f.Echo && match(f) })
		}
		failing := slices.ContainsFunc(site.Environments, func(e record.Environment) bool { return len(e.Failures()) > 0 })
		switch {
		case flipped(func(f record.Flip) bool { return f.To == battery.Fail }), failing && b.noticed(site.Name, record.FirstRun):
			site.Alert, raises = id, true
		case follows == "" && (flipped(func(f record.Flip) bool { return f.From == battery.Fail }) ||
			b.noticed(site.Name, record.StillFailing, record.ShipsSoon, record.Ended)):
			follows = site.Alert
		}
		if !failing && slices.ContainsFunc(b.sites, func(s record.Site) bool { return s.Name == site.Name }) {
			site.Alert = ""
		}
	}
	if raises {
		return ""
	}
	return follows
}
