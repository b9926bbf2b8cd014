package browser

import (
	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/connection"
)

// dialogState says how JavaScript dialogs are answered. An open one blocks the page and the click
// that opened it, so the answers are laid out beforehand.
type dialogState struct {
	// planned are the answers of dialog steps, for the next dialogs in turn; used counts those given.
	planned []battery.DialogAnswer
	used    int
	// refuse is the answer to a question that no step foresees.
	refuse bool
	// asking says that the first planned answer is to a question, which an alert is not.
	asking bool
	// questions are the messages of the dialogs that asked something.
	questions []string
}

func (t *Tab) planDialogs(steps []battery.Step, plan dialogState) {
	for _, step := range steps {
		if step.Dialog != "" {
			plan.planned = append(plan.planned, step.Dialog)
		}
	}
	t.locked(func() { t.dialogs = plan })
}

func (t *Tab) onDialog(e connection.Dialog) {
	d := &t.dialogs
	accept := true
	switch {
	case e.Kind == connection.BeforeUnload, e.Kind == connection.Alert && d.asking && d.used == 0:
	case d.used < len(d.planned):
		accept = d.planned[d.used] == battery.AcceptDialog
		d.used++
	case e.Kind != connection.Alert:
		accept = !d.refuse
	}
	if asks := e.Kind == connection.Confirm || e.Kind == connection.Prompt; asks && len(d.questions) < maxReports {
		d.questions = append(d.questions, t.clip(e.Message))
	}
	t.log.print(t.clip(string(e.Kind) + " dialog: " + e.Message))
	go e.Answer(accept)
}
