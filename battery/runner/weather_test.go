package runner_test

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"webmcp-watcher/battery/runner"
)

const modernVersion, olderVersion = "2026-07-28", "2025-11-25"

var everyVersion = []string{modernVersion, olderVersion, "2025-06-18", "2025-03-26", "2024-11-05"}

//go:embed testdata/weather.json
var weatherReplies []byte

type jsonObject = map[string]any

// weather is an MCP server with no SDK between its replies and the wire. It is sound until altered.
type weather struct {
	// versions are those that it accepts, newest first.
	versions    []string
	alterations []alteration
}

// alteration changes one field of one reply.
type alteration struct {
	// version is empty for all of them. request is a key of weather.json, or "handshake".
	version, request string
	// path leads into the JSON-RPC message, with a / between its steps.
	path string
	// value is JSON, and empty to remove the field.
	value string
}

func (a alteration) String() string {
	return a.request + ": " + a.path + " = " + cmp.Or(a.value, "(removed)")
}

func (a alteration) applyTo(node any, steps []string) any {
	if len(steps) == 0 {
		var value any
		if err := json.Unmarshal([]byte(a.value), &value); err != nil {
			panic(err)
		}
		return value
	}
	remove := len(steps) == 1 && a.value == ""
	if list, ok := node.([]any); ok {
		i, _ := strconv.Atoi(steps[0])
		if remove {
			return slices.Delete(list, i, i+1)
		}
		list[i] = a.applyTo(list[i], steps[1:])
		return list
	}
	members, key := node.(jsonObject), strings.ReplaceAll(steps[0], "~1", "/")
	if remove {
		delete(members, key)
	} else {
		members[key] = a.applyTo(members[key], steps[1:])
	}
	return members
}

// soundResult is nil for a request that the server does not know.
func soundResult(version, request string) jsonObject {
	var all map[string]jsonObject
	if err := json.Unmarshal(weatherReplies, &all); err != nil {
		panic(err)
	}
	result, modern := all[request], version == modernVersion
	switch {
	case result == nil:
		return nil
	case request == "handshake" && modern:
		result["supportedVersions"], result["_meta"] = []any{version}, jsonObject{"io.modelcontextprotocol/serverInfo": all["serverInfo"]}
	case request == "handshake":
		result["protocolVersion"], result["serverInfo"], result["_meta"] = version, all["serverInfo"], jsonObject{}
	case request == "tools/call map" && version < "2025-03-26":
		result["content"] = result["content"].([]any)[:2]
	case request == "tools/call map" && version < "2025-06-18":
		result["content"] = result["content"].([]any)[:3]
	}
	if modern {
		result["resultType"] = "complete"
	}
	if modern && !strings.HasPrefix(request, "tools/call") {
		maps.Copy(result, jsonObject{"ttlMs": 0, "cacheScope": "private"})
	}
	return result
}

func (s weather) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var message struct {
		ID     any
		Method string
		Params struct{ ProtocolVersion, Cursor, Name, URI string }
	}
	if r.Method != http.MethodPost || json.NewDecoder(r.Body).Decode(&message) != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	if message.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	// A session's id is its version.
	version := cmp.Or(r.Header.Get("Mcp-Session-Id"), modernVersion)
	request := strings.TrimSpace(message.Method + " " + message.Params.Cursor + message.Params.Name + message.Params.URI)
	switch message.Method {
	case "server/discover":
		request = "handshake"
	case "initialize":
		request, version = "handshake", s.agree(message.Params.ProtocolVersion)
		w.Header().Set("Mcp-Session-Id", version)
	}
	var reply any = jsonObject{"jsonrpc": "2.0", "id": message.ID, "error": jsonObject{"code": -32601, "message": "not known here"}}
	if result := soundResult(version, request); result != nil && slices.Contains(s.versions, version) {
		reply = jsonObject{"jsonrpc": "2.0", "id": message.ID, "result": result}
		for _, a := range s.alterations {
			if a.request == request && cmp.Or(a.version, version) == version {
				reply = a.applyTo(reply, strings.Split(a.path, "/"))
			}
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply)
}

// agree answers initialize with the version asked for, or else the newest that has that handshake.
func (s weather) agree(asked string) string {
	if i := slices.IndexFunc(s.versions, func(v string) bool { return v != modernVersion }); i >= 0 && !slices.Contains(s.versions, asked) {
		return s.versions[i]
	}
	return asked
}

const weatherCases = `
- {id: forecast, tool: forecast, input: {town: Porto}, safe: true}
- {id: map, tool: map, input: {town: Porto}, safe: true}
`

// weatherJob freezes the names of the tools, and the further keys given.
func weatherJob(t testing.TB, url, keys, cases string) runner.Job {
	files := folder(map[string]string{"contract.json": `{` + keys + ` "mcp": {"forecast": {}, "map": {}}}`, "cases.yaml": cases})
	return runner.Job{
		Site: runner.Site{Timeout: patient, Effects: true}, Battery: readBattery(t, files),
		Environment: runner.Environment{Server: &runner.Server{URL: url}},
	}
}

func protocolsKey(versions ...string) string {
	return `"mcp_protocols": ["` + strings.Join(versions, `", "`) + `"],`
}
