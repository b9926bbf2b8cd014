package runner_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/secret"
)

const (
	firstTool    = "result/tools/0/"
	frozenExtras = `"mcp_prompts": {"pack_a_bag": {"description": {"$pattern": "take"}, "arguments": {"town": {"required": true}}}},
		"mcp_resources": {"weather://stations": {"name": "stations", "mimeType": "text/csv"}, "weather://towns/{town}": {}},`
)

func rpcError(request, code string) []alteration {
	return []alteration{{"", request, "result", ""}, {"", request, "error", `{"code": ` + code + `, "message": "no radar"}`}}
}

func toolError(text string) []alteration {
	return []alteration{{"", "tools/call map", "result", `{"isError": true, "content": [{"type": "text", "text": "` + text + `"}]}`}}
}

func TestServerVerdicts(t *testing.T) {
	t.Parallel()
	only := func(version string) []string { return []string{version} }
	one := func(request, path, value string) []alteration { return []alteration{{"", request, path, value}} }
	mapCase := func(expect string) string { return `[{id: map, tool: map, expect: ` + expect + `}]` }
	for name, tc := range map[string]struct {
		server      weather
		keys, cases string
		want        []string
	}{
		"what is not checked is said": {weather{everyVersion, nil}, "", "", []string{
			"contract pass: 2 tools as frozen · listed, but not fetched: 1 prompt and 2 resources · not compared, because the contract has no mcp_prompts or mcp_resources",
			"map pass: it ran · not checked, because the case has no expect.content: audio, image, resource, resource_link",
		}},
		"all as frozen": {weather{everyVersion, nil}, protocolsKey(everyVersion...) + frozenExtras, "", nil},

		"a tool that has come to require a task": {weather{only(olderVersion), one("tools/list", firstTool+"execution", `{"taskSupport": "required"}`)}, "", "", []string{
			"contract pass: *a task is required, which locks out clients that make plain calls, for forecast",
			"forecast fail/wire: the tool requires a task, and the handshake lacks capabilities.tasks",
		}},
		"required is null": {weather{only(olderVersion), one("tools/list", firstTool+"inputSchema/required", "null")}, "", "", []string{
			"contract fail/wire: tools/list on 2025-11-25: tools[forecast].inputSchema.required is null, and must be a list; the official 1.x and 2.x clients refuse it",
		}},
		"an empty schema": {weather{only(olderVersion), one("tools/list 2", firstTool+"inputSchema", "{}")}, "", "", []string{
			`contract fail/wire: *tools[map].inputSchema.type is missing, and must be "object"`,
		}},
		"a hint that is no boolean": {weather{only(modernVersion), one("tools/list", firstTool+"annotations/destructiveHint", `"false"`)}, "", "", []string{
			"contract fail/wire: *annotations.destructiveHint is text, and must be true or false; the official 2.x client refuses it",
		}},
		"no resultType": {weather{only(modernVersion), one("tools/list", "result/resultType", "")}, "", "", []string{
			"contract fail/wire: tools/list on 2026-07-28: resultType is missing",
		}},
		"no tools capability": {weather{only(olderVersion), one("handshake", "result/capabilities/tools", "")}, "", "", []string{
			"contract fail/wire: initialize on 2025-11-25: capabilities.tools is missing*2.x client",
		}},
		"a schema's $ref is never followed": {
			weather{only(olderVersion), one("tools/list", firstTool+"outputSchema/properties/hours", `{"$ref": "file:///no/such/schema.json"}`)}, "", "",
			[]string{"contract fail/wire: *outputSchema cannot be compiled: *no URLLoader"},
		},
		"two schemas under one $id": {weather{only(olderVersion), []alteration{
			{"", "tools/list", firstTool + "outputSchema/$id", `"Result"`}, {"", "tools/list 2", firstTool + "outputSchema", `{"$id": "Result", "type": "object"}`},
		}}, "", "[{id: forecast, tool: forecast}]", []string{
			`contract fail/wire: tools/list on 2025-11-25: tools[map].outputSchema.$id is also that of another schema, of the tool "forecast"`,
		}},
		"no structuredContent": {weather{only(olderVersion), one("tools/call forecast", "result/structuredContent", "")}, "", "", []string{
			"forecast fail/wire: tools/call on 2025-11-25: structuredContent is missing, and the tool has an outputSchema",
		}},
		"structuredContent does not fit": {weather{only(modernVersion), one("tools/call forecast", "result/structuredContent/degrees", `"17"`)}, "", "", []string{
			"forecast fail/wire: *structuredContent.degrees does not fit the outputSchema: got string, want number",
		}},
		"a part newer than the version": {weather{only("2025-03-26"), one("tools/call map", "result/content/0", `{"type": "resource_link", "uri": "a:b", "name": "b"}`)}, "", "", []string{
			"map fail/wire: *came only with 2025-06-18; that breaks a MUST of the spec (CallToolResult)",
		}},

		"a crash is no refusal": {weather{only(olderVersion), rpcError("tools/call map", "-32603")}, "", mapCase("{error: true}"), []string{
			`map fail/effect: error: want a refusal, but the tool crashed (-32603) with "no radar"`,
		}},
		"a crash that the SDK caught": {weather{only(olderVersion), toolError("Cannot read properties of null (reading 'x')")}, "", mapCase("{error: true}"), []string{
			"map fail/effect: error: want a refusal, but the tool crashed with",
		}},
		"a result that the SDK held back": {weather{only(olderVersion), toolError("MCP error -32602: Output validation error: no structured content")}, "", mapCase("{error: true}"), []string{
			"map fail/effect: error: want a refusal, but the tool crashed with",
		}},
		"an input that the SDK refused": {weather{only(olderVersion), toolError("MCP error -32602: Input validation error: town")}, "", mapCase("{error: true}"), nil},
		"pages that go round": {weather{only(olderVersion), one("tools/list 2", "result/nextCursor", `"2"`)}, "", "", []string{
			"* fail/*tools/list never ends",
		}},
		"a crash that the case names": {weather{only(olderVersion), rpcError("tools/call map", "-32603")}, "", mapCase("{error: no radar}"), nil},
		"a refusal":                   {weather{only(olderVersion), rpcError("tools/call map", "-32602")}, "", mapCase("{error: true}"), nil},

		"a frozen version is refused": {weather{only(modernVersion), nil}, protocolsKey(modernVersion, olderVersion), "", []string{
			"contract fail/wire: 2025-11-25 is no longer accepted, which locks out the official 1.x client",
		}},
		"a frozen version gets another": {weather{everyVersion[:4], nil}, protocolsKey(everyVersion...), "", []string{
			"contract fail/wire: 2024-11-05 is no longer accepted*offers 2025-11-25",
		}},
		"an earlier battery is warned": {weather{only(modernVersion), nil}, "", "", []string{
			"contract pass: * · warning: the server refuses the handshake of 2025-11-25",
		}},
		"the oldest version alone is unsound": {weather{everyVersion, []alteration{{"2024-11-05", "prompts/list", "result/nextCursor", "null"}}}, protocolsKey(everyVersion...), "", []string{
			"contract fail/wire: prompts/list on 2024-11-05: nextCursor is null",
		}},
		"an older client lacks a tool": {weather{everyVersion, []alteration{{olderVersion, "tools/list 2", "result/tools", "[]"}}}, "", "", []string{
			"contract fail/wire: tools/list on 2025-11-25: clients of this version do not get map",
		}},
		"an older client gets an error": {weather{everyVersion, []alteration{{olderVersion, "tools/call map", "result/isError", "true"}}}, protocolsKey(everyVersion...), "", []string{
			"map fail/wire: tools/call on 2025-11-25 fails, though it works on 2026-07-28",
		}},

		"an announced list is not found": {weather{everyVersion, rpcError("prompts/list", "-32601")}, protocolsKey(everyVersion...), "", []string{
			"contract fail/wire: prompts/list on 2026-07-28: the server announces this list, and does not answer it: no radar (-32601) · ",
		}},
		"templates were never promised": {weather{only(olderVersion), rpcError("resources/templates/list", "-32601")}, "", "", nil},
		"prompts are no longer announced": {weather{only(olderVersion), one("handshake", "result/capabilities/prompts", "")}, frozenExtras, "", []string{
			"contract fail/contract: prompt pack_a_bag: missing",
		}},
		"a prompt's argument is renamed": {weather{only(olderVersion), one("prompts/list", "result/prompts/0/arguments/0/name", `"city"`)}, frozenExtras, "", []string{
			"contract fail/contract: prompt pack_a_bag: city is new, and required; prompt pack_a_bag: town is gone",
		}},
		"a resource changes its type": {weather{only(olderVersion), one("resources/list", "result/resources/0/mimeType", `"text/plain"`)}, frozenExtras, "", []string{
			`contract fail/contract: resource weather://stations: the mimeType is now "text/plain", was "text/csv"`,
		}},
		"a template's instances are data": {weather{only(olderVersion), one("resources/list", "result/resources/1/uri", `"weather://towns/braga"`)}, frozenExtras, "", nil},
		"a tool's interface is gone": {weather{only(olderVersion), rpcError("resources/read ui://weather/map", "-32002")}, "", "", []string{
			"contract fail/wire: resources/read on 2025-11-25: map shows its results in ui://weather/map, which cannot be read: no radar",
		}},

		"content by kind and by match": {weather{only(olderVersion), nil}, "", mapCase(`{content: [image, {resource: {mimeType: image/gif}}, audio, {type: resource_link, name: Porto}]}`), []string{
			"map pass: content as expected",
		}},
		"an image is lost": {weather{only("2024-11-05"), one("tools/call map", "result/content/0", "")}, "", mapCase("{content: [image, resource]}"), []string{
			"map fail/effect: content: want image, resource, got resource",
		}},
		"an image changes its type": {weather{only("2024-11-05"), nil}, "", mapCase("{content: [{mimeType: image/webp}, resource]}"), []string{
			`map fail/effect: content[0].mimeType: want "image/webp", got "image/png"`,
		}},
		"no link among the parts": {weather{only("2024-11-05"), nil}, "", mapCase("{content: {$contains: resource_link}}"), []string{
			"map fail/effect: content: want resource_link among the parts, got image, resource",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if tc.cases == "" {
				tc.cases = weatherCases
			}
			want(t, run(t, shared, weatherJob(t, serve(t, tc.server.ServeHTTP), tc.keys, tc.cases)), tc.want...)
		})
	}
}

