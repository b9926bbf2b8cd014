package runner

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/words"
)

// checkServerContract judges the server by the protocol, and then by the contract.
func (r *run) checkServerContract(ctx context.Context, server connection) (battery.Verdict, error) {
	contract := &r.Battery.Contract
	s, err := r.surveyServer(ctx, server, contract.MCPProtocols)
	switch {
	case err != nil && len(s.faults) > 0:
		return wireVerdict(s.faults), nil
	case errors.Is(err, surface.ErrNeverRan):
		return failed(battery.FaultServer, "%v", err), nil
	case err != nil:
		return battery.Verdict{}, err
	}
	s.requireVersions(contract.MCPProtocols)
	if contract.MCPSignIn {
		s.requireSignIn(ctx, server)
	}
	differences := contract.Compare(battery.Listing{
		Surface: battery.ServerSurface, Tools: s.tools, Prompts: s.prompts, Resources: s.resources, Protocol: server.Info().Protocol,
	})
	var v battery.Verdict
	switch {
	case len(s.faults) > 0:
		v = wireVerdict(append(s.faults, differences...))
	case len(differences) == 0 && s.trouble != nil:
		return battery.Verdict{}, s.trouble
	default:
		v = contractVerdict(differences, contract.ToolNames(battery.ServerSurface, ""), toolNames(s.tools))
	}
	v.Notes = s.notes(contract)
	var losses agentLosses
	losses.add(battery.ServerSurface, battery.AgentView{Tools: s.tools})
	v.Warnings = append(s.lockouts(contract, server), losses.ofOthers(contract)...)
	if s.stuck || s.refused[olderHandshake] != nil && !isRefusal(s.refused[olderHandshake]) {
		v.Unexamined = []battery.WarningKind{battery.WarnOlderHandshake}
	}
	if contract.MCPSignIn && s.lapsed != http.StatusUnauthorized && !s.lapseLocksOut() {
		v.Unexamined = append(v.Unexamined, battery.WarnLapsedToken)
	}
	return v, nil
}

// lockouts warn of the clients that cannot connect, where the contract does not ask for them.
func (s *survey) lockouts(contract *battery.Contract, server connection) []battery.Warning {
	var warnings []battery.Warning
	if err := s.refused[olderHandshake]; err != nil && isRefusal(err) && !slices.Contains(contract.MCPProtocols, olderHandshake) {
		warnings = append(warnings, battery.Warning{
			Kind: battery.WarnOlderHandshake,
			Text: fmt.Sprintf("the server refuses the handshake of %s, which locks out %s", olderHandshake, clientsOf(olderHandshake)),
		})
	}
	if s.lapseLocksOut() {
		warnings = append(warnings, battery.Warning{
			Kind: battery.WarnLapsedToken,
			Text: fmt.Sprintf("a token that is not valid gets HTTP %d in place of 401, which locks out the official clients once theirs expires", s.lapsed),
		})
	}
	if server.Info().LegacySSE {
		warnings = append(warnings, battery.Warning{
			Kind: battery.WarnLegacySSE, Text: "the URL speaks only the older HTTP+SSE, which locks out clients that are set to streamable HTTP",
		})
	}
	for _, name := range toolNames(s.tools) {
		if server.RequiresTask(name) {
			warnings = append(warnings, battery.Warning{
				Kind: battery.WarnTaskRequired, Tool: name, Text: "a task is required, which locks out clients that make plain calls, for " + list([]string{name}),
			})
		}
	}
	return warnings
}

func wireVerdict(differences []battery.Difference) battery.Verdict {
	v := failed(battery.FaultWire, "%s", battery.Summarize(differences))
	v.Differences = differences
	return v
}

// notes say what a pass does not cover.
func (s *survey) notes(contract *battery.Contract) []string {
	var notes []string
	if err := s.refused[olderHandshake]; err != nil && !isRefusal(err) && !slices.Contains(contract.MCPProtocols, olderHandshake) {
		notes = append(notes, fmt.Sprintf("not checked: the handshake of %s: %s", olderHandshake, clipCause(err)))
	}
	if s.stuck {
		notes = append(notes, "not checked until that is fixed: the server's other lists and protocol versions")
	}
	var offered, unfrozen []string
	if n := len(s.prompts); n > 0 {
		offered = append(offered, words.Count(n, "prompt"))
		if contract.Prompts == nil {
			unfrozen = append(unfrozen, "mcp_prompts")
		}
	}
	if n := len(s.resources); n > 0 {
		offered = append(offered, words.Count(n, "resource"))
		if contract.Resources == nil {
			unfrozen = append(unfrozen, "mcp_resources")
		}
	}
	if len(offered) > 0 {
		notes = append(notes, "listed, but not fetched: "+strings.Join(offered, " and "))
	}
	if len(unfrozen) > 0 {
		notes = append(notes, "not compared, because the contract has no "+strings.Join(unfrozen, " or "))
	}
	return notes
}

// UnsoundError says that an MCP server breaks the protocol so badly that it has no tools to freeze.
type UnsoundError struct {
	Faults []battery.Difference
}

func (e *UnsoundError) Error() string {
	return "the MCP server's tools cannot be read: " + battery.Summarize(e.Faults)
}

// inspectServer fills in the server's part of an offer.
func (r *run) inspectServer(ctx context.Context, offer *battery.Offer) error {
	server, err := r.connect(ctx, nil)
	if err != nil {
		return err
	}
	defer server.Close()
	s, err := r.surveyServer(ctx, server, mcpclient.Versions)
	faults := wireVerdict(s.faults)
	r.tidy(&faults)
	nameless := len(s.tools) == 0 || slices.Contains(toolNames(s.tools), "")
	if len(s.faults) > 0 && nameless {
		return &UnsoundError{faults.Differences}
	}
	if err != nil {
		return err
	}
	offer.Server, offer.Protocol, offer.Faults = s.tools, server.Info().Protocol, faults.Differences
	if s.stuck {
		return nil
	}
	// An outage must not read as something that the server has given up, or never had.
	contract := &r.Battery.Contract
	s.requireAnswers(mcpclient.Versions)
	offer.Warnings = s.lockouts(contract, server)
	server.Close()
	signIn := r.trySignIn(ctx)
	if contract.MCPSignIn && signIn != nil && !isRefusal(signIn) {
		return signIn
	}
	offer.Prompts, offer.Resources, offer.SignIn = s.prompts, s.resources, signIn == nil
	offer.Protocols = slices.DeleteFunc(slices.Clone(mcpclient.Versions), func(version string) bool { return !slices.Contains(s.accepted, version) })
	return s.trouble
}

// listServer returns a server's tools, from a session of its own.
func (r *run) listServer(ctx context.Context) ([]battery.Tool, error) {
	server, err := r.connect(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer server.Close()
	return server.Tools(ctx)
}
