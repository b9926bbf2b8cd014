package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/browser"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/mcprules"
)

// olderHandshake is the version that a client asks for if it knows nothing of server/discover.
const olderHandshake = "2025-11-25"

// survey is what every kind of client meets on a server, short of calling a tool.
type survey struct {
	run *run
	// catalog is that of the version which the newest client agrees on.
	catalog
	// accepted are the versions that were tried and agreed, and refused says why each other was not.
	accepted []string
	refused  map[string]error
	faults   []battery.Difference
	// told keeps a fault from being repeated for each version.
	told map[string]bool
	// trouble is the first reason why something could not be judged.
	trouble error
	// lapsed is the status that a token which is not valid got, or 0 if that is not known.
	lapsed int
	// stuck says that further requests would only wait out their time, or repeat a fault.
	stuck bool
}

// surveyServer reads the session that is open, and then tries the older handshake and each of the
// versions. With an error there are no tools, though the faults may say why.
func (r *run) surveyServer(ctx context.Context, server connection, versions []string) (s *survey, err error) {
	agreed := server.Info().Protocol
	s = &survey{run: r, accepted: []string{agreed}, refused: map[string]error{}, told: map[string]bool{}}
	if s.catalog, err = s.readCatalog(ctx, server); err != nil {
		return s, err
	}
	s.trySecondSession(ctx, server)
	s.retryDiscovery(ctx, server)
	s.judgeOwnSignIn(ctx, server)
	if mcprules.Version(agreed).Modern() {
		s.tryVersion(ctx, server, olderHandshake, false)
	}
	for _, version := range versions {
		if !slices.Contains(s.accepted, version) && s.refused[version] == nil {
			s.tryVersion(ctx, server, version, true)
		}
	}
	s.tryPlainClient(ctx, server)
	return s, nil
}

func (s *survey) fault(key string, d battery.Difference) {
	if !s.told[key] {
		d.Breaking, d.Fault = true, battery.FaultWire
		s.told[key], s.faults = true, append(s.faults, d)
	}
}

func (s *survey) broke(faults []mcprules.Fault) {
	for _, f := range faults {
		s.fault(f.Method+f.Field+f.Problem, battery.Difference{Tool: f.Tool, Field: f.Field, Text: f.String()})
	}
}

// connectAt opens a session beside the run's own, whose failures count against no later one.
func (r *run) connectAt(ctx context.Context, version string, exact bool) (connection, error) {
	return r.connectWith(ctx, func(o *mcpclient.Options) { o.Protocol, o.Exact, o.Strikes = version, exact, nil })
}

// tryVersion meets the server as a client of one version does. Unless exact, it takes an older one if offered.
func (s *survey) tryVersion(ctx context.Context, first connection, version string, exact bool) {
	if s.stuck {
		return
	}
	// Two processes of one server may want the same lock or port. The first starts again when next used.
	first.Close()
	server, err := s.run.connectAt(ctx, version, exact)
	if err != nil {
		s.refused[version] = err
		return
	}
	defer server.Close()
	agreed := server.Info().Protocol
	s.accepted = append(s.accepted, agreed)
	before := len(s.faults)
	listed, err := s.readCatalog(ctx, server)
	if err != nil {
		if len(s.faults) == before {
			s.unanswered(mcprules.ListTools, err, "%s on %s fails", mcprules.ListTools, agreed)
		}
		return
	}
	// A server may keep a tool from the oldest clients for what they lack, but not all its tools.
	missing := without(toolNames(s.tools), toolNames(listed.tools))
	if len(missing) > 0 && (!exact || len(listed.tools) == 0) {
		s.fault("missing", battery.Difference{Field: "tools", Text: fmt.Sprintf("%s on %s: clients of this version do not get %s", mcprules.ListTools, agreed, list(missing))})
	}
	if !exact {
		s.trySecondSession(ctx, server)
	}
}

// tryPlainClient finds the server that counts on roots or elicitation, which watcher declares and many clients do not.
func (s *survey) tryPlainClient(ctx context.Context, first connection) {
	if s.stuck {
		return
	}
	// That is the handshake of both official clients, unless they are told otherwise.
	version := first.Info().Protocol
	if slices.Contains(s.accepted, olderHandshake) {
		version = olderHandshake
	}
	first.Close()
	plain, err := s.run.connectWith(ctx, func(o *mcpclient.Options) { o.Protocol, o.Plain, o.Strikes = version, true, nil })
	var tools []battery.Tool
	if err == nil {
		defer plain.Close()
		tools, err = plain.Tools(ctx)
	}
	switch {
	case err != nil && isRefusal(err):
		err = wrongError(err.Error())
	case err == nil && len(tools) == 0 && len(s.tools) > 0:
		err = wrongError("its list is empty")
	}
	// After another fault this would most likely be the same one, under a wrong name.
	if err != nil && len(s.faults) == 0 {
		s.unanswered("capabilities", err, "on %s a client that declares no capabilities gets no tools", version)
	}
}

