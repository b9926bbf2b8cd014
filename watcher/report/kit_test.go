package report

import (
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/watcher/record"
)

func TestKitBlamesTheFileThatBrokeTheSeal(t *testing.T) {
	const kitsLine = "casos.json ou contrato.json mudou depois de congelado.\n"
	for refusal, want := range map[battery.SealError]string{
		{Dir: "bateria", File: "casos.json", Problem: battery.FileChanged}:  kitsLine,
		{Dir: ".", File: "contrato.json", Problem: battery.FileChanged}:     kitsLine,
		{Dir: "bateria", File: "driver.yaml", Problem: battery.FileChanged}: "bateria/driver.yaml was changed",
		{Dir: "bateria", File: "known.yaml", Problem: battery.FileAdded}:    "bateria/known.yaml was added",
		{Dir: "bateria", File: "CONGELADA", Problem: battery.SealMissing}:   "bateria/CONGELADA is missing",
		{Dir: "battery", File: "cases.yaml", Problem: battery.FileRemoved}:  "battery/cases.yaml was removed",
	} {
		var out strings.Builder
		must(t, Kit(&out, []Run{{Refusal: &record.Refusal{Text: refusal.Error()}}}))
		if !strings.HasPrefix(out.String(), "BATERIA RECUSADA: "+want) {
			t.Errorf("%s: want %q, got %q", refusal.File, want, out.String())
		}
	}
}
