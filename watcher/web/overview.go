package web

import (
	"fmt"
	"slices"
	"time"

	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

const (
	// maxOpenSites is how many sites start unfolded. Those that pass do so only if that is all of them.
	maxOpenSites    = 3
	maxShownWaiting = 10
)

// overview is all that is known now. Its mark is green only if nothing at all is in doubt.
type overview struct {
	mark
	clock
	CycledAt time.Time
	// Doubts are the troubles of the watcher itself.
	Doubts  []mark
	Sites   []siteView
	Sources []sourceView
	// Waiting holds the oldest of the outbox's messages, and MoreWaiting counts the rest.
	Waiting     []store.Outgoing
	MoreWaiting int
	Recent      []dayView
}

type sourceView struct {
	record.Source
	State mark
}

func newOverview(state record.State, waiting []store.Outgoing, health error, now clock) overview {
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

	o.Doubts = o.doubts(health, len(waiting))
	o.mark = o.sitesMark()
	if len(o.Doubts) > 0 && !o.Tone.Trouble() {
		o.mark, o.Doubts = o.Doubts[0], o.Doubts[1:]
	}
	return o
}

func newSourceView(source record.Source, now clock) sourceView {
	switch {
	case source.Error != "":
		return sourceView{source, mark{toneUnknown, "unreadable"}}
	case now.stale(source.ReadAt):
		return sourceView{source, mark{toneStale, "out of date"}}
	}
	return sourceView{source, mark{toneNeutral, "read"}}
}

func (o overview) doubts(health error, waiting int) []mark {
	var doubts []mark
	if health != nil {
		doubts = append(doubts, mark{toneUnknown, "The watcher is unhealthy: " + health.Error()})
	}
	if !o.CycledAt.IsZero() && o.stale(o.CycledAt) {
		doubts = append(doubts, mark{toneStale, "No cycle has run since " + date(o.CycledAt)})
	}
	unreadable := 0
	for _, source := range o.Sources {
		if source.Error != "" {
			unreadable++
		}
	}
	if unreadable > 0 {
		doubts = append(doubts, mark{toneUnknown, words.Count(unreadable, "source") + " cannot be read"})
	}
	if waiting > 0 {
		doubts = append(doubts, mark{toneUnknown, words.Count(waiting, "message") + " waiting to be delivered"})
	}
	return doubts
}

// sitesMark speaks of the sites that are worst off.
func (o overview) sitesMark() mark {
	if len(o.Sites) == 0 {
		return mark{toneNeutral, "Nothing has been tested yet"}
	}
	worst, alike := o.Sites[0], 0
	for _, site := range o.Sites {
		if site.Tone == worst.Tone {
			alike++
		}
	}
	switch {
	case alike == 1:
		return mark{worst.Tone, worst.Name + " " + worst.Text}
	case worst.Tone == tonePass:
		return mark{tonePass, fmt.Sprintf("All %d sites pass", alike)}
	}
	predicate := map[tone]string{
		toneFail:    "are failing",
		toneRefused: "have a refused battery",
		toneWarning: "have trouble ahead",
		toneUnknown: "could not be fully tested",
		toneStale:   "have out-of-date verdicts",
	}[worst.Tone]
	return mark{worst.Tone, fmt.Sprintf("%d of %d sites %s", alike, len(o.Sites), predicate)}
}

// firstOf returns at most limit items, and the number left out.
func firstOf[T any](items []T, limit int) (shown []T, more int) {
	n := min(len(items), limit)
	return items[:n], len(items) - n
}
