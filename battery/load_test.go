package battery

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/txtar"

	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/yamlfile"
)

// badFile is an entry of testdata/malformed.txtar or testdata/unsound.txtar.
type badFile struct{ title, name, text, message string }

func badFiles(t *testing.T, archive string) (all []badFile) {
	t.Helper()
	parsed, err := txtar.ParseFile(filepath.Join("testdata", archive))
	if err != nil || len(parsed.Files) == 0 {
		t.Fatalf("%s has no entries: %v", archive, err)
	}
	for _, entry := range parsed.Files {
		name, _, _ := strings.Cut(entry.Name, " ")
		text, message, _ := strings.Cut(string(entry.Data), "=> ")
		all = append(all, badFile{entry.Name, name, text, strings.TrimSpace(message)})
	}
	return all
}

func TestABadFileGetsItsLineAndCause(t *testing.T) {
	s := copyOf(t, format1Fixture)
	for _, bad := range append(badFiles(t, "malformed.txtar"), badFiles(t, "unsound.txtar")...) {
		good := s.read(bad.name)
		s.write(bad.name, bad.text)
		// The seal is broken too, but a mistake in a file comes first.
		_, err := Load(s.dir)
		if _, ok := errors.AsType[*yamlfile.Error](err); !ok || s.message(err) != bad.message {
			t.Errorf("%s:\nwant %s\n got %s", bad.title, bad.message, s.message(err))
		}
		s.write(bad.name, good)
	}
}

func TestABadFolder(t *testing.T) {
	for _, c := range []struct {
		change func(scratch)
		want   string
	}{
		{func(s scratch) { s.write("cases.yml", "") }, "cases.yml: would not be read, since this battery's file is cases.yaml: rename it or move it away"},
		{func(s scratch) { s.write("Driver.yaml.txt", "") }, "Driver.yaml.txt: would not be read, since this battery's file is driver.yaml: rename it or move it away"},
		{func(s scratch) { s.write(kitCasesFile, "") }, "casos.json: would not be read, since this battery's file is cases.yaml: rename it or move it away"},
		{func(s scratch) { s.remove(contractFile) }, "contract.json: " + noContract},
		{func(s scratch) { s.write(contractFile, "") }, "contract.json: is empty"},
		{func(s scratch) { s.write(casesFile, strings.Repeat("#", yamlfile.MaxSize+1)) }, "cases.yaml: is larger than the limit of 2 MiB"},
		{func(s scratch) { s.write(casesFile, "- id: c1\n  tool: caf\xe9\n") }, "cases.yaml:2: is not UTF-8 text: save the file as UTF-8"},
		{
			func(s scratch) { s.replace(driverFile, `  confirm: [{click: "#yes"}]`+"\n", "") },
			"cases.yaml:19: [2].person: driver.yaml does not say how a person does that on the page: give it steps under person.confirm",
		},
		{
			func(s scratch) { s.replace(driverFile, "    mcp: {tool", "    # mcp: {tool") },
			"cases.yaml:20: [2].expect.bookings: driver.yaml has no way to observe this on mcp: add one, or narrow the case's surfaces",
		},
	} {
		s := copyOf(t, format1Fixture)
		c.change(s)
		_, err := Load(s.dir)
		equal(t, c.want, s.message(err))
	}
	if _, err := Load(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing folder gives %v", err)
	}
}

// A change that fails this test breaks the batteries that people have committed.
func TestFormat1StillOpens(t *testing.T) {
	s := copyOf(t, format1Fixture)
	b := s.load()
	equal(t, LogEntry{
		Date: time.Date(2026, 12, 25, 13, 15, 0, 0, time.UTC), Reason: "Paying takes a click first",
		Seal:    "8d0d35bd01a4c2a1208c8f83aebcceebb26496d7125f5056c442f5bec96a94e1",
		Changes: []string{"case cancelled changed", "cases.yaml changed"},
	}, b.LastFreeze)
	equal(t, b.LastFreeze.Seal, b.Seal)
	equal(t, []string{"errors", "fallback"}, b.Checks(None))
	equal(t, []string{"contract", "find", "refused", "booked", "cancelled", "errors", "lifecycle", "teardown"}, b.Checks(Native))
	equal(t, []string{"contract", "find", "refused", "booked"}, b.Checks(MCP))
	equal(t, []string{"book", "pay", "search"}, b.Contract.ToolNames(PageSurface, "cart"))
	equal(t, 3*time.Second, b.Driver.ToolsWithin)
	equal(t, []Step{
		{Fill: &Fill{Selector: "#name", Text: "Rita"}},
		{Select: &Select{Selector: "#day", Option: "Friday"}},
		{Check: &Check{Selector: "#terms", Checked: true}},
		{Check: &Check{Selector: "#news"}},
		{Press: &Press{Selector: "#name", Key: "Enter"}},
		{Gone: "#spinner"},
		{See: &See{Selector: "#bookings", Text: "w-301"}},
	}, b.Driver.Fallback)
	equal(t, Case{
		ID: "cancelled", Tool: "pay", Input: map[string]any{}, Cancel: true, Surfaces: []Surface{PageSurface},
		Before: []Step{{Goto: "/cart"}}, PersonSteps: []Step{{Click: "#pay"}, {Dialog: AcceptDialog}},
		Expect: Expect{Tools: []string{"book", "pay", "search"}, Observed: []ExpectObserved{{"orders", 0.0}}},
	}, b.Cases[3])

	equal(t, true, s.freeze(FreezeOptions{}).Unchanged)
	// The log's digests must still mean the same, or all would be reported as changed.
	s.replace(casesFile, "w-999", "w-998")
	equal(t, []string{"case refused changed", "cases.yaml changed"}, s.freeze(FreezeOptions{}).Changes)
}

