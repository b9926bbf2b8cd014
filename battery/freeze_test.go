package battery

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"webmcp-watcher/internal/yamlfile"
)

func TestAFreezeLogsItsReasonAndWhatChanged(t *testing.T) {
	s := copyOf(t, format1Fixture)
	s.write(casesFile, s.read(casesFile)+"- {id: read, tool: comments}\n")
	before := s.files()
	options := FreezeOptions{Reason: " Cover\n comments ", Now: time.Date(2027, 1, 2, 4, 0, 0, 5, time.FixedZone("", 3600)), DryRun: true}
	planned := s.freeze(options)
	equal(t, before, s.files())

	options.DryRun = false
	frozen, b := s.freeze(options), s.load()
	equal(t, planned.Battery.LastFreeze, b.LastFreeze)
	equal(t, LogEntry{
		Date: time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC), Reason: "Cover comments", Seal: b.Seal,
		Changes: []string{"case read added", "cases.yaml changed"},
	}, b.LastFreeze)
	var files []string
	for _, name := range []string{casesFile, contractFile, driverFile, knownFile, logFile, sealFile} {
		files = append(files, filepath.Join(s.dir, name))
	}
	equal(t, files, frozen.Files)
	equal(t, before[contractFile], s.read(contractFile))
	equal(t, 4, len(fromJSON[freezeLog](t, s.read(logFile)).Freezes))

	before = s.files()
	equal(t, true, s.freeze(FreezeOptions{}).Unchanged)
	equal(t, before, s.files())
}

func TestARefusedFreezeWritesNothing(t *testing.T) {
	twice := []Tool{{Name: "search"}, {Name: "search"}}
	for _, c := range []struct {
		options FreezeOptions
		change  func(scratch)
		want    string
	}{
		{options: FreezeOptions{Reason: " \n"}, want: ErrNoReason.Error()},
		{options: FreezeOptions{Reason: "..."}, want: ErrNoReason.Error()},
		{options: FreezeOptions{Reason: "r", Spec: "October"}, want: "the spec is given by its date, such as 2026-10-16"},
		{options: FreezeOptions{Reason: "r", Captured: &Offer{Server: twice}}, want: `the site registers "search" twice: fix that before freezing`},
		{
			options: FreezeOptions{Reason: "r", Captured: &Offer{Server: []Tool{}}},
			want:    "this freeze would stop checking book:mcp, search:mcp: restore what is gone, or if that is meant, add --drop book:mcp --drop search:mcp",
		},
		{
			options: FreezeOptions{Reason: "r", Drop: []string{"find"}},
			want:    "--drop names find, which this freeze does not remove: take it out of the battery's files first",
		},
		{FreezeOptions{Reason: "r", Spec: "2027-01-01"}, func(s scratch) { s.write(casesFile, "- id: c1\n") }, "cases.yaml:1: [0]: needs tool, the tool to call"},
		{FreezeOptions{Reason: "r"}, func(s scratch) { s.write(logFile, "{") }, "freezes.json:1: not valid JSON: the file ends before every bracket and quote is closed"},
	} {
		s := copyOf(t, format1Fixture)
		if c.change != nil {
			c.change(s)
		}
		before := s.files()
		_, err := Freeze(s.dir, c.options)
		equal(t, c.want, s.message(err))
		equal(t, before, s.files())
	}
}

func TestWhatIsLostMustBeNamed(t *testing.T) {
	const (
		page     = `"webmcp": {"search": {}, "it's": {}}`
		server   = `"mcp": {"search": {}}`
		extras   = `"routes": {"cart": {"steps": ["back"]}}, "lifecycle": {}, "teardown": {}`
		cases    = "- {id: c1, tool: search}\n- {id: c2, tool: search}\n"
		fallback = "fallback: [back]\n"
	)
	contract := func(parts ...string) string { return "{" + strings.Join(parts, ",") + "}" }
	for name, c := range map[string]struct {
		file, text string
		lost, drop []string // drop is lost unless given
	}{
		"a case":                {file: casesFile, text: "- {id: c1, tool: search}\n", lost: []string{"c2"}},
		"a case replaced":       {file: casesFile, text: strings.Replace(cases, "c2", "c3, input: {q: a}", 1), lost: []string{"c2"}},
		"a case on one surface": {file: casesFile, text: strings.Replace(cases, "c2", "c2, surfaces: [webmcp]", 1), lost: []string{"c2:mcp"}},
		"the cases file":        {file: casesFile, lost: []string{"c1", "c2"}},
		"the fallback":          {file: driverFile, text: "ready: body\n", lost: []string{"fallback"}},
		"a tool":                {file: contractFile, text: contract(`"webmcp": {"search": {}}`, server, extras), lost: []string{"it's"}},
		"a route and checks":    {file: contractFile, text: contract(page, server), lost: []string{"lifecycle", "teardown", "cart"}},
		"the server":            {file: contractFile, text: contract(page, extras), lost: []string{"mcp"}},
		"the page":              {file: contractFile, text: contract(server), lost: []string{"webmcp"}},
		"the page by its modes": {file: contractFile, text: contract(server), lost: []string{"webmcp"}, drop: []string{"sem", "Polyfill", "native"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := withContract(t, contract(page, server, extras))
			s.write(casesFile, cases)
			s.write(driverFile, fallback)
			s.freeze(FreezeOptions{})
			if s.write(c.file, c.text); c.text == "" {
				s.remove(c.file)
			}
			if c.drop == nil {
				c.drop = c.lost
			}
			_, err := Freeze(s.dir, FreezeOptions{Reason: "r"})
			refusal, _ := errors.AsType[*DropError](err)
			equal(t, &DropError{Lost: c.lost}, refusal)
			if _, err := Freeze(s.dir, FreezeOptions{Reason: "r", Drop: c.drop[1:]}); err == nil {
				t.Errorf("%v is enough", c.drop[1:])
			}
			s.freeze(FreezeOptions{Drop: c.drop})
			equal(t, c.lost, s.load().LastFreeze.Dropped)
		})
	}
}

func TestNamesToDropAreSafeToPaste(t *testing.T) {
	equal(t, `this freeze would stop checking $(x), a\u001b: restore what is gone, or if that is meant, add --drop '$(x)' --drop 'a\u001b'`,
		(&DropError{Lost: []string{"$(x)", "a\x1b"}}).Error())
}

func TestALongLogLosesItsOldestEntries(t *testing.T) {
	log := freezeLog{Format: format, Freezes: []LogEntry{{Reason: strings.Repeat("x", yamlfile.MaxSize)}, {Reason: "newest"}}}
	text, err := log.text()
	if err != nil {
		t.Fatal(err)
	}
	equal(t, log.Freezes[1:], fromJSON[freezeLog](t, string(text)).Freezes)
}
