package browser

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/connection"
)

// deadEnds are the statuses of a page that is missing or broken. The others may be how a site turns an input down.
var deadEnds = []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone, http.StatusInternalServerError}

// loopLoads is how often a page must come back by itself to be in a loop. A sign-in or an update brings it back once or twice.
const loopLoads = 4

// ownNavigation follows the loads that a page begins. Those that the runner begins are judged by whoever asked for them.
type ownNavigation struct {
	underWay bool
	// ordered says that the runner has told the page to reload.
	ordered bool
	// chain holds the addresses that followed each other closely with no step or call between, the last of them at lastLoad.
	chain    []string
	lastLoad time.Time
}

// followOwnNavigation makes a Problem of a page that leads its visitor to an error page, or in a circle.
func (t *Tab) followOwnNavigation(event connection.Event) {
	n := &t.navigation
	switch e := event.(type) {
	case connection.LeaveRequested:
		n.underWay = !n.ordered
	case connection.Moved:
		n.underWay = false
	case connection.Committed:
		if status := t.network.document.status; n.underWay && !e.Restored && slices.Contains(deadEnds, status) {
			t.wentAstray(e.URL, fmt.Sprintf("the page led to %s, which answered HTTP %d", t.requestName(e.URL), status))
		}
		if !n.underWay || t.lastAction.After(n.lastLoad) || time.Since(n.lastLoad) > t.lingerLimit() {
			n.chain = nil
		}
		n.underWay, n.ordered, n.lastLoad = false, false, time.Now()
		n.chain = append(n.chain, e.URL)
		if occurrences(n.chain, e.URL) == loopLoads {
			t.wentAstray(e.URL, fmt.Sprintf("the page keeps loading %s again", t.requestName(e.URL)))
		}
	}
}

func occurrences(list []string, item string) (n int) {
	for _, other := range list {
		if other == item {
			n++
		}
	}
	return n
}

func (t *Tab) wentAstray(address, text string) {
	if t.own(address) {
		text = t.clip(text)
		t.log.add(Problem{Symptom: t.stamped(Symptom{Kind: battery.ClueFailedRequest, Message: text, URL: address}), Text: text})
	}
}

// MetDeadEnd reports whether a Load failed at a page that is missing or broken, or on redirects with no end.
func (t *Tab) MetDeadEnd(loadErr error) (met bool) {
	t.locked(func() { met = slices.Contains(deadEnds, t.network.document.status) })
	reason, _ := errors.AsType[connection.Unreachable](loadErr)
	return met || strings.Contains(strings.ToUpper(string(reason)), "REDIRECT")
}

// WasTurnedAway reports whether the site refused this person the page.
func (t *Tab) WasTurnedAway() (refused bool) {
	t.locked(func() {
		refused = t.network.document.status == http.StatusUnauthorized || t.network.document.status == http.StatusForbidden
	})
	return refused
}

// OutageSince is an error if a call has left a place for a page that a gateway answered in the site's stead.
func (t *Tab) OutageSince(from Place) (err error) {
	t.locked(func() {
		if status := t.network.document.status; t.loading.documents != from.Document && fromGateway(status) {
			err = fmt.Errorf("the call led to %s, which answered HTTP %d", t.requestName(t.loading.url), status)
		}
	})
	return err
}
