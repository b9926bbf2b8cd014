package draft

import "fmt"

// serverDriverText is driverText without the parts that need a page.
func serverDriverText(errorRule string) string {
	if errorRule == "" {
		return fmt.Sprintf(serverDriverTemplate, "# error: '.ok == false'\n")
	}
	return fmt.Sprintf(serverDriverTemplate, "error: '"+errorRule+"'\n")
}

const serverDriverTemplate = `## How to answer this server, and what can be observed. Every part is optional.
## To use one, remove its "# " and put in your own names. Then: watcher freeze --reason "..."

## When an ordinary result is an error, as a jq expression.
%s
## What a case with person: confirm sends when the server asks. Without it, every box is ticked.
# person:
#   elicitation: {confirm: true}

## Values that a case can expect by name, such as expect: {bookings: {$delta: 1}}.
# observe:
#   bookings: {tool: list_bookings, jq: ".bookings | length"}
`
