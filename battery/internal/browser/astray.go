package browser

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/connection"
)

// deadEnds are the statuses of a page that is missing or broken. The others may be how a site turns an input down.
var deadEnds = []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone, http.StatusInternalServerError}

// ourNetworkFailed matches the browser's reasons that are about the machine it runs on.
var ourNetworkFailed = regexp.MustCompile(`PROXY|TUNNEL|INTERNET_DISCONNECTED|NETWORK_CHANGED`)

// arrival is an error page at which a call ended.
type arrival struct {
	text   string
	outage bool
}

// loopLoads is how often a page must come back by itself to be in a loop. A sign-in or an update brings it back once or twice.
const loopLoads = 4

// ownNavigation follows the loads that a page begins. Those that the runner begins are judged by whoever asked for them.
type ownNavigation struct {
	underWay bool
	// ordered says that the runner has told the page to reload.
	ordered bool
	// status is the answer to the load under way, and failure the browser's reason if it got none.
	status  int
	failure string
	// chain holds the addresses that followed each other closely with no step or call between, the last of them at lastLoad.
	chain    []string
	lastLoad time.Time
}

// followOwnNavigation makes a Problem of a page that leads its visitor to an error page, or in a circle.
func (t *Tab) followOwnNavigation(event connection.Event) {
	n := &t.navigation
	switch e := event.(type) {
	case connection.LeaveRequested:
		n.underWay, n.status, n.failure = !n.ordered, 0, ""
	case connection.Response:
		if e.Kind == connection.Document && e.ForTop {
			n.status = e.Status
		}
	case connection.RequestEnded:
		if t.network.pending[e.ID].kind == connection.Document && !e.Canceled {
			n.failure = cmp.Or(e.Error, n.failure)
		}
	case connection.Moved:
		n.underWay = false
	case connection.Committed:
		t.api.call.arrival = arrival{} // a challenge or a sign-in may have sent the visitor on
		if !e.Restored {
			t.judgeArrival(e)
		}
		n.status, n.failure = 0, ""
		if !n.underWay || t.lastAction.After(n.lastLoad) || time.Since(n.lastLoad) > t.lingerLimit() {
			n.chain = nil
		}
		n.underWay, n.ordered, n.lastLoad = false, false, time.Now()
		n.chain = append(n.chain, e.URL)
		if occurrences(n.chain, e.URL) == loopLoads && t.own(e.URL) {
			t.wentAstray(e.URL, fmt.Sprintf("the page keeps loading %s again", t.requestName(e.URL)))
		}
	}
}

// judgeArrival sorts a page that is not what was asked for. What is broken for everyone is a Problem.
// An outage or a refusal is left to the call that met it.
func (t *Tab) judgeArrival(e connection.Committed) {
	n, address := &t.navigation, cmp.Or(e.Failed, e.URL)
	var outcome string
	var broken, outage bool
	switch {
	case n.status >= http.StatusBadRequest:
		outcome = fmt.Sprintf("answered HTTP %d", n.status)
		broken, outage = t.own(address) && slices.Contains(deadEnds, n.status), fromGateway(n.status)
	case e.Failed != "":
		outcome = strings.TrimSuffix("cannot be reached: "+n.failure, ": ")
		// The site's own host has just answered, so its address is right. A proxy's failure says nothing of any address.
		outage = t.own(address) && !strings.Contains(n.failure, "REDIRECT") || ourNetworkFailed.MatchString(n.failure)
		broken = !outage
	default:
		return
	}
	where := fmt.Sprintf("led to %s, which %s", t.requestName(address), outcome)
	switch call := &t.api.call; {
	case broken && n.underWay:
		t.wentAstray(address, "the page "+where)
	case call.underWay:
		call.arrival = arrival{text: t.clip("the call " + where), outage: outage}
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
	text = t.clip(text)
	t.log.add(Problem{Symptom: t.stamped(Symptom{Kind: battery.ClueFailedRequest, Message: text, URL: address}), Text: text})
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

// CallOutage is an error if the last call led to a page that a gateway answered in the site's stead, or that got no answer.
func (t *Tab) CallOutage() (err error) {
	t.locked(func() {
		if a := t.api.call.arrival; a.outage {
			err = errors.New(a.text)
		}
	})
	return err
}

// CallRefusal says how the page to which the last call led turned it down, if it did.
func (t *Tab) CallRefusal() (text string) {
	t.locked(func() {
		if a := t.api.call.arrival; !a.outage {
			text = a.text
		}
	})
	return text
}
