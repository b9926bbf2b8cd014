package browser

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"webmcp-watcher/battery/internal/connection"
)

// controlPath is answered inside the browser, so the site's server never sees it.
const controlPath = "/.watcher-control-page"

func (t *Tab) controlURL() *url.URL {
	site := t.options.Site
	return &url.URL{Scheme: site.Scheme, Host: site.Host, Path: controlPath}
}

const controlPage = `<!doctype html><link rel="icon" href="data:,">`

// The second is Chromium's default and not Firefox's. An engine that needs it must fail on the site, not here.
var controlHeaders = http.Header{"Content-Type": {"text/html"}, "Origin-Agent-Cluster": {"?1"}}

// LoadControl opens the control page: an empty document that is as secure a context as the site.
// The site must never be loaded in the same tab, since an origin's first document decides how its
// later ones are treated, as for Origin-Agent-Cluster.
func (t *Tab) LoadControl(ctx context.Context) error {
	ctx, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	if err := t.page.Intercept(ctx, connection.Pattern{Path: controlPath}); err != nil {
		return t.explain(ctx, err)
	}
	return t.load(ctx, t.controlURL())
}

// EngineKind says what provides the API.
type EngineKind string

// The kinds of engine.
const (
	Absent     EngineKind = "absent"
	Polyfilled EngineKind = "polyfill"
	Native     EngineKind = "native"
)

// Engine is what the current document has.
type Engine struct {
	Kind   EngineKind
	Secure bool
}

// Engine looks at the current document.
func (t *Tab) Engine(ctx context.Context) (Engine, error) {
	var engine Engine
	err := t.ask(ctx, &engine, "engine")
	return engine, err
}

// Abilities is how an engine wants to be called, and what it carries.
type Abilities struct {
	// TextInput says that input goes as JSON text, and QuotesText that a text result comes back as JSON.
	TextInput  bool `json:"textInput"`
	QuotesText bool `json:"quotesText"`
	// Signal says that a tool learns of its caller's abort.
	Signal bool `json:"signal"`
	// Validates says that input which breaks the schema never reaches the tool.
	Validates bool `json:"validates"`
	Forms     bool `json:"forms"`
	// Kept and Dropped divide the hints and fields that were registered into those listed and those not.
	Kept    []string `json:"kept"`
	Dropped []string `json:"dropped"`
}

// Calibrate tries the current document's engine with a probe tool.
func (t *Tab) Calibrate(ctx context.Context) (Abilities, error) {
	hints := []string{"readOnlyHint", "untrustedContentHint", "consequentialHint", "debugging", "destructiveHint", "idempotentHint", "openWorldHint"}
	var abilities Abilities
	err := t.ask(ctx, &abilities, "calibrate", hints)
	return abilities, err
}

// Lifecycle is what an engine did with a probe tool.
type Lifecycle struct {
	// Counts are the tools listed before it, with it, and after its registration was aborted.
	Counts  [3]int
	Started bool
	// Duplicate and Abort are the names of errors, or "none".
	Duplicate, Abort string
	Events           []string
}

// Lifecycle takes a probe tool through its life in the current document.
func (t *Tab) Lifecycle(ctx context.Context, abilities Abilities) (Lifecycle, error) {
	var lifecycle Lifecycle
	const waits = 6
	patience := max(t.options.Settle, pingTimeout)
	err := t.askPatiently(ctx, waits*patience, &lifecycle, "lifecycle", abilities.TextInput, patience.Milliseconds())
	return lifecycle, err
}

// Pagehide tells the page that it is being left for good, and returns the script tools that it keeps.
func (t *Tab) Pagehide(ctx context.Context) ([]string, error) {
	var left []string
	err := t.askPatiently(ctx, t.options.Settle, &left, "pagehide", t.options.Settle.Milliseconds())
	return left, err
}

// askPatiently is ask for a command that may itself wait for some time.
func (t *Tab) askPatiently(ctx context.Context, waits time.Duration, result any, command string, args ...any) error {
	ctx, cancel := t.within(ctx, t.options.Timeout+waits)
	defer cancel()
	return t.explain(ctx, t.invoke(ctx, result, command, args...))
}

// ReshapeOutcome says what became of a Reshape.
type ReshapeOutcome string

// The outcomes other than "made".
const (
	CaughtUp   ReshapeOutcome = "caught-up"
	Impossible ReshapeOutcome = "impossible"
)

// Reshaped returns the outcome of each of Options.Reshape.
func (t *Tab) Reshaped(ctx context.Context) ([]ReshapeOutcome, error) {
	var outcomes []ReshapeOutcome
	err := t.ask(ctx, &outcomes, "reshaped")
	return outcomes, err
}
