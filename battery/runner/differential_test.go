package runner_test

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/testenv"
)

var (
	alterationCount = flag.Int("alterations", 20, "how many altered servers the MCP differential test tries for each protocol version")
	alterationSeed  = flag.Uint64("alterations-seed", 1, "the seed that picks them")
)

// officialClients are the TypeScript clients from npm, in a process that outlasts many servers.
type officialClients struct {
	requests *os.File
	answers  *bufio.Scanner
	stderr   *child.Tail
}

// refusals holds why each client gave up, and is empty where it did not.
type refusals struct{ V1, V2 string }

func startOfficialClients(t *testing.T) officialClients {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	must(os.WriteFile(filepath.Join(dir, "clients.mjs"), script(t, "testdata/clients.mjs"), 0o644))
	must(os.Symlink(testenv.NodeModule(t, "."), filepath.Join(dir, "node_modules")))
	stdin, requests, err := os.Pipe()
	must(err)
	answers, stdout, err := os.Pipe()
	must(err)
	c := officialClients{requests, bufio.NewScanner(answers), new(child.Tail)}
	cmd := child.Command(t.Context(), []string{"node", "clients.mjs"}, nil)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, stdin, stdout, c.stderr
	process, err := child.Start(cmd)
	stdin.Close()
	stdout.Close()
	must(err)
	t.Cleanup(func() { process.Kill(); requests.Close(); answers.Close() })
	return c
}

func (c officialClients) try(t *testing.T, url, version, transport string) (r refusals) {
	t.Helper()
	fmt.Fprintln(c.requests, url, version, transport)
	if !c.answers.Scan() || json.Unmarshal(c.answers.Bytes(), &r) != nil {
		t.Fatalf("the official clients gave no answer: %s\n%s", c.answers.Text(), c.stderr)
	}
	return r
}

// everyAlteration removes each field of each reply, and gives it a value of each kind.
func everyAlteration(version string) []alteration {
	var all []alteration
	var walk func(request, path string, node any)
	walk = func(request, path string, node any) {
		sound, _ := json.Marshal(node)
		for _, value := range []string{"", "null", "7", "-1.5", `"X"`, `""`, "true", "[]", "{}", `["X"]`, `{"X": 1}`} {
			if value != string(sound) {
				all = append(all, alteration{version, request, path, value})
			}
		}
		members, _ := node.(jsonObject)
		for _, key := range slices.Sorted(maps.Keys(members)) {
			walk(request, path+"/"+strings.ReplaceAll(key, "/", "~1"), members[key])
		}
		items, _ := node.([]any)
		for i, item := range items {
			walk(request, path+"/"+strconv.Itoa(i), item)
		}
	}
	for _, request := range []string{
		"handshake", "tools/list", "tools/list 2", "prompts/list", "resources/list", "resources/templates/list",
		"resources/read ui://weather/map", "tools/call forecast", "tools/call map",
	} {
		walk(request, "result", soundResult(version, request))
		all = append(all, alteration{version, request, "jsonrpc", `"1.0"`}, alteration{version, request, "error", "null"}, alteration{version, request, "status", `"ok"`})
	}
	return all
}

// trial is one place for the altered version: alone, or behind the modern one, where watcher would not meet it unasked.
type trial struct {
	t       *testing.T
	clients officialClients
	version string
	served  []string
	url     string
	server  atomic.Pointer[weather]
	// The counts are of servers that both refuse, that watcher alone fails, and that all accept.
	both, alone, neither int
}

func newTrial(t *testing.T, clients officialClients, served ...string) *trial {
	tr := &trial{t: t, clients: clients, version: served[len(served)-1], served: served}
	tr.url = serve(t, func(w http.ResponseWriter, r *http.Request) { tr.server.Load().ServeHTTP(w, r) })
	return tr
}

// compare holds watcher's verdicts on an altered server against what the clients make of it.
func (tr *trial) compare(alterations ...alteration) {
	t := tr.t
	tr.server.Store(&weather{tr.served, alterations})
	clients := tr.clients.try(t, tr.url, tr.version, "streamable")
	result := shared.Run(t.Context(), weatherJob(t, tr.url, protocolsKey(tr.served...), weatherCases))
	said, outcome := summary(result), battery.OutcomeOf(result.Verdicts)
	complain := func(what string) {
		t.Errorf("%v on %s: %s\n1.x: %s\n2.x: %s%s", alterations, tr.version, what, clients.V1, clients.V2, said)
	}
	switch refused := clients != (refusals{}); {
	case refused && outcome != battery.Failed:
		complain("a client refuses it, and watcher does not")
	case refused:
		tr.both++
	case outcome == battery.Passed:
		tr.neither++
	case outcome == battery.Failed && strings.Contains(said, "a MUST of the spec"):
		tr.alone++
	default:
		complain("watcher alone refuses it, and names no MUST")
	}
	blamesBoth := strings.Contains(said, "1.x and 2.x clients refuse")
	if clients.V1 == "" && (blamesBoth || strings.Contains(said, "1.x client refuses")) {
		complain("watcher says that 1.x refuses it")
	}
	if clients.V2 == "" && (blamesBoth || strings.Contains(said, "2.x client refuses")) {
		complain("watcher says that 2.x refuses it")
	}
}