// peek returns a request's JSON-RPC method and tool, and leaves its body to be read again.
func peek(r *http.Request) (method, tool string) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	var message struct {
		Method string
		Params struct{ Name string }
	}
	_ = json.Unmarshal(body, &message)
	return message.Method, message.Params.Name
}

func TestOnlySafeCallsAreRepeatedForOlderClients(t *testing.T) {
	t.Parallel()
	calls := map[string]*atomic.Int32{"forecast": {}, "map": {}}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if method, tool := peek(r); method == "tools/call" {
			calls[tool].Add(1)
		}
		weather{versions: everyVersion}.ServeHTTP(w, r)
	})
	want(t, run(t, shared, weatherJob(t, url, protocolsKey(everyVersion...), `[{id: a, tool: forecast, safe: true}, {id: b, tool: map}]`)))
	if safe, unsafe := calls["forecast"].Load(), calls["map"].Load(); safe != 2 || unsafe != 1 {
		t.Errorf("the safe tool was called %d times and the other %d, want 2 and 1", safe, unsafe)
	}
}

func TestASecondSession(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		versions []string
		status   int
		want     string
	}{
		"refused":                  {everyVersion[1:], 500, "contract fail/wire: on 2025-11-25 a second client is refused while the first is connected"},
		"refused to older clients": {everyVersion, 400, "contract fail/wire: on 2025-11-25 a second client is refused"},
		"over our rate limit":      {everyVersion[1:], 429, "contract error: *429"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var taken atomic.Bool
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodDelete {
					taken.Store(false)
				}
				if method, _ := peek(r); method == "initialize" && taken.Swap(true) {
					w.WriteHeader(tc.status)
					return
				}
				weather{versions: tc.versions}.ServeHTTP(w, r)
			})
			want(t, run(t, shared, weatherJob(t, url, "", weatherCases)), tc.want)
		})
	}
}

