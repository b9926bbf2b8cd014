package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

const (
	// maxOpenSites is how many sites start unfolded. Those that pass do so only if nothing is wrong, and that is all of them.
	maxOpenSites     = 3
	maxShownWaiting  = 10
	maxShownTroubles = 3
)

// overview is all that is known now. Its mark is green only if nothing at all is in doubt.
type overview struct {
	trouble
	clock
	CycledAt time.Time
	// Others are the troubles after the headline's, and Folded those beyond the first few.
	Others, Folded []trouble
	Sites          []siteView
	Own            []ownTrouble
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

// ownTrouble is something wrong with the watcher itself.
type ownTrouble struct{ Text, Error string }

type sourceView struct {
	record.Source
	State mark
	// partOfOutage says that its site's own trouble accounts for it.
	partOfOutage bool
}

func newOverview(state record.State, waiting []store.Outgoing, own []ownTrouble, now clock) overview {
	o := overview{clock: now, CycledAt: state.CycledAt, Own: own}
	o.Waiting, o.MoreWaiting = firstOf(waiting, maxShownWaiting)
	for _, source := range state.Sources {
		o.Sources = append(o.Sources, sourceView{source, sourceMark(source, now), partOfOutage(source.ID, state.Sites)})
	}
	slices.SortStableFunc(o.Sources, func(a, b sourceView) int { return byUrgency(a.State.Tone, b.State.Tone) })
	for _, site := range state.Sites {
		o.Sites = append(o.Sites, newSiteView(site, now))
	}
	slices.SortStableFunc(o.Sites, bySiteUrgency)

	troubles := o.troubles(len(waiting))
	for i := range min(len(o.Sites), maxOpenSites) {
		o.Sites[i].Open = o.Sites[i].Tone.Trouble() || len(troubles) == 0 && len(o.Sites) <= maxOpenSites
	}
	switch {
	case len(troubles) > 0:
		folded := 1 + maxShownTroubles
		// A fold takes as much room as one trouble.
		if len(troubles) <= folded+1 {
			folded = len(troubles)
		}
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

func sourceMark(source record.Source, now clock) mark {
	switch {
	case source.Error != "":
		return mark{toneUnknown, "unreadable"}
	case now.stale(source.ReadAt):
		return mark{toneStale, "out of date"}
	}
	return mark{toneNeutral, "read"}
}

// partOfOutage reports whether a source is the deploys of a site that its battery cannot reach either.
func partOfOutage(id sources.ID, sites []record.Site) bool {
	site, found := lists.Find(sites, func(s record.Site) bool { return id == sources.ID{Kind: sources.KindSite, Name: s.Name} })
	return found && site.Unreachable > 0 && site.Standing(false).Outcome != battery.Passed
}

// troubles lists those of the sites and of the watcher itself, the most urgent first.
func (o overview) troubles(waiting int) []trouble {
	var all []trouble
	add := func(t tone, text, link string) { all = append(all, trouble{mark{t, text}, link}) }
	for _, site := range o.Sites {
		if site.Tone.Trouble() {
			add(site.Tone, site.Name+" "+site.Text, "#"+anchor("site", site.Name))
		}
	}
	for _, own := range o.Own {
		add(toneUnknown, own.Text, "#watcher")
	}
	if o.cyclesStopped {
		add(toneStale, "No cycle has run since "+instant(o.CycledAt), "timeline?all")
	}
	for _, source := range o.Sources {
		if source.Error != "" && !source.partOfOutage {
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
		return "The deploys of " + id.Name
	}
	t := sourceTitle(id.Kind, id.Name)
	return strings.TrimSpace(t.Kind + " " + t.Name)
}

// firstOf returns at most limit items, and the number left out.
func firstOf[T any](items []T, limit int) (shown []T, more int) {
	n := min(len(items), limit)
	return items[:n], len(items) - n
}