func TestDifferentialAgainstTheOfficialClients(t *testing.T) {
	t.Parallel()
	clients := startOfficialClients(t)
	setups := [][]string{{modernVersion, olderVersion}}
	for _, version := range everyVersion {
		setups = append(setups, []string{version})
	}
	for i, served := range setups {
		t.Run(strings.Join(served, " with "), func(t *testing.T) {
			tr := newTrial(t, clients, served...)
			if tr.compare(); tr.neither != 1 {
				t.Fatal("the sound server must be accepted by all")
			}
			all := everyAlteration(tr.version)
			picked := rand.New(rand.NewPCG(*alterationSeed, uint64(i))).Perm(len(all))[:min(len(all), *alterationCount)]
			for _, at := range picked {
				tr.compare(all[at])
			}
			t.Logf("%d of %d alterations: %d refused by a client and by watcher, %d by watcher alone, %d by none",
				len(picked), len(all), tr.both, tr.alone, tr.neither-1)
		})
	}
}

// Values of the right kind that random ones never hit, where Go's libraries and JavaScript's part ways.
func TestDifferentialOnFinePoints(t *testing.T) {
	t.Parallel()
	const tool, call = "result/tools/0/", "tools/call forecast"
	promise := func(schema, value string) []alteration {
		return []alteration{
			{"", "tools/list", tool + "outputSchema/properties/station", schema}, {"", call, "result/structuredContent/station", value},
		}
	}
	one := func(request, path, value string) []alteration { return []alteration{{"", request, path, value}} }
	points := [][]alteration{
		promise(`{"format": "date-time"}`, `"2026-01-31T09:30:00"`),
		promise(`{"format": "date-time"}`, `"2026-01-31 09:30:00+0100"`),
		promise(`{"format": "date-time"}`, `"2026-02-30T09:30:00Z"`),
		promise(`{"format": "uri"}`, `"https://example.org/a b"`),
		promise(`{"format": "uri"}`, `"urn:isbn:1"`),
		promise(`{"format": "email"}`, `"rita@localhost"`),
		promise(`{"format": "uuid"}`, `"1"`),
		promise(`{"format": "int32"}`, `4294967296`),
		promise(`{"format": "semver"}`, `"one"`),
		promise(`{"pattern": "^\\d+\\-\\d+$"}`, `"1-2"`),
		promise(`{"pattern": "^(?P<n>a)$"}`, `"a"`),
		promise(`{"pattern": "^[\\w\\-]+\\p{Emoji}?$"}`, `"a-b"`),
		promise(`{"prefixItems": [{"type": "number"}], "items": false}`, `[1]`),
		promise(`{"$ref": "#/$defs/gone"}`, `1`),
		promise(`{"type": "string", "nullable": true}`, `null`),
		promise(`{"nullable": true}`, `null`),
		promise(`{"id": "Station"}`, `1`),
		promise(`{"properties": {"id": {}, "nullable": {}}}`, `{"id": 1}`),
		promise(`{"multipleOf": 0.01}`, `0.07`),
		promise(`{"multipleOf": 0.5}`, `1.5`),
		one("tools/list", tool+"outputSchema/$schema", `"http://json-schema.org/draft-04/schema#"`),
		one("tools/list", tool+"outputSchema/$schema", `"http://json-schema.org/draft-07/schema#"`),
		one("tools/list", tool+"inputSchema/properties/town/type", `"number"`),
		one("tools/list", tool+"inputSchema/properties/town/x-mcp-header", `"a b"`),
		one("tools/list", tool+"inputSchema/properties/again", `{"type": "string", "x-mcp-header": "TOWN"}`),
		one("tools/list", tool+"inputSchema/properties/towns", `{"items": {"type": "string", "x-mcp-header": "Other"}}`),
		one("tools/call map", "result/content/0/data", `"AAEC\nAw"`),
		one("tools/call map", "result/content/0/data", `"AA-_"`),
		one("tools/call map", "result/content/0/data", `"data:image/png;base64,AAEC"`),
		one("resources/list", "result/resources/0/annotations/lastModified", `"2026-01-31T09:30:00"`),
		one("resources/list", "result/resources/0/annotations/lastModified", `"2026-01-31T09:30Z"`),
		one("handshake", "result/capabilities/tasks", `{"requests": {"tools": {"call": true}}}`),
		one(call, "result/_meta", `{"progressToken": null}`),
	}
	clients := startOfficialClients(t)
	for _, version := range []string{modernVersion, olderVersion} {
		tr := newTrial(t, clients, version)
		for _, alterations := range points {
			tr.compare(alterations...)
		}
	}
	t.Run("event streams", func(t *testing.T) { compareEventStreams(t, clients) })
}