func TestAnOutageIsNoLostVersion(t *testing.T) {
	t.Parallel()
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if method, _ := peek(r); method == "initialize" {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		weather{versions: everyVersion}.ServeHTTP(w, r)
	})
	job := weatherJob(t, url, protocolsKey(modernVersion, olderVersion), "")
	want(t, run(t, shared, job), "contract error: protocol 2025-11-25: *502")
	for name, job := range map[string]runner.Job{"a later": job, "the first": weatherJob(t, url, "", "")} {
		if offer, err := shared.Inspect(t.Context(), job); err == nil || !strings.Contains(err.Error(), "protocol 2025-11-25") {
			t.Errorf("%s capture would freeze %v, with the error %v", name, offer.Protocols, err)
		}
	}
}

// guarded wants a token, and serves the documents that lead to one, with HOME for its own origin.
func guarded(t *testing.T, status int, challenge string, documents map[string]string) runner.Job {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		here := strings.NewReplacer("HOME", "http://"+r.Host)
		switch document, published := documents[r.URL.Path]; {
		case r.URL.Path != "/mcp" && r.Header.Get("Authorization") != "":
			t.Errorf("the token went to %s", r.URL.Path)
		case document == "down":
			w.WriteHeader(http.StatusServiceUnavailable)
		case document == "broken":
			w.WriteHeader(http.StatusInternalServerError)
		case strings.HasPrefix(document, "see "):
			http.Redirect(w, r, here.Replace(strings.TrimPrefix(document, "see ")), http.StatusFound)
		case published:
			_, _ = io.WriteString(w, here.Replace(document))
		case r.URL.Path != "/mcp":
			http.NotFound(w, r)
		case r.Header.Get("Authorization") != "Bearer sesame-open" && status != http.StatusOK:
			w.Header().Set("WWW-Authenticate", here.Replace(challenge))
			w.WriteHeader(status)
		default:
			weather{versions: []string{modernVersion}}.ServeHTTP(w, r)
		}
	})
	job := weatherJob(t, url+"/mcp", `"mcp_sign_in": true,`, "")
	job.Environment.Server.Headers = map[string]secret.String{"Authorization": "Bearer sesame-open"}
	return job
}