// retryDiscovery faults a server/discover that breaks both before and after a good handshake, which no outage explains.
// A client that negotiates falls back to the older handshake after a refusal, but not after that.
func (s *survey) retryDiscovery(ctx context.Context, first connection) {
	if s.stuck || first.Info().BrokenDiscovery == nil {
		return
	}
	first.Close()
	again, err := s.run.connectAt(ctx, "", false)
	if err != nil {
		s.trouble = cmp.Or(s.trouble, err)
		return
	}
	defer again.Close()
	if cause := again.Info().BrokenDiscovery; cause != nil {
		const method = "server/discover"
		s.fault(method, battery.Difference{
			Field: method, Text: method + " fails at each try, which locks out the official 2.x client when it negotiates: " + clipCause(cause),
		})
	}
}

func toolNames(tools []battery.Tool) []string { return browser.Listing{Tools: tools}.Names() }

// trySecondSession finds the server that keeps one transport, or one server object, for all its clients.
func (s *survey) trySecondSession(ctx context.Context, first connection) {
	version := first.Info().Protocol
	if s.stuck || s.run.Environment.Server.URL == "" || mcprules.Version(version).Modern() {
		return
	}
	refusal, err := s.meetSecondClient(ctx, first)
	if errors.Is(err, errDisplaced) {
		refusal, err = s.meetSecondClient(ctx, first) // one session may have expired just then
	}
	switch {
	case err != nil && refusal == nil:
		s.unanswered("session", err, "on %s a client's session breaks when a second client connects", version)
	case err != nil, isAboutTheCaller(refusal):
		s.trouble = cmp.Or(s.trouble, refusal)
	case refusal != nil:
		s.fault("session", battery.Difference{
			Field: "session", Text: fmt.Sprintf("on %s a second client is refused while the first is connected: %s", version, clipCause(refusal)),
		})
		s.stuck = true
	}
}

const errDisplaced = wrongError("the server no longer serves that session")

// meetSecondClient lists the tools as a second client, and then as the first in the session that it had.
func (s *survey) meetSecondClient(ctx context.Context, first connection) (ofSecond, ofFirst error) {
	second, ofSecond := s.run.connectAt(ctx, first.Info().Protocol, true)
	if ofSecond == nil {
		defer second.Close()
		_, ofSecond = second.Tools(ctx)
	}
	// That the first still answers is also what tells a refusal of the second from an outage.
	reopened := first.Reopened()
	_, ofFirst = first.Tools(ctx)
	if ofFirst == nil && ofSecond == nil && first.Reopened() > reopened {
		return nil, errDisplaced
	}
	return ofSecond, ofFirst
}

func statusOf(err error) int {
	if status, ok := errors.AsType[*mcpclient.StatusError](err); ok {
		return status.Code
	}
	return 0
}

// isAboutTheCaller reports whether a refusal is of watcher's credentials or pace, which another client would not share.
func isAboutTheCaller(err error) bool {
	return slices.Contains([]int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooManyRequests,
	}, statusOf(err))
}

// isRefusal tells a server's no from an outage. From one that has just answered another version, a lasting 500 is a no.
func isRefusal(err error) bool {
	return faultOf(battery.MCP, err) != "" || isDeadEnd(err) || statusOf(err) == http.StatusInternalServerError
}

// requireAnswers makes it trouble that one of the versions met an outage, and so got neither yes nor no.
func (s *survey) requireAnswers(versions []string) {
	for _, version := range versions {
		if err := s.refused[version]; err != nil && !isRefusal(err) {
			s.trouble = cmp.Or(s.trouble, fmt.Errorf("protocol %s: %w", version, err))
		}
	}
}

// requireVersions faults each frozen version that the server now refuses.
func (s *survey) requireVersions(frozen []string) {
	s.requireAnswers(frozen)
	for _, version := range frozen {
		err := s.refused[version]
		if err == nil || !isRefusal(err) {
			continue
		}
		s.fault(version, battery.Difference{
			Field: "mcp_protocols", Text: fmt.Sprintf("%s is no longer accepted, which locks out %s: %s", version, clientsOf(version), clipCause(err)),
		})
	}
}

func clientsOf(version string) string {
	if version == olderHandshake {
		return "the official 1.x client, and 2.x unless it negotiates"
	}
	return "the clients of that version"
}
