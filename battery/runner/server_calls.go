package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/battery/internal/mcpclient"
	"webmcp-watcher/battery/internal/mcprules"
	"webmcp-watcher/battery/internal/surface"
	"webmcp-watcher/internal/awake"
)

// wireError says that a real client would not get a call's result, whatever the case expects of it.
type wireError string

func (e wireError) Error() string { return string(e) }

// strictServer is a server whose results must keep the protocol's rules.
type strictServer struct{ sharedServer }

func strictly(server connection, inCompany map[string]bool) *strictServer {
	return &strictServer{sharedServer{server, inCompany}}
}

func (s strictServer) Call(ctx context.Context, call surface.Call) (surface.Reply, error) {
	reply, err := s.sharedServer.Call(ctx, call)
	if errors.Is(err, mcpclient.ErrUnusable) {
		return reply, wireError(err.Error())
	}
	if reply.Raw == nil || err != nil && !errors.Is(err, surface.ErrNeverRan) {
		return reply, err
	}
	tool, _ := s.Listed(call.Tool)
	var faults []string
	for _, fault := range mcprules.Version(s.Info().Protocol).CheckCall(call.Tool, tool.OutputSchema, reply.Raw) {
		faults = append(faults, fault.String())
	}
	if len(faults) > 0 {
		return reply, wireError(summarize(faults))
	}
	return reply, err
}

func (s strictServer) Tools(ctx context.Context) ([]battery.Tool, error) {
	pages, err := s.relist(ctx)
	if err != nil {
		return nil, err
	}
	return mcpclient.DecodeTools(pages)
}

// relist lists the tools, which calls may have changed. The faults of the first list are the contract's to tell.
func (c connection) relist(ctx context.Context) ([]mcpclient.Answer, error) {
	pages, err := c.List(ctx, mcprules.ListTools)
	if err != nil {
		return nil, err
	}
	if faults := c.listFaults(pages); len(faults) > 0 {
		if fresh := without(faults, c.listFaults(c.FirstList())); len(fresh) > 0 {
			return nil, wireError(summarize(fresh))
		}
	}
	return pages, nil
}

func (c connection) listFaults(pages []mcpclient.Answer) []string {
	version := mcprules.Version(c.Info().Protocol)
	tools, _ := mcpclient.DecodeTools(pages) // the pages' own faults say why not
	faults := version.CheckSchemaIDs(tools)
	for _, page := range pages {
		if page.Error == nil {
			faults = append(faults, version.Check(mcprules.ListTools, page.Result)...)
		}
	}
	var texts []string
	for _, fault := range faults {
		texts = append(texts, fault.String())
	}
	return texts
}

// caughtCrash matches what the TypeScript SDK's McpServer puts into an isError result in place of -32603:
// that code, a result that broke the outputSchema, or the words of an error that the engine raised.
var caughtCrash = regexp.MustCompile(`^MCP error -32603: |^(MCP error -32602: )?Output validation error: ` +
	`|^Cannot (read|set) properties of (undefined|null) \(|^Cannot destructure property '|^Cannot convert undefined or null to object$` +
	`|^Cannot (use 'in' operator to search for|assign to read only property|create property) '|^Assignment to constant variable\.$` +
	`|^[\w$]+ is not defined$|^Cannot access '[\w$]+' before initialization$|^Maximum call stack size exceeded$` +
	`|^(\(intermediate value\)|\(0 ?, |[\w$.?()\[\]])+ is not (a function|a constructor|(async )?iterable)( or its return value is not iterable)?$` +
	`| is not iterable \(cannot read property Symbol\(Symbol\.iterator\)\)$|^Reduce of empty array with no initial value$` +
	`|^Converting circular structure to JSON|^Do not know how to serialize a BigInt$|^Cannot mix BigInt and other types` +
	`|^Cannot find (module|package) '|^The requested module '.+' does not provide an export named '|^Dynamic require of ".+" is not supported$` +
	`|^Unexpected end of JSON input$|(?s:^(Unexpected token '.+)?".*"(\.\.\.)? is not valid JSON$)| JSON at position \d+( \(line \d+ column \d+\))?$` +
	`|^Invalid (time value|array length|string length)$|^Class constructor [\w$]+ cannot be invoked without 'new'$`)

// crashed reports whether a server's handler broke, which is not the same as refusing an input.
func crashed(reply surface.Reply) bool {
	if result, _ := reply.Raw.(map[string]any); result["isError"] == true {
		return caughtCrash.MatchString(match.Decode(reply.Result).Text)
	}
	return reply.Code == jsonrpc.CodeInternalError
}

