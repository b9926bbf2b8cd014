package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/internal/words"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

const (
	// maxOpenSites is how many sites start unfolded. Those that pass do so only if that is all of them.
	maxOpenSites     = 3
	maxShownWaiting  = 10
	maxShownTroubles = 5
)

// overview is all that is known now. Its mark is green only if nothing at all is in doubt.
type overview struct {
	trouble
	clock
	CycledAt time.Time
	// Others are the troubles after the headline's, and Folded those beyond the first few.
	Others, Folded []trouble
	Sites          []siteView
	Sources        []sourceView
	// Waiting holds the oldest of the outbox's messages, and MoreWaiting counts the rest.
	Waiting     []store.Outgoing
	MoreWaiting int
	Recent      []dayView
}

// trouble is one thing that is wrong, and where on the page it is told in full.
type trouble struct {
	mark
	Link string
}

type sourceView struct {
	record.Source
	State mark
}

func newOverview(state record.State, waiting []store.Outgoing, own []string, now clock) overview {
	o := overview{clock: now, CycledAt: state.CycledAt}
	o.Waiting, o.MoreWaiting = firstOf(waiting, maxShownWaiting)
	for _, source := range state.Sources {
		o.Sources = append(o.Sources, newSourceView(source, now))
	}
	slices.SortStableFunc(o.Sources, func(a, b sourceView) int { return byUrgency(a.State.Tone, b.State.Tone) })
	for _, site := range state.Sites {
		o.Sites = append(o.Sites, newSiteView(site, now))
	}
	slices.SortStableFunc(o.Sites, func(a, b siteView) int { return byUrgency(a.Tone, b.Tone) })
	for i := range min(len(o.Sites), maxOpenSites) {
		o.Sites[i].Open = o.Sites[i].Tone.Trouble() || len(o.Sites) <= maxOpenSites
	}

	troubles := o.troubles(own, len(waiting))
	switch {
	case len(troubles) > 0:
		folded := min(len(troubles), 1+maxShownTroubles)
		o.trouble, o.Others, o.Folded = troubles[0], troubles[1:folded], troubles[folded:]
	case len(o.Sites) == 0:
		o.mark = mark{toneNeutral, "Nothing has been tested yet"}
	case len(o.Sites) == 1:
		o.mark = mark{tonePass, o.Sites[0].Name + " passes"}
	default:
		o.mark = mark{tonePass, fmt.Sprintf("All %d sites pass", len(o.Sites))}
	}
	return o
}

// OtherCount counts the troubles that the headline does not name.
func (o overview) OtherCount() int { return len(o.Others) + len(o.Folded) }

func newSourceView(source record.Source, now clock) sourceView {
	switch {
	case source.Error != "":
		return sourceView{source, mark{toneUnknown, "unreadable"}}
	case now.stale(source.ReadAt):
		return sourceView{source, mark{toneStale, "out of date"}}
	}
	return sourceView{source, mark{toneNeutral, "read"}}
}

// troubles lists those of the sites and of the watcher itself, the most urgent first.
func (o overview) troubles(own []string, waiting int) []trouble {
	var all []trouble
	add := func(t tone, text, link string) { all = append(all, trouble{mark{t, text}, link}) }
	for _, site := range o.Sites {
		if site.Tone.Trouble() {
			add(site.Tone, site.Name+" "+site.Text, "#"+anchor("site", site.Name))
		}
	}
	for _, text := range own {
		add(toneUnknown, text, "")
	}
	if o.cyclesStopped {
		add(toneStale, "No cycle has run since "+instant(o.CycledAt), "timeline?all")
	}
	for _, source := range o.Sources {
		if source.Error != "" {
			add(toneUnknown, sourceName(source.ID)+" cannot be read", "#sources")
		}
	}
	if waiting > 0 {
		add(toneUnknown, words.Count(waiting, "message")+" waiting to be delivered", "#waiting")
	}
	slices.SortStableFunc(all, func(a, b trouble) int { return byUrgency(a.Tone, b.Tone) })
	return all
}

func sourceName(id sources.ID) string {
	if id.Kind == sources.KindSite {
		return id.Name
	}
	t := sourceTitle(id.Kind, id.Name)
	return strings.TrimSpace(t.Kind + " " + t.Name)
}

// firstOf returns at most limit items, and the number left out.
func firstOf[T any](items []T, limit int) (shown []T, more int) {
	n := min(len(items), limit)
	return items[:n], len(items) - n
}