func TestTheWayToSignIn(t *testing.T) {
	t.Parallel()
	const (
		named      = `Bearer realm="weather", resource_metadata="HOME/about"`
		resource   = `{"resource": "HOME/mcp", "authorization_servers": ["HOME/tenant"]}`
		authorizer = `{"issuer": "HOME/tenant", "authorization_endpoint": "HOME/a", "token_endpoint": "HOME/t", "response_types_supported": ["code"]}`
		oauth      = "/.well-known/oauth-authorization-server/tenant"
		lost       = "contract fail/wire: a client with no token can no longer find where to sign in: *"
	)
	with := func(fields string) string { return strings.Replace(authorizer, "{", "{"+fields+",", 1) }
	openID := with(`"jwks_uri": "HOME/k", "subject_types_supported": ["public"], "id_token_signing_alg_values_supported": ["RS256"]`)
	const machinesOnly = `{"issuer": "HOME/tenant", "token_endpoint": "HOME/t", "grant_types_supported": ["client_credentials"]}`
	type documents = map[string]string
	resourceWith := func(fields string) string { return strings.Replace(resource, "{", "{"+fields+",", 1) }
	atRoot := strings.NewReplacer("/tenant", "").Replace
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another origin was followed") })
	const openIDPlace = "/tenant/.well-known/openid-configuration"
	for name, tc := range map[string]struct {
		status    int
		challenge string
		documents documents
		want      string
	}{
		"named in the 401":             {401, named, documents{"/about": resource, oauth: authorizer}, "contract pass"},
		"well known, with OpenID":      {401, "Bearer", documents{"/.well-known/oauth-protected-resource": resource, "/tenant/.well-known/openid-configuration": openID}, "contract pass"},
		"too little for OpenID":        {401, named, documents{"/about": resource, "/tenant/.well-known/openid-configuration": authorizer}, lost + "lacks jwks_uri"},
		"a null":                       {401, named, documents{"/about": resource, oauth: with(`"registration_endpoint": null`)}, lost + "null for registration_endpoint"},
		"a null of its own":            {401, named, documents{"/about": resource, oauth: with(`"motto": null`)}, "contract pass"},
		"an empty address":             {401, named, documents{"/about": resource, oauth: with(`"registration_endpoint": ""`)}, lost + "no URL for registration_endpoint"},
		"for machines only":            {401, named, documents{"/about": resource, oauth: machinesOnly}, lost + "lacks authorization_endpoint"},
		"nowhere":                      {401, "Bearer", documents{oauth: authorizer}, lost + "does not name in resource_metadata"},
		"a web page":                   {401, named, documents{"/about": "<!doctype html>"}, lost + "not the JSON"},
		"another resource":             {401, named, documents{"/about": strings.Replace(resource, "/mcp", "/m", 1), oauth: authorizer}, lost + "not this server"},
		"no authorization server":      {401, named, documents{"/about": resource}, lost + "authorization server's metadata is not to be found"},
		"another issuer":               {401, named, documents{"/about": resource, oauth: strings.Replace(authorizer, "/tenant", "/tenant/", 1)}, lost + "2.x client refuses"},
		"no token endpoint":            {401, named, documents{"/about": resource, oauth: strings.Replace(authorizer, "token_", "x", 1)}, lost + "token_endpoint"},
		"a text for a list":            {401, named, documents{"/about": resource, oauth: with(`"scopes_supported": "read"`)}, lost + "no list of texts for scopes_supported"},
		"a text for a flag":            {401, named, documents{"/about": resource, openIDPlace: strings.Replace(openID, "{", `{"claims_parameter_supported": "true",`, 1)}, lost + "no true or false for claims_"},
		"a wrong type of its own":      {401, named, documents{"/about": resource, oauth: with(`"op_tos_uri": false`)}, "contract pass"},
		"a null in the resource":       {401, named, documents{"/about": resourceWith(`"resource_name": null`), oauth: authorizer}, lost + "null for resource_name"},
		"a null that clients get past": {401, named, documents{"/about": atRoot(resourceWith(`"resource_name": null`)), atRoot(oauth): atRoot(authorizer)}, "contract pass"},
		"a slash too many":             {401, named, documents{"/about": strings.Replace(resource, "/mcp", "/mcp/", 1), oauth: authorizer}, lost + "ends in a slash"},
		"the origin with a slash":      {401, named, documents{"/about": strings.Replace(resource, "/mcp", "/", 1), oauth: authorizer}, "contract pass"},
		"moved nearby":                 {401, named, documents{"/about": "see HOME/new", "/new": resource, oauth: authorizer}, "contract pass"},
		"moved to another origin":      {401, named, documents{"/about": resource, oauth: "see " + elsewhere}, lost + "behind a redirect"},
		"moved, with OpenID left":      {401, named, documents{"/about": resource, oauth: "see " + elsewhere, openIDPlace: openID}, "contract pass"},
		"a 500 before OpenID":          {401, named, documents{"/about": resource, oauth: "broken", openIDPlace: openID}, lost + "HTTP 500"},
		"tokens in the clear":          {401, named, documents{"/about": resource, oauth: strings.Replace(authorizer, `HOME/t"`, `http://127.0.0.2/t"`, 1)}, lost + "not on https"},
		"Bearer comes second":          {401, `Basic realm="weather", ` + named, documents{"/about": resource, oauth: authorizer}, lost + "does not start with Bearer"},
		"no commas":                    {401, strings.Replace(named, ",", "", 1), documents{"/about": resource, oauth: authorizer}, "contract pass"},
		"forbidden":                    {403, named, nil, lost + "403"},
		"open to all":                  {200, "", nil, lost + "no 401"},
		"an outage":                    {401, named, documents{"/about": resource, oauth: "down"}, "contract error: *503"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := guarded(t, tc.status, tc.challenge, tc.documents)
			want(t, run(t, shared, job), tc.want)
			offer, err := shared.Inspect(t.Context(), job)
			if offer.SignIn != (tc.want == "contract pass") || (err != nil) != (name == "an outage") {
				t.Errorf("a capture finds sign-in %v, and %v", offer.SignIn, err)
			}
		})
	}
}

