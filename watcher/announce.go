package watcher

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/compose"
	"webmcp-watcher/watcher/internal/decide"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

// scope is how much of the untold news goes out.
type scope int

const (
	onlyUrgent scope = iota
	everything
)

// announce turns untold news into messages, or lines of a digest. News counts as told only once they are stored.
func (c *cycle) announce(ctx context.Context, scope scope) error {
	c.sumUp()
	next := c.State
	next.Sites = slices.Clone(next.Sites)
	if scope == everything {
		next.Untold, next.Digests = nil, nil
	}
	var messages []store.Outgoing
	told := map[string][]sources.Change{}
	for _, channel := range c.channels() {
		view := c.viewFor(channel, scope, next.Sites)
		var drafts []compose.Draft
		if c.worthPosting(channel, view) {
			drafts, told[channel] = view.Messages(), view.News.Changes
		}
		if scope == everything {
			digest, _ := lists.Find(c.State.Digests, func(d record.Digest) bool { return d.Channel == channel })
			digest.Channel = channel
			if drafts, digest = view.Digest(drafts, digest); len(digest.Lines) > 0 {
				next.Digests = append(next.Digests, digest)
			}
		}
		for _, draft := range drafts {
			messages = append(messages, c.address(draft, channel, view, next.Sites))
		}
	}

	if !c.in.DryRun {
		err := c.w.Store.Commit(ctx, next, c.Cycle, messages)
		if c.stored = err == nil; err != nil {
			return err
		}
	}
	c.State, c.Messages = next, append(c.Messages, messages...)
	for channel, changes := range told {
		c.toldChanges[channel] = append(c.toldChanges[channel], lists.Distinct(changes, changeKey)...)
	}
	return nil
}

// channels lists those that sites name, and those that have yet to hear of a site that left.
func (c *cycle) channels() (channels []string) {
	for _, site := range c.w.Sites {
		channels = append(channels, site.Channel)
	}
	for _, aside := range c.State.Unwatched {
		if slices.ContainsFunc(c.State.Untold, func(n record.Notice) bool { return n.Site == aside.Site.Name }) {
			channels = append(channels, aside.Site.Channel)
		}
	}
	slices.Sort(channels)
	return slices.Compact(channels)
}

// viewFor gathers what one channel is to hear, and takes it off the sites.
func (c *cycle) viewFor(channel string, scope scope, sites []record.Site) compose.View {
	view := compose.View{Now: c.in.now, Runs: c.Cycle.Runs}
	heard := map[string]bool{"": true}
	for i, site := range sites {
		if site.Channel != channel || scope == onlyUrgent && !urgent(site) {
			continue
		}
		view.Sites, heard[site.Name] = append(view.Sites, site), true
		if site.Untold != nil {
			view.News, sites[i].Untold = *mergeNews(&view.News, *site.Untold), nil
		}
	}
	var changes []sources.Change
	for _, same := range lists.GroupBy(view.News.Changes, changeKey) {
		changes = append(changes, same[0])
	}
	view.News.Changes = changes
	view.Unreadable = lists.Filter(c.Cycle.Unreadable, func(u record.Unreadable) bool {
		return slices.ContainsFunc(c.w.Sites, func(s Site) bool { return heard[s.Name] && s.concerns(sources.ID{Kind: u.Source, Name: u.Name}) })
	})
	if scope == everything {
		for _, aside := range c.State.Unwatched {
			heard[aside.Site.Name] = aside.Site.Channel == channel
		}
		view.News.Notices = append(lists.Filter(c.State.Untold, func(n record.Notice) bool { return heard[n.Site] }), view.News.Notices...)
	}
	return view
}

func changeKey(c sources.Change) string { return fmt.Sprint(c.ID(), " ", c.From, " ", c.To) }

// worthPosting reports whether news deserves a message of its own.
func (c *cycle) worthPosting(channel string, view compose.View) bool {
	fresh := lists.Filter(view.News.Changes, func(change sources.Change) bool { return !slices.Contains(c.toldChanges[channel], changeKey(change)) })
	switch {
	case compose.Urgent(view.News):
		return true
	case c.w.Changes == AllChanges:
		return len(fresh) > 0 || slices.ContainsFunc(view.News.Notices, func(n record.Notice) bool { return n.Kind == record.Flaky })
	case c.w.Changes == NotableChanges:
		return slices.ContainsFunc(fresh, func(change sources.Change) bool { return change.Notable })
	}
	return false
}

// address makes a message the alert of each incident that it raises. One that raises none follows up an earlier alert.
func (c *cycle) address(draft compose.Draft, channel string, view compose.View, sites []record.Site) store.Outgoing {
	out := store.Outgoing{Channel: channel, Message: c.stamp(draft.Message)}
	if run := cmp.Or(view.News.Cycle, c.Cycle.ID); c.w.PublicURL != "" && run != 0 && !c.in.DryRun {
		if draft.Run != 0 {
			run = draft.Run
		}
		out.Message.Link = fmt.Sprintf("%s/runs/%d", strings.TrimSuffix(c.w.PublicURL, "/"), run)
		if draft.Site != "" {
			out.Message.Link += "?site=" + url.QueryEscape(draft.Site)
		}
	}
	raises := false
	for i := range sites {
		if !slices.Contains(draft.Sites, sites[i].Name) {
			continue
		}
		sites[i].Incidents = slices.Clone(sites[i].Incidents)
		for j := range sites[i].Incidents {
			if incident := &sites[i].Incidents[j]; incident.Alert == "" {
				incident.Alert, raises = out.Message.ID, true
			}
		}
	}
	if !raises {
		out.Follows = draft.Follows
	}
	return out
}

func (c *cycle) stamp(m notify.Message) notify.Message {
	// Random, because two watchers may share a channel, and a bot takes a message with this ID for its own.
	m.ID, m.Created = strings.ToLower(rand.Text()[:12]), c.w.now()
	return m
}

// alertIfStoreFails goes around the outbox, which is part of what has failed. Each channel hears daily, and
// when other sites of its own are broken. Whoever runs a cycle by hand sees the error itself.
func (c *cycle) alertIfStoreFails(ctx context.Context, err error) {
	if err == nil {
		c.w.storeAlerts.Clear()
		return
	}
	if !c.in.Scheduled || ctx.Err() != nil {
		return
	}
	for _, channel := range c.channels() {
		own := lists.Filter(c.State.Incidents(), func(i record.Incident) bool {
			return slices.ContainsFunc(c.w.Sites, func(s Site) bool { return s.Name == i.Site && s.Channel == channel })
		})
		c.sendDaily(ctx, channel, c.stamp(compose.StoreFails(err, own)))
	}
}

func (c *cycle) sendDaily(ctx context.Context, channel string, m notify.Message) {
	stored, _ := c.w.storeAlerts.Load(channel)
	if last, _ := stored.(notify.Message); last.Headline == m.Headline && decide.Within(last.Created, m.Created, day) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if _, err := c.w.senderFor(channel).Send(ctx, m, notify.Progress{}); err != nil {
		c.w.Log.Error("cannot tell the channel that the store fails", "error", err)
		return
	}
	c.w.storeAlerts.Store(channel, m)
}
