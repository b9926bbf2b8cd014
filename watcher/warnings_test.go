package watcher_test

import (
	"testing"

	"webmcp-watcher/battery"
)

var locksOutOlderClients = battery.Verdict{
	Mode: battery.MCP, ID: battery.CheckContract, Status: battery.Pass,
	Warnings: []battery.Warning{{Kind: battery.WarnOlderHandshake, Text: "the server locks out older clients"}},
}

func TestANewWarningIsPostedOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.start()
		w.lab.spoil(locksOutOlderClients, nil)
		w.deploy.patch("d2")
		w.cycle().says("the server locks out older clients").flipped().is(battery.Passed)
		w.restart()
		w.deploy.patch("d3")
		w.cycle().silent()
	})
}

func TestAFirstRunHasItsWarnings(t *testing.T) {
	inWorld(t, func(w *world) {
		w.lab.spoil(locksOutOlderClients, nil)
		w.cycle().says("first run", "warning: the server locks out older clients")
	})
}