// checkServerCases judges the cases on the version agreed, and what the safe ones give to an older client.
func (r *run) checkServerCases(ctx context.Context, sheet *sheet, server connection) {
	strict := strictly(server, nil)
	cases := newCases(sheet, strict, nil)
	strict.untried = cases.firstRepeatable()
	servesOlder := slices.ContainsFunc(r.Battery.Contract.MCPProtocols, func(v string) bool { return !mcprules.Version(v).Modern() })
	if servesOlder && mcprules.Version(server.Info().Protocol).Modern() {
		cases.asOlderClient = cases.callAsOlderClient(ctx, server)
	}
	for _, c := range sheet.cases {
		if !sheet.withheld(c.ID) {
			cases.last = c.ID
		}
	}
	cases.afterLast = server.outlivesCall
	cases.check(ctx)
	cases.cleanUp(ctx)
}

// aftermath is how long work that a handler did not wait for is given to bring its server down.
const aftermath = 100 * time.Millisecond

// outlivesCall finds the server that answers a call and then dies, which otherwise only a later case would show,
// and the one whose calls have left it with a list that clients refuse.
func (c connection) outlivesCall(ctx context.Context) error {
	if err := awake.Sleep(ctx, aftermath); err != nil {
		return err
	}
	if _, err := c.relist(ctx); err != nil && !isAboutTheCaller(err) {
		return fmt.Errorf("after the call: %w", err)
	}
	return nil
}

// repeatable reports whether a case's call may be made once more, in a session of its own.
func (j *cases) repeatable(c battery.Case) bool {
	asks := c.Person != "" || c.Cancel
	return j.Battery.Safe(c, battery.ServerSurface) && !asks && len(j.Battery.Needs(c, battery.ServerSurface)) == 0
}

// callAsOlderClient makes the calls of firstRepeatable over the older handshake, and returns what was
// wrong by case. It judges no values, since those depend on the cases before.
func (j *cases) callAsOlderClient(ctx context.Context, first connection) map[string]error {
	chosen := j.firstRepeatable()
	if len(chosen) == 0 {
		return nil
	}
	first.Close()
	server, err := j.connectWith(ctx, func(o *mcpclient.Options) { o.Protocol = olderHandshake })
	if err != nil {
		return nil // which is for the contract's check to judge
	}
	wrong, doubted := j.replay(ctx, strictly(server, maps.Clone(chosen)), chosen, first.Info().Protocol)
	if len(doubted) == 0 {
		return wrong
	}
	// A call that fails among the same calls on the newest version lacked only what the other cases make.
	var control map[string]error
	if server, err = j.connectAt(ctx, "", false); err == nil {
		control, _ = j.replay(ctx, strictly(server, nil), chosen, first.Info().Protocol)
	}
	for _, id := range doubted {
		if err != nil || control[id] != nil {
			delete(wrong, id)
		}
	}
	return wrong
}

// replay makes the chosen cases' calls, and closes the session. The doubted failures are those that
// may be owed to an earlier case that was left out: even a safe one can open a document or pick a project.
func (j *cases) replay(ctx context.Context, server *strictServer, chosen map[string]bool, newest string) (wrong map[string]error, doubted []string) {
	defer server.Close()
	wrong, whole := map[string]error{}, true
	version := server.Info().Protocol
	failure := fmt.Sprintf("%s on %s fails, though it works on %s", mcprules.CallTool, version, newest)
	for _, c := range j.sheet.cases {
		call, err := j.prepare(ctx, c)
		if err != nil || !chosen[c.ID] {
			whole = false
			continue
		}
		reply, err := server.Call(ctx, call)
		broken := errors.As(err, new(wireError))
		switch got := j.decode(ctx, reply); {
		case broken:
			wrong[c.ID] = err
		case faultOf(battery.MCP, err) != "":
			wrong[c.ID] = wireError(failure + ": " + err.Error())
		case statusOf(err) != 0, errors.Is(err, mcpclient.ErrTooLarge):
			wrong[c.ID] = untestable(mcprules.CallTool+" on "+version, err)
		case err == nil && got.IsError && !j.allowsError(c, got):
			wrong[c.ID] = wireError(failure + ": " + j.show(got))
		}
		if wrong[c.ID] != nil && !broken && !whole {
			doubted = append(doubted, c.ID)
		}
		if errors.Is(err, surface.ErrHung) || errors.Is(err, surface.ErrDead) {
			break
		}
	}
	return wrong, doubted
}

// allowsError reports whether a case expects an error of this kind: a refusal in any words, or a crash in those that it names.
func (j *cases) allowsError(c battery.Case, got answer) bool {
	want, _ := c.WantError()
	words, _ := match.SubstituteText(want.Contains, j.values) // the case itself reports what cannot be filled in
	return want.Occurs && (!got.crashed || words != "" && got.Contains(words))
}
