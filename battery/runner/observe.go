package runner

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/internal/secret"
)

func (j *cases) probe(name string) *battery.Probe {
	return j.Battery.Driver.Observe[name].For(j.sheet.mode.Surface())
}

// observeBefore reads the observations whose change a case expects.
func (j *cases) observeBefore(ctx context.Context, c battery.Case) (map[string]any, error) {
	before := map[string]any{}
	for _, expected := range c.Expect.Observed {
		if !match.UsesDelta(expected.Want) {
			continue
		}
		var err error
		if before[expected.Name], err = j.observe(ctx, j.probe(expected.Name), answer{}); err != nil {
			return nil, fmt.Errorf("%s, before the call: %w", expected.Name, err)
		}
	}
	return before, nil
}

func (j *cases) judgeObservation(ctx context.Context, f *findings, expected battery.ExpectObserved, got answer, before any) {
	want, err := match.Substitute(expected.Want, j.values)
	if f.troubled(err) {
		return
	}
	probe := j.probe(expected.Name)
	value, err := j.observe(ctx, probe, got)
	var wrong wrongError
	// A page may draw an effect a moment after its tool has answered.
	if probe.JS != "" && (errors.As(err, &wrong) || err == nil && match.CompareChange(want, before, value) != nil) {
		if err = j.page.tab.CatchUp(ctx); err == nil {
			value, err = j.observe(ctx, probe, got)
		}
	}
	if errors.As(err, &wrong) {
		f.miss("%s: want %s, but %v", expected.Name, match.Describe(j.sheet.steady(want)), err)
	} else if err != nil {
		f.troubled(fmt.Errorf("%s: %w", expected.Name, err))
	} else if mismatch := j.mismatch(expected.Name, want, before, value); mismatch != "" {
		f.miss("%s", mismatch)
	} else {
		f.hold("%s: %s", expected.Name, match.Describe(j.sheet.steady(want)))
	}
}

// observe reads one value. A wrongError says that the site gave none.
func (j *cases) observe(ctx context.Context, probe *battery.Probe, own answer) (value any, err error) {
	switch {
	case probe.JS != "":
		value, err = j.page.tab.Evaluate(ctx, probe.JS)
		if exception, ok := errors.AsType[*browser.ScriptError](err); ok {
			err = wrongError("its script threw " + exception.Message)
		}
	case probe.Tool != "":
		value, err = j.observeTool(ctx, probe)
	case probe.URL != "":
		value, err = j.observeURL(ctx, probe)
	case own.threw:
		err = wrongError("the tool threw")
	default:
		value = own.Value
	}
	if err != nil || probe.JQ == nil {
		return value, err
	}
	picked, err := probe.JQ.Run(ctx, value)
	if err != nil && ctx.Err() == nil {
		err = wrongError(fmt.Sprintf("%s finds nothing in %s", probe.JQ, match.Show(j.sheet.steady(value))))
	}
	return picked, err
}

func (j *cases) observeTool(ctx context.Context, probe *battery.Probe) (any, error) {
	input, err := match.Substitute(probe.Input, j.values)
	if err != nil {
		return nil, err
	}
	reply, err := j.surface.Call(ctx, surface.Call{Tool: probe.Tool, Input: input})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", probe.Tool, err)
	}
	got := j.decode(ctx, reply)
	if got.IsError {
		return nil, wrongError(probe.Tool + " gave the error " + j.show(got))
	}
	return got.Value, nil
}

func (j *cases) observeURL(ctx context.Context, probe *battery.Probe) (any, error) {
	// A saved value is the site's text, and must not become another path or host.
	escaped := map[string]any{}
	for name, value := range j.values {
		escaped[name] = value
		if text, ok := value.(string); ok {
			escaped[name] = strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
		}
	}
	address, err := match.SubstituteText(probe.URL, escaped)
	if err != nil {
		return nil, err
	}
	target, err := j.resolve(address)
	if err != nil {
		return nil, err
	}
	cookies := j.configuredCookies(target)
	var headers map[string]secret.String
	if j.page != nil {
		if cookies, err = j.page.tab.Cookies(ctx, target.String()); err != nil {
			return nil, err
		}
	} else if server, err := url.Parse(j.serverURL()); err == nil && httprule.Origin(server) == httprule.Origin(target) {
		headers = j.Environment.Server.Headers
	}
	ctx, cancel := context.WithTimeout(ctx, j.Site.Timeout)
	defer cancel()
	body, err := j.request(ctx, http.MethodGet, target, headers, cookies)
	return match.Decode(body).Value, err
}
