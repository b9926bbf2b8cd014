package draft

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// driverParts is what is known of a site's driver.
type driverParts struct {
	login, fallback  Steps
	ready, errorRule string
}

// driverText has each part that is not known commented out.
func driverText(known driverParts) string {
	ready, errorSection := "# ready: \"main\"\n", "# error: '.ok == false'\n"
	if known.ready != "" {
		ready = "ready: " + quoteSelector(known.ready) + "\n"
	}
	if known.errorRule != "" {
		errorSection = "error: '" + known.errorRule + "'\n"
	}
	login, fallback := cmp.Or(known.login.section("login"), loginTemplate), cmp.Or(known.fallback.section("fallback"), fallbackTemplate)
	return fmt.Sprintf(driverTemplate, login, ready, errorSection, fallback)
}

const loginTemplate = `# login:
#   - fill: {selector: "#email", text: test@example.org}
#   - fill: {selector: "#password", secret: password}
#   - click: "#sign-in"
#   - see: "#account"
`

const fallbackTemplate = `# fallback:
#   - fill: {selector: "#name", text: Rita}
#   - click: "#book"
#   - see: {selector: "#bookings", text: Rita}
`

const driverTemplate = `## How a person works this site, and what can be observed. Every part is optional.
## To use one, remove its "# " and put in your own selectors. Then: watcher freeze --reason "..."

## Steps that sign a visitor in, ending in a see. Each secret is named in the config.
%s
## An element that exists once the page can be used.
%s
## When an ordinary result is an error, as a jq expression.
%s
## Messages that the errors check lets pass, as regular expressions.
# ignore: ["ResizeObserver loop"]

## What a person does where there is no API. Without it, mode none checks only for errors.
%s
## How a person answers a tool that asks first, for cases with person: confirm or decline.
# person:
#   confirm: [{click: "#yes"}]
#   decline: [{click: "#no"}]

## Steps or calls that undo a mode's effects, even after a failure. They may use what a case saves.
# cleanup:
#   - click: "#clear-bookings"

## Values that a case can expect by name, such as expect: {bookings: {$delta: 1}}.
# observe:
#   bookings: {js: "document.querySelectorAll('#bookings li').length"}
`
