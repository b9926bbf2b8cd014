package battery

import (
	"fmt"
	"strings"
)

// Mode is one way into a site.
type Mode string

// The four modes.
const (
	None     Mode = "none"     // no API: a person uses the form
	Polyfill Mode = "polyfill" // the API comes from a script
	Native   Mode = "native"   // the browser's own API
	MCP      Mode = "mcp"      // the site's MCP server
)

// Modes returns every mode, in the order they run and are reported.
func Modes() []Mode { return []Mode{None, Polyfill, Native, MCP} }

// ParseMode reads a mode's name in any letter case, and the Node kit's "sem" and "nativo".
func ParseMode(name string) (Mode, error) {
	switch mode := Mode(strings.ToLower(name)); mode {
	case None, Polyfill, Native, MCP:
		return mode, nil
	case "sem":
		return None, nil
	case "nativo":
		return Native, nil
	}
	return "", fmt.Errorf("unknown mode %q: the modes are none, polyfill, native and mcp", name)
}

// Surface is where a tool is offered: by the page or by the server.
type Surface string

// The two surfaces.
const (
	PageSurface   Surface = "webmcp"
	ServerSurface Surface = "mcp"
)

// Surface returns the surface that the mode tests.
func (m Mode) Surface() Surface {
	if m == MCP {
		return ServerSurface
	}
	return PageSurface
}
