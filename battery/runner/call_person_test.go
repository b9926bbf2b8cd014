package runner

import (
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
)

func TestAButtonIsChosenOnlyWhereItsNameTells(t *testing.T) {
	for _, c := range []struct{ tool, buttons, confirm, decline string }{
		{"book", "Close|Yes|No", "Yes", "No"},
		{"book", "Não|✓ Confirmar", "✓ Confirmar", "Não"},
		{"erase", "Cancel|Delete for good", "Delete for good", "Cancel"},
		{"checkout", "Place order|Cancel order", "Place order", "Cancel order"},
		{"cancel_booking", "Cancel booking|Keep booking", "Cancel booking", "Keep booking"},
		{"cancel_booking", "Yes, cancel it|Cancel", "Yes, cancel it", "Cancel"},
		{"remove_booking", "Cancel booking|Keep booking", "", ""},
		{"cancel_booking", "Cancel booking|Close", "", ""},
		{"pay", "Pay now|Pay later", "", ""},
		{"pay", "Pay|Notify me", "Pay", ""},
	} {
		var q browser.Question
		for name := range strings.SplitSeq(c.buttons, "|") {
			q.Controls = append(q.Controls, browser.Control{Role: "button", Name: name, Selector: name})
		}
		for answer, want := range map[battery.Answer]string{battery.Confirm: c.confirm, battery.Decline: c.decline} {
			var got string
			for _, step := range stepsToAnswer(answer, q, c.tool) {
				got += step.Click
			}
			if got != want {
				t.Errorf("%s among %s: want %q, got %q", answer, c.buttons, want, got)
			}
		}
	}
}
