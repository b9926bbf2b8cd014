package runner

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/chromium"
	"webmcp-watcher/battery/origintrial"
)

// checkOriginTrial first reads the token, which tells best what is wrong with one. Only a browser
// with no flag shows whether it comes in time, and in each document that has tools.
func (p *pageChecks) checkOriginTrial(ctx context.Context) (battery.Verdict, error) {
	if p.portChanges {
		return skipped("a token is for one origin, and this site is not served from the visitors'"), nil
	}
	if err := p.visit(ctx); err != nil {
		return battery.Verdict{}, err
	}
	tokens, injected, err := p.tab.TrialTokens(ctx)
	if err != nil {
		return battery.Verdict{}, err
	}
	expiry, problem := origintrial.Verify(origintrial.Page{URL: p.tab.Place().URL, Tokens: tokens, Injected: injected}, p.Site.TrialKey, time.Now())
	p.record(func(result *Result) { result.TokenExpiry = expiry })
	if problem != nil {
		return failed(battery.FaultToken, "%v", problem), nil
	}
	until := expiry.UTC().Format(time.DateOnly)
	if p.Environment.Browser.Path == "" {
		return skipped("the token is valid until %s, but a remote browser cannot show that it works without the flag", until), nil
	}

	missing, err := p.missingByToken(ctx)
	if err != nil || missing == "" {
		return passed("the token is valid until %s, and gives a browser with no flag the tools", until), err
	}
	v := failed(battery.FaultToken, "the token is valid, but in a browser with no flag, %s", missing)
	v.Notes = []string{"each page and frame with tools needs the token before its first script: send it as an Origin-Trial header"}
	return v, nil
}

// visitorsBrowser has WebMCP only where a token turns it on.
func (r *run) visitorsBrowser() launch {
	l := launch{path: r.Environment.Browser.Path, switches: chromium.Switches{WebMCP: chromium.ByToken}}
	if !r.Site.TrialKey.Equal(origintrial.ChromeKey()) {
		l.switches.TrialKey = base64.StdEncoding.EncodeToString(r.Site.TrialKey)
	}
	return l
}

// missingByToken words the first place where the visitors' browser lacks tools of the contract, or is empty.
func (p *pageChecks) missingByToken(ctx context.Context) (string, error) {
	// It runs in this session's turn, and the engine is the same.
	visitor := &session{run: p.run, mode: p.mode, runID: p.runID, byToken: true, abilities: p.abilities, offered: map[string][]string{}}
	defer visitor.close()
	if err := visitor.newTab(ctx); err != nil {
		return "", err
	}
	if _, err := visitor.process.prove(ctx, claim{engine: browser.Absent, site: p.start}); errors.Is(err, errAPIOn) {
		return "", errors.New("this browser has WebMCP on a page with no token, so it cannot show that the token works")
	} else if err != nil {
		return "", err
	}

	contract := &p.Battery.Contract
	for _, route := range slices.Concat([]string{""}, contract.RouteNames()) {
		place := "the start page"
		if route != "" {
			place = "route " + route
		}
		if err := visitor.reach(ctx, route); err != nil {
			return "", fmt.Errorf("%s, in a browser with no flag: %w", place, err)
		}
		missing := without(contract.ToolNames(battery.PageSurface, route), visitor.listing.Names())
		if len(missing) == 0 {
			if lack, err := p.missingAtAddress(ctx, visitor, route); lack != "" || err != nil {
				return lack, err
			}
			continue
		}
		// A tool that is missing with the flag too says nothing about the token.
		if err := p.reach(ctx, route); err != nil {
			return "", fmt.Errorf("%s: %w", place, err)
		}
		if byToken := without(missing, without(missing, p.listing.Names())); len(byToken) > 0 {
			return place + " lacks " + list(byToken), nil
		}
		return "", fmt.Errorf("%s lacks %s even with the flag, so the token could not be tried", place, list(missing))
	}
	return p.missingOnReturn(ctx, visitor)
}

// missingAtAddress opens the route that the visitor has reached by its own address, as a reload or a bookmark does.
// An app that changes its address without a load goes on with the start page's token, which that address may lack.
func (p *pageChecks) missingAtAddress(ctx context.Context, visitor *session, route string) (string, error) {
	if route == "" {
		return "", nil
	}
	missing, err := visitor.lacksWhenLoaded(ctx, route)
	if err != nil || len(missing) == 0 {
		return "", err
	}
	if err := p.reach(ctx, route); err != nil {
		return "", fmt.Errorf("route %s: %w", route, err)
	}
	// Not every route has an address that leads back to it.
	withFlag, err := p.lacksWhenLoaded(ctx, route)
	if missing = without(missing, withFlag); err != nil || len(missing) == 0 {
		return "", err
	}
	return "route " + route + ", opened by its address, lacks " + list(missing), nil
}

// lacksWhenLoaded loads the tab's address, and returns the route's tools that are then missing.
// An address that does not load says nothing about the token.
func (s *session) lacksWhenLoaded(ctx context.Context, route string) ([]string, error) {
	if s.tab.Load(ctx, s.tab.Place().URL) != nil {
		return nil, s.tab.Err()
	}
	err := s.settleOn(ctx, route, s.Battery.Driver.ToolsWithin)
	return without(s.Battery.Contract.ToolNames(battery.PageSurface, route), s.listing.Names()), err
}

// missingOnReturn covers a token that is in time only for one who stops to log in.
func (p *pageChecks) missingOnReturn(ctx context.Context, visitor *session) (string, error) {
	if !visitor.hasYetToReturn() {
		return "", nil
	}
	findings, err := visitor.returnToLastPage(ctx)
	if err != nil || len(findings) == 0 {
		return "", err
	}
	withFlag, err := p.returnToLastPage(ctx)
	if err != nil {
		return "", err
	}
	if findings = without(findings, withFlag); len(findings) == 0 {
		return "", errors.New("a signed-in visit fails even with the flag, so the token could not be tried")
	}
	return summarize(findings), nil
}