func meaning(b *Battery) string {
	return match.JSON([]any{b.Contract, b.Cases, b.Driver, b.Known})
}

func TestFilesAsWindowsSavesThemAreTheSameBattery(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, save := range map[string]func(string) string{
		"BOM":          func(text string) string { return "\ufeff" + text },
		"CRLF":         crlf,
		"BOM and CRLF": func(text string) string { return "\ufeff" + crlf(text) },
		"UTF-16": func(text string) string {
			var saved []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + crlf(text))) {
				saved = append(saved, byte(unit), byte(unit>>8))
			}
			return string(saved)
		},
	} {
		for _, fixture := range []string{format1Fixture, kitFixture} {
			t.Run(name+" "+filepath.Base(fixture), func(t *testing.T) {
				s := copyOf(t, fixture)
				want := s.load()
				for name, text := range s.files() {
					s.write(name, save(text))
				}
				got := s.load()
				equal(t, meaning(want), meaning(got))
				equal(t, want.Seal, got.Seal)
				equal(t, want.LastFreeze, got.LastFreeze)
			})
		}
	}
}

func TestWordsMayHaveAnyLetterCase(t *testing.T) {
	s := copyOf(t, format1Fixture)
	want := meaning(s.load())
	s.replace(casesFile, "person: confirm", "person: Confirm")
	s.replace(casesFile, "[webmcp]", "[WebMCP]")
	s.replace(casesFile, "dialog: accept", "dialog: ACCEPT")
	s.replace(casesFile, "safe: true", "safe: True")
	s.replace(driverFile, "press: Enter", "press: ENTER")
	s.replace(contractFile, `"polyfill"`, `"Polyfill"`)
	s.replace(knownFile, "mode: native", "mode: Nativo")
	equal(t, want, meaning(s.freeze(FreezeOptions{}).Battery))
}

func TestAContractAloneIsABattery(t *testing.T) {
	s := withContract(t, `{"mcp": {"search": {}}}`)
	s.freeze(FreezeOptions{})
	b := s.load()
	equal(t, []Mode{MCP}, b.Modes())
	equal(t, []string{"contract"}, b.Checks(MCP))
	equal(t, nil, b.Checks(Native))
	equal(t, []string{"search"}, b.Uncovered())
}

func TestLinkedFilesAreRead(t *testing.T) {
	s := copyOf(t, format1Fixture)
	moved := filepath.Join(t.TempDir(), "data")
	if err := errors.Join(os.Rename(filepath.Join(s.dir, casesFile), moved), os.Symlink(moved, filepath.Join(s.dir, casesFile))); err != nil {
		t.Fatal(err)
	}
	equal(t, 4, len(s.load().Cases))
}

func TestACaptureMayAddTheToolThatACaseCalls(t *testing.T) {
	s := withContract(t, `{"mcp": {"search": {}}}`)
	s.write(casesFile, "- {id: c1, tool: book, expect: {left: 1}}\n")
	s.write(driverFile, "observe: {left: {tool: book}}\n")
	if _, err := Read(s.dir); err == nil {
		t.Error("Read accepts a tool that is not in the contract")
	}
	if _, err := ReadForCapture(s.dir); err != nil {
		t.Error(err)
	}
	s.freeze(FreezeOptions{Captured: &Offer{Server: []Tool{{Name: "search"}, {Name: "book"}}}})
	equal(t, []string{"contract", "c1"}, s.load().Checks(MCP))
}