func TestACaptureTakesInNoFault(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "contract.json"), []byte(`{"mcp": {"forecast": {}, "map": {}}}`), 0o644); err != nil {
		t.Fatal(err)
	}
	capture := func(server weather, drop ...string) (runner.Job, error) {
		job := weatherJob(t, serve(t, server.ServeHTTP), "", "")
		offer, err := shared.Inspect(t.Context(), job)
		if err != nil {
			return job, err
		}
		frozen, err := battery.Freeze(dir, battery.FreezeOptions{Reason: "upgrade", Captured: &offer, Drop: drop})
		if err == nil {
			job.Battery = frozen.Battery
		}
		return job, err
	}
	mustCapture := func(server weather, drop ...string) runner.Job {
		t.Helper()
		job, err := capture(server, drop...)
		if err != nil {
			t.Fatal(err)
		}
		return job
	}

	job := mustCapture(weather{versions: everyVersion[1:]})
	if c := job.Battery.Contract; !slices.Equal(c.MCPProtocols, everyVersion[1:]) || len(c.Prompts) != 1 || len(c.Resources) != 2 {
		t.Errorf("froze %+v", c)
	}
	want(t, run(t, shared, job))

	job = mustCapture(weather{everyVersion, []alteration{{modernVersion, "tools/list", "result/ttlMs", ""}}})
	want(t, run(t, shared, job), "contract fail/wire: tools/list on 2026-07-28: ttlMs is missing")

	fewer := weather{everyVersion[:4], []alteration{{"", "prompts/list", "result/prompts", "[]"}}}
	_, err := capture(fewer)
	if lost, ok := errors.AsType[*battery.DropError](err); !ok || !slices.Equal(lost.Lost, []string{"pack_a_bag", "2024-11-05"}) {
		t.Fatalf("a capture that loses a prompt and a version gives %v", err)
	}
	want(t, run(t, shared, mustCapture(fewer, "pack_a_bag", "2024-11-05")))

	_, err = capture(weather{everyVersion, []alteration{{"", "tools/list", "result/tools", "{}"}}})
	if !errors.As(err, new(*runner.UnsoundError)) {
		t.Errorf("a capture of an unreadable list gives %v", err)
	}
}
