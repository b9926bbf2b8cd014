package watcher

import (
	"context"
	"slices"
	"time"

	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/compose"
	"webmcp-watcher/watcher/record"
)

// longestRateLimit is GitHub's window with room to spare. A wait beyond it comes from a clock that jumped.
const longestRateLimit = 2 * time.Hour

type polled struct {
	sources    []record.Source
	readings   map[sources.ID]sources.Reading
	changes    []sources.Change
	unreadable []record.Unreadable
	outages    []record.Notice
	// lost says that a source that could be read last time cannot now.
	lost bool
}

// poll reads each source that is not waiting out a rate limit. One that cannot be read keeps its reading.
func (w *Watcher) poll(ctx context.Context, state record.State, now time.Time) polled {
	all := slices.Clone(w.Upstream)
	for _, site := range w.Sites {
		if site.Deploys != nil {
			all = append(all, site.Deploys)
		}
	}
	known := map[sources.ID]record.Source{}
	last := map[sources.ID]sources.Reading{}
	for _, source := range state.Sources {
		known[source.ID], last[source.ID] = source, source.Reading
	}
	ready := slices.DeleteFunc(slices.Clone(all), func(s sources.Source) bool {
		wait := known[s.ID()].RetryAt.Sub(now)
		return wait > 0 && wait < longestRateLimit
	})
	results := map[sources.ID]sources.Result{}
	for _, result := range sources.Poll(ctx, ready, last) {
		results[result.ID] = result
	}
	w.moved()

	p := polled{
		readings: map[sources.ID]sources.Reading{},
		changes:  []sources.Change{}, unreadable: []record.Unreadable{}, outages: []record.Notice{},
	}
	add := func(id sources.ID) {
		source := known[id]
		source.ID = id
		if result, read := results[source.ID]; read {
			p.take(&source, result, now)
		}
		if source.Error != "" {
			w.Log.Warn("cannot read a source", "source", source.ID, "error", source.Error)
			p.unreadable = append(p.unreadable, record.Unreadable{Source: source.ID.Kind, Name: source.ID.Name, Error: source.Error})
		}
		p.watchOutage(&source, now, w.BlindAfter, state)
		p.sources = append(p.sources, source)
		p.readings[source.ID] = source.Reading
	}
	for _, s := range all {
		add(s.ID())
	}
	for _, result := range w.fetchBatteries(ctx, p.readings) {
		results[result.ID] = result
		add(result.ID)
	}
	return p
}

func (p *polled) take(source *record.Source, result sources.Result, now time.Time) {
	source.RetryAt = result.RetryAt
	if result.Err != nil {
		p.lost = p.lost || source.Error == ""
		source.Error = result.Err.Error()
		return
	}
	source.Reading, source.ReadAt, source.Error = result.Reading, now, ""
	if result.Change != nil {
		p.changes = append(p.changes, *result.Change)
	}
}

// watchOutage tells once when a source has been unreadable for too long, and once when that ends.
func (p *polled) watchOutage(source *record.Source, now time.Time, patience time.Duration, state record.State) {
	outage := &source.Outage
	if source.Error == "" {
		if outage.Told {
			p.outages = append(p.outages, compose.SourceReadable(source.ID))
		}
		*outage = record.Outage{}
		return
	}
	if outage.Since.IsZero() || outage.Since.After(now) {
		outage.Since = now
	}
	// A site that is down or broken has been told as that.
	explained := slices.ContainsFunc(state.Incidents(), func(i record.Incident) bool { return i.VisitorsMeet() && siteSource(i.Site) == source.ID })
	if !outage.Told && !explained && now.Sub(outage.Since) >= patience {
		outage.Told = true
		p.outages = append(p.outages, compose.SourceUnreadable(*source))
	}
}

func siteSource(name string) sources.ID { return sources.ID{Kind: sources.KindSite, Name: name} }
