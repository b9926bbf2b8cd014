package report

import (
	"fmt"
	"io"
	"regexp"
	"slices"

	"webmcp-watcher/battery"
)

// Kit writes the lines that scripts around the Node kit look for. The kit has no word for a check
// that could not run, so that is a FALHA too; PULADO and CONHECIDA are ours.
func Kit(w io.Writer, runs []Run) error {
	t := NewText(w, false)
	for _, run := range runs {
		if len(runs) > 1 {
			t.Printf("== %s", run.Site)
		}
		switch {
		case run.Refusal != nil && run.Refusal.Invalid:
			t.Printf("BATERIA INVÁLIDA: %s", run.Refusal.Text)
		case run.Refusal != nil && aboutKitFile.MatchString(run.Refusal.Text):
			t.Printf("BATERIA RECUSADA: casos.json ou contrato.json mudou depois de congelado.")
		case run.Refusal != nil:
			t.Printf("BATERIA RECUSADA: %s", run.Refusal.Text)
		}
		for _, v := range run.Verdicts {
			t.Printf("%s [%s] %s", kitStatuses[v.Status], kitWord(kitModes, string(v.Mode)), joined(kitCheck(run.Battery, v)))
		}
		for _, gap := range run.Gaps {
			t.Printf("AVISO: %s", gap)
		}
	}
	// Beside a refusal, a full score would be read as a pass.
	if s := Summarize(runs); len(s.Refused) == 0 {
		t.Printf("BATERIA: %d/%d ok", s.Passed, s.Total)
	}
	return t.Err()
}

// aboutKitFile matches the text of a battery.SealError over one of the two files that the kit seals.
var aboutKitFile = regexp.MustCompile(`(^|/)(casos|contrato)\.json was `)

var (
	kitStatuses = map[battery.Status]string{
		battery.Pass: "ok", battery.Fail: "FALHA", battery.Error: "FALHA", battery.Skip: "PULADO", battery.Known: "CONHECIDA",
	}
	kitModes  = map[string]string{string(battery.None): "sem", string(battery.Native): "nativo"}
	kitChecks = map[string]string{battery.CheckErrors: "sem erros de JavaScript", battery.CheckFallback: "o formulário funciona sem a API"}
)

func kitWord(words map[string]string, ours string) string {
	if theirs, ok := words[ours]; ok {
		return theirs
	}
	return ours
}

func kitCheck(b *battery.Battery, v battery.Verdict) (name, detail string) {
	name, detail = kitWord(kitChecks, v.ID)+prefixed(" ", v.Tool), v.Detail
	if v.ID == battery.CheckContract {
		frozen := len(b.Contract.Tools(v.Mode.Surface(), ""))
		name = fmt.Sprintf("contrato: %d ferramentas com as anotações congeladas", frozen)
		if v.Status == battery.Pass || v.Status == battery.Fail && onlyMissing(v.Differences) && len(b.Contract.Routes) == 0 {
			detail = fmt.Sprintf("%d registradas", frozen-len(v.Differences))
		}
	}
	switch {
	case v.Status == battery.Error:
		detail = "não testado: " + v.Detail
	case v.Tool != "" && v.Fault == battery.FaultMissingTool:
		detail = "ferramenta ausente"
	}
	return name, detail
}

func onlyMissing(differences []battery.Difference) bool {
	return len(differences) > 0 && !slices.ContainsFunc(differences, func(d battery.Difference) bool { return d.Fault != battery.FaultMissingTool })
}
