package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/runner"
)

// expectEffects returns what to expect of observations. It takes every number that moved, since a page may
// show a count that its data has left behind.
func (w *caseWriter) expectEffects() ([]field, error) {
	if w.saysNo() || w.ExpectError {
		return w.expectNoEffect()
	}
	moved := slices.DeleteFunc(slices.Clone(w.called.Readings), func(r runner.Reading) bool { return r.Change() == 0 || w.repeatsObservation(r) })
	switch {
	case len(moved) == 0:
		w.noteUnseenEffect()
		return nil, nil
	case w.Request.Safe:
		return nil, &UnfitError{"--safe says that the call changes nothing, but " + changeOf(moved[0])}
	}
	var expect, drafted []field
	var names []string
	for _, r := range moved {
		if !r.InDriver {
			r.Name = w.observationName(r.Name, names)
			drafted = append(drafted, field{r.Name, probeValue(r)})
		}
		names, expect = append(names, r.Name), append(expect, field{r.Name, map[string]any{"$delta": deltaOf(r)}})
	}
	if w.Request.Person != "" && !slices.ContainsFunc(moved, func(r runner.Reading) bool { return r.JS == "" }) {
		w.notes = append(w.notes, "only the page is read for "+strings.Join(names, ", ")+", so a decline that changes data elsewhere and does not show it would pass. "+
			"If a server holds the data, make an observation in driver.yaml ask it")
	}
	if err := w.files.addToDriver("observe", drafted...); err != nil {
		return nil, err
	}
	return expect, w.observeRefusals(names)
}

// repeatsObservation reports a reading that was found on the site, and that the driver already takes in the same way.
func (w *caseWriter) repeatsObservation(r runner.Reading) bool {
	return slices.ContainsFunc(w.called.Readings, func(own runner.Reading) bool {
		if !own.InDriver {
			return false
		}
		switch probe := w.battery.Driver.Observe[own.Name].For(w.surface); {
		case probe == nil:
			return false
		case probe.JQ == nil:
			return r.JS != "" && probe.JS == r.JS
		default:
			return match.JSON([]any{probe.Tool, probe.Input, probe.JQ.String()}) == match.JSON([]any{r.Tool, r.Input, r.JQ})
		}
	})
}

func (w *caseWriter) noteUnseenEffect() {
	if w.called.Harmless {
		return
	}
	w.notes = append(w.notes, "no count was seen to change, in a read-only tool's result, on the page or in its storage, so only the answer is checked; "+
		"to check the effect, add an observation to driver.yaml")
	// The mark is not carried over: a tool may be harmless for one input only, as in a dry run.
	if i := slices.IndexFunc(w.battery.Cases, func(c battery.Case) bool { return c.Safe && c.Tool == w.Request.Tool }); i >= 0 {
		w.notes = append(w.notes, "the case "+w.battery.Cases[i].ID+" is marked safe, but only for its own input. If this call changes nothing either, "+
			"remove the new case and save it with --safe: it then expects more values, and runs without effects too")
	}
}

// deltaOf keeps the amount of a count. A sum of money or the like may depend on what was there, so it keeps its direction.
func deltaOf(r runner.Reading) any {
	switch change := r.Change(); {
	case change == 1 || change == -1 || r.Counts && change > 0:
		return change
	case change > 0:
		return map[string]any{"$gt": 0}
	}
	return map[string]any{"$lt": 0}
}

func changeOf(r runner.Reading) string {
	return fmt.Sprintf("%s went from %v to %v", match.Show(strings.Trim(r.Name, " :(")), r.Before, r.After)
}

var noChange = map[string]any{"$delta": 0}

// expectNoEffect holds still each observation that the tool's other cases use.
func (w *caseWriter) expectNoEffect() ([]field, error) {
	watched := slices.DeleteFunc(slices.Clone(w.called.Readings), func(r runner.Reading) bool {
		return !r.InDriver || !slices.ContainsFunc(w.battery.Cases, func(c battery.Case) bool {
			return c.Tool == w.Request.Tool && observes(c, r.Name)
		})
	})
	var expect []field
	for _, r := range watched {
		if r.Change() != 0 {
			return nil, &UnfitError{"the call should have had no effect, but " + changeOf(r) +
				"\nTry: if that number may change all the same, take it out of this tool's cases"}
		}
		expect = append(expect, field{r.Name, noChange})
	}
	if len(expect) == 0 && w.saysNo() {
		w.notes = append(w.notes, "nothing shows yet that the call had no effect: save it with --person confirm too, and this case gets the same observations")
		if i := slices.IndexFunc(w.called.Readings, func(r runner.Reading) bool { return r.Change() != 0 }); i >= 0 {
			w.notes = append(w.notes, "it may have had one: "+changeOf(w.called.Readings[i]))
		}
	}
	return expect, nil
}

// observeRefusals has the tool's earlier declines hold these observations still.
func (w *caseWriter) observeRefusals(names []string) error {
	for i, c := range w.battery.Cases {
		if c.Tool != w.Request.Tool || !leavesNoEffect(c) || !slices.Equal(c.Surfaces, []battery.Surface{w.surface}) {
			continue
		}
		var lacking []field
		for _, name := range names {
			if !observes(c, name) {
				lacking = append(lacking, field{name, noChange})
			}
		}
		if err := w.files.addUnder(w.files.cases, casesName+", in the case "+c.ID, []string{strconv.Itoa(i)}, "expect", lacking...); err != nil {
			return err
		}
	}
	return nil
}

func observes(c battery.Case, name string) bool {
	return slices.ContainsFunc(c.Expect.Observed, func(o battery.ExpectObserved) bool { return o.Name == name })
}

// observationName makes a name of the site's word for something, which neither the driver nor the case has yet.
func (w *caseWriter) observationName(word string, inCase []string) string {
	base := cmp.Or(strings.Trim(notInID.ReplaceAllString(strings.ToLower(strings.ReplaceAll(word, ".", " ")), "_"), "_-"), "count")
	taken := slices.Concat(sortedKeys(w.battery.Driver.Observe), inCase, []string{"result", "error", "tools", "content"})
	name := base
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	return name
}

func probeValue(r runner.Reading) []field {
	switch {
	case r.JS != "":
		return []field{{"js", r.JS}}
	case len(r.Input) > 0:
		return []field{{"tool", r.Tool}, {"input", r.Input}, {"jq", r.JQ}}
	}
	return []field{{"tool", r.Tool}, {"jq", r.JQ}}
}
