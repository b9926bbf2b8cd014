package battery

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestTheKitsFolderHas24Checks(t *testing.T) {
	b := copyOf(t, kitFixture).load()
	counts := map[Mode]int{}
	for _, mode := range b.Modes() {
		counts[mode] = len(b.Checks(mode))
	}
	equal(t, map[Mode]int{None: 2, Polyfill: 8, Native: 8, MCP: 6}, counts)
	equal(t, true, b.Kit)
	equal(t, "2026-07-28", b.Contract.MCPProtocol)
	equal(t, Decline, b.Cases[2].Person)
	equal(t, Case{
		ID: "c5", Tool: "book_seat", Input: map[string]any{"workshop": "w-201", "name": "Rita"}, Person: Confirm,
		Surfaces: []Surface{PageSurface, ServerSurface},
		Expect:   Expect{Error: &ExpectError{Occurs: true}, Observed: []ExpectObserved{{"reservas", 1.0}}},
	}, b.Cases[4])
}

func TestMistakesInTheKitsFiles(t *testing.T) {
	for _, c := range []struct{ file, old, with, want string }{
		{kitCasesFile, `"erro"`, `"error"`, `casos.json:5: [1].espera.error: is neither built in nor under observe in driver.yaml; did you mean "erro"?`},
		{kitCasesFile, `"espera"`, `"esperar"`, `casos.json:3: [0]: unknown key "esperar"; did you mean "espera"?`},
		{kitCasesFile, `["webmcp"]`, `["web"]`, `casos.json:13: [5].superficies[0]: unknown surface "web"; the choices are webmcp and mcp`},
		{kitCasesFile, `"recusa"`, `"recusar"`, `casos.json:6: [2].pessoa: unknown answer "recusar"; did you mean "recusa"?`},
		{kitCasesFile, `"c2"`, `"c1"`, `casos.json:4: [1].id: duplicate id "c1"`},
		{kitCasesFile, `"read_comments"`, `"read_coments"`, `casos.json:12: [5].ferramenta: unknown tool "read_coments"; did you mean "read_comments"?`},
		{kitContractFile, `"consequentialHint"`, `"consequential"`, `contrato.json:8: webmcp.book_seat[0]: unknown hint "consequential"; the choices are readOnlyHint, untrustedContentHint, consequentialHint, destructiveHint, idempotentHint and openWorldHint`},
		{kitContractFile, `"2026-07-28"`, `"28/07/2026"`, `contrato.json:3: protocolo_mcp: want an MCP version, such as 2026-07-28`},
	} {
		s := copyOf(t, kitFixture)
		s.replace(c.file, c.old, c.with)
		_, err := Load(s.dir)
		equal(t, c.want, s.message(err))
	}
	s := copyOf(t, kitFixture)
	s.write(kitCasesFile, "[]")
	_, err := Load(s.dir)
	equal(t, "casos.json:1: has no cases", s.message(err))
}

func TestCongeladaSealsUntilTheFirstFreeze(t *testing.T) {
	s := copyOf(t, kitFixture)
	before := s.load().Seal
	s.replace(driverFile, "Rita", "Ana")
	if s.load().Seal == before {
		t.Error("a new driver leaves the digest as it was, so no run would be owed")
	}
	s.write(knownFile, "- {check: c1, detail: tool missing, reason: none}\n")
	s.wantRefusal(knownFile, FileAdded)
	s.replace(kitCasesFile, `"reservas": 0`, `"reservas": 1`)
	s.wantRefusal(kitCasesFile, FileChanged)
	s.remove(kitSealFile)
	s.wantRefusal(kitSealFile, SealMissing)
}

func TestAFreezeSealsTheDriverAndKeepsCongeladaValid(t *testing.T) {
	s := copyOf(t, kitFixture)
	// The kit hashes the bytes on disk, line ends and all.
	s.write(kitCasesFile, strings.ReplaceAll(s.read(kitCasesFile), "\n", "\r\n"))
	s.freeze(FreezeOptions{})
	equal(t, sha256sum(t, filepath.Dir(s.dir), "bateria/casos.json", "bateria/contrato.json"), s.read(kitSealFile))

	s.write(kitCasesFile, strings.ReplaceAll(s.read(kitCasesFile), "\r\n", "\n"))
	s.load()
	equal(t, false, s.freeze(FreezeOptions{}).Unchanged)
	equal(t, copyOf(t, kitFixture).read(kitSealFile), s.read(kitSealFile))

	s.replace(driverFile, "Rita", "Ana")
	s.wantRefusal(driverFile, FileChanged)
	s.remove(sealFile)
	s.wantRefusal(sealFile, SealMissing)
}

func TestTheKitComparesAndCapturesThreeHints(t *testing.T) {
	s := copyOf(t, kitFixture)
	offer := Offer{Protocol: "2026-07-28", Server: []Tool{
		{Name: "search_workshops", Description: "Lists.", Annotations: map[string]any{"readOnlyHint": true}},
		{Name: "book_seat", Annotations: map[string]any{"destructiveHint": true, "idempotentHint": true}},
	}}
	written := s.read(kitContractFile)
	equal(t, nil, s.freeze(FreezeOptions{Captured: &offer}).Differences)
	equal(t, written, s.read(kitContractFile))

	offer.Server[1].Annotations["consequentialHint"] = true
	equal(t, []string{"compatible: book_seat: consequentialHint is now true (mcp)"}, sentences(s.freeze(FreezeOptions{Captured: &offer}).Differences))
	want := fromJSON[kitContract](t, written)
	want.Server["book_seat"] = []string{"consequentialHint"}
	equal(t, want, fromJSON[kitContract](t, s.read(kitContractFile)))
	sha256sum(t, filepath.Dir(s.dir), "-c", "bateria/CONGELADA")
}
