package browser

import (
	"github.com/go-rod/rod/lib/proto"

	"webmcp-watcher/battery"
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
	// questions counts the dialogs that asked something.
	questions int
}

func (t *Tab) planDialogs(steps []battery.Step, plan dialogState) {
	for _, step := range steps {
		if step.Dialog != "" {
			plan.planned = append(plan.planned, step.Dialog)
		}
	}
	t.locked(func() { t.dialogs = plan })
}

func (t *Tab) onDialog(e *proto.PageJavascriptDialogOpening) {
	d := &t.dialogs
	accept := true
	switch {
	case e.Type == proto.PageDialogTypeBeforeunload, e.Type == proto.PageDialogTypeAlert && d.asking && d.used == 0:
	case d.used < len(d.planned):
		accept = d.planned[d.used] == battery.AcceptDialog
		d.used++
	case e.Type != proto.PageDialogTypeAlert:
		accept = !d.refuse
	}
	if e.Type == proto.PageDialogTypeConfirm || e.Type == proto.PageDialogTypePrompt {
		d.questions++
	}
	t.log.print(t.clip(string(e.Type) + " dialog: " + e.Message))
	go func() {
		// It fails only if the dialog has gone with its page.
		_ = proto.PageHandleJavaScriptDialog{Accept: accept, PromptText: e.DefaultPrompt}.Call(t.page)
	}()
}
