package mcpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"webmcp-watcher/battery/internal/surface"
)

const (
	// firstStateless is the first version with no session, in which a question ends the request that raised it.
	firstStateless = "2026-07-28"
	// lastStateful is the newest version that opens with initialize.
	lastStateful = "2025-11-25"

	methodDiscover, methodInitialize = "server/discover", "initialize"
	methodInitialized                = "notifications/initialized"
)

// Versions are the protocol versions that this client speaks, newest first.
var Versions = []string{firstStateless, lastStateful, "2025-06-18", "2025-03-26", "2024-11-05"}

type implementation struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

var clientInfo = implementation{"webmcp-watcher", "1"}

// capabilities must stay as they are: servers choose by them which tools to list, and those lists are frozen.
func (s *session) capabilities(protocol string) Params {
	if s.plain {
		return Params{}
	}
	elicitation := Params{}
	if protocol >= lastStateful {
		elicitation["form"] = Params{}
	}
	return Params{"roots": Params{"listChanged": true}, "elicitation": elicitation}
}

// greeting is the outcome of a handshake.
type greeting struct {
	Info
	result json.RawMessage
}

func (o Options) wantsDiscovery() bool { return o.Protocol == "" || o.Protocol >= firstStateless }

// discoveryID is outside the count, so that id 0 goes to the same request as from the official clients.
const discoveryID = 1_000_000_000

// discover is the handshake from 2026-07-28.
func (s *session) discover(ctx context.Context, options Options) error {
	s.Protocol = cmp.Or(options.Protocol, Versions[0])
	answer, err := s.exchange(ctx, s.requestWithID(discoveryID, methodDiscover, nil))
	if err = refusalIn(answer, err); err != nil {
		return err
	}
	result := objectIn(answer.Result)
	var supported []string
	if json.Unmarshal(result["supportedVersions"], &supported) != nil || !slices.Contains(supported, s.Protocol) {
		return blame(ErrProtocolRefused, "the MCP handshake failed: %s is not among the server's supportedVersions", s.Protocol)
	}
	server := serverName(objectIn(result["_meta"])[mcp.MetaKeyServerInfo])
	s.greeting = greeting{Info{Server: server, Protocol: s.Protocol, Protocols: supported}, answer.Result}
	return nil
}

// initialize is the older handshake.
func (s *session) initialize(ctx context.Context, options Options) error {
	wanted := options.Protocol
	if options.wantsDiscovery() {
		wanted = lastStateful
	}
	s.Protocol = ""
	answer, err := s.ask(ctx, methodInitialize, Params{"protocolVersion": wanted, "clientInfo": clientInfo, "capabilities": s.capabilities(wanted)})
	if err = refusalIn(answer, err); err != nil {
		return err
	}
	result := objectIn(answer.Result)
	offered, _ := result.text("protocolVersion")
	switch {
	case !slices.Contains(Versions, offered), offered >= firstStateless:
		return blame(ErrProtocolRefused, "the MCP handshake failed: unsupported protocolVersion %.40q", offered)
	case options.Exact && offered != wanted:
		return blame(ErrProtocolRefused, "the MCP server offers %s in place of %s", offered, wanted)
	}
	s.greeting = greeting{Info{Server: serverName(result["serverInfo"]), Protocol: offered}, answer.Result}
	return s.tell(ctx, outgoing{Method: methodInitialized})
}

// refusal is a handshake that the server turned down.
type refusal struct {
	cause error
}

func (r refusal) Error() string { return "the MCP handshake failed: " + r.cause.Error() }
func (r refusal) Unwrap() error { return ErrProtocolRefused }

// refusalIn makes a refusal of whatever a server did to a handshake other than answer it.
func refusalIn(answer Answer, err error) error {
	switch {
	case errors.Is(err, surface.ErrNeverRan):
		return refusal{err}
	case err == nil && answer.Error != nil:
		return refusal{answer.Error}
	}
	return err
}

func serverName(info json.RawMessage) string {
	var server implementation
	_ = json.Unmarshal(info, &server) // whether it is sound is for others to judge
	return strings.TrimSpace(server.Name + " " + server.Version)
}
