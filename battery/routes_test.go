package battery

import (
	"strings"
	"testing"
)

func TestAnUnknownToolLeadsToItsRoute(t *testing.T) {
	const (
		routes = `"routes": {"cart": {"steps": ["back"], "tools": {"pay": {}}}`
		page   = `{"webmcp": {"search": {}}, "mcp": {"search": {}}, ` + routes + `}}`
		advice = "(a tool on another page needs a route in contract.json; `watcher call` lists what each has)"
	)
	for _, c := range []struct{ contract, file, text, ends string }{
		{page, casesFile, "- {id: a, tool: checkout}", advice},
		{page, driverFile, "cleanup: [{tool: checkout}]", advice},
		{page, driverFile, "observe: {a: {tool: checkout}}", advice},
		{page, driverFile, "observe: {a: {mcp: {tool: pay}}}", `unknown mcp tool "pay": only the page's route cart has it`},
		{page, contractFile, `{"webmcp": {"search": {}}, ` + routes + `, "help": {"steps": ["back"], "without": ["pay"]}}}`, `unknown tool "pay": only the page's route cart has it`},
		{`{"mcp": {"search": {}}}`, casesFile, "- {id: a, tool: checkout}", `unknown tool "checkout"; the only choice is search`},
	} {
		s := withContract(t, c.contract)
		s.write(c.file, c.text)
		if _, err := Read(s.dir); !strings.HasSuffix(s.message(err), c.ends) {
			t.Errorf("%s gives: %s", c.text, s.message(err))
		}
	}
}
