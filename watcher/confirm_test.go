package watcher_test

import (
	"testing"

	"webmcp-watcher/battery"
)

func TestARaceThatStrikesAnotherCaseEachTimeIsNoFlake(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.spoil(wrongEffect(battery.Native, "c1"), inRun(1))
		w.lab.spoil(wrongEffect(battery.Native, "c2"), inRun(2))
		w.deploy.patch("d2")
		w.cycle().is(battery.Failed).says("unconfirmed, since the repeat failed in c2", "Fails c1")
	})
}

func TestAnOldFailureDoesNotConfirmANewOne(t *testing.T) {
	inWorld(t, func(w *world) {
		w.lab.spoil(missingTool("c1"), inRun(3))
		w.lab.spoil(wrongEffect(battery.Native, "c1"), nil)
		w.start()
		w.deploy.patch("d2")
		w.cycle().ran("installed", "installed/confirm").flipped().silent().is(battery.Failed)
	})
}
