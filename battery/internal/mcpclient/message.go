package mcpclient

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"webmcp-watcher/battery"
)

// RPCError is a JSON-RPC error.
type RPCError struct {
	Code    int64           `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *RPCError) Error() string { return fmt.Sprintf("%s (%d)", e.Message, e.Code) }

// outgoing is a request, a notification or a response of ours.
type outgoing struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  Params          `json:"params,omitzero"`
	Result  any             `json:"result,omitempty"`
	Error   *RPCError       `json:"error,omitempty"`
	// header goes with it over HTTP.
	header http.Header
}

func (o outgoing) isRequest() bool { return o.ID != nil && o.Method != "" }

func (o outgoing) encode() ([]byte, error) {
	o.JSONRPC = "2.0"
	return json.Marshal(o)
}

// incoming is a message of the server's, or else the reason why one could not be read.
type incoming struct {
	id     json.RawMessage
	method string
	params json.RawMessage
	Answer
	unreadable error
	// flaw is why clients would not take this reply. Unlike unreadable, it concerns no other request.
	flaw error
}

func (m incoming) answers(request outgoing) bool {
	return m.method == "" && bytes.Equal(m.id, request.ID)
}

// object is a JSON object whose names are matched exactly, which a struct's would not be.
type object map[string]json.RawMessage

// objectIn is empty for anything but an object.
func objectIn(data json.RawMessage) object {
	var o object
	_ = json.Unmarshal(data, &o)
	return o
}

// text returns a member, if it is a string.
func (o object) text(name string) (text string, ok bool) {
	ok = bytes.HasPrefix(o[name], []byte(`"`)) && json.Unmarshal(o[name], &text) == nil
	return text, ok
}

var errNotJSON = errors.New("not a JSON object")

// decodeMessage takes no more than the official clients do, which drop any other message unanswered.
func decodeMessage(data []byte) (incoming, error) {
	members := objectIn(data)
	if members == nil {
		return incoming{}, errNotJSON
	}
	if version, _ := members.text("jsonrpc"); version != "2.0" {
		return incoming{}, errors.New(`a message whose jsonrpc is not "2.0"`)
	}
	m := incoming{id: members["id"], params: members["params"], Answer: Answer{Result: members["result"]}}
	if m.method, _ = members.text("method"); m.method != "" {
		return m, nil
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains([]string{"jsonrpc", "id", "result", "error"}, name) {
			return incoming{}, fmt.Errorf("a reply with the unknown member %.40q", name)
		}
	}
	hasError := members["error"] != nil
	if hasError == (m.Result != nil) {
		return incoming{}, errors.New("a reply with both or neither of result and error")
	}
	if hasError {
		parts := objectIn(members["error"])
		message, hasMessage := parts.text("message")
		code, err := strconv.ParseInt(string(parts["code"]), 10, 64)
		if err != nil || !hasMessage {
			return incoming{}, errors.New("a reply whose error lacks an integer code or a message")
		}
		m.Error = &RPCError{code, message, parts["data"]}
	}
	return m, nil
}

// decodeStreamed is decodeMessage for a line or an event, where only its id says what a reply answers.
func decodeStreamed(data []byte) (incoming, error) {
	m, err := decodeMessage(data)
	if err != nil {
		return m, err
	}
	// A reply to us may be large, and is not read twice.
	if _, err := strconv.Atoi(string(m.id)); err == nil && m.method == "" || goClientReads(data) {
		return m, nil
	}
	if m.method == "" {
		return incoming{}, errors.New("a reply with no usable id")
	}
	return incoming{}, errors.New("a message with a malformed id or error")
}

func goClientReads(data []byte) bool {
	_, err := jsonrpc.DecodeMessage(data)
	return err == nil
}

// These end the message about what cannot be read, since its owner may never have met a client that minds.
const (
	goRefuses         = battery.WhoRefuses + "Go client refuses that"
	goAloneRefuses    = goRefuses + ", though the TypeScript ones skip it"
	typeScriptRefuses = battery.WhoRefuses + "TypeScript clients refuse that"
)

// whoRefuses is goAloneRefuses for what is no JSON-RPC at all, such as a banner or a keep-alive.
func whoRefuses(data []byte, otherwise string) string {
	isBatch := json.Unmarshal(data, new([]json.RawMessage)) == nil
	if version, _ := objectIn(data).text("jsonrpc"); version == "2.0" || isBatch {
		return otherwise
	}
	return goAloneRefuses
}

// readLine returns a line with its ending. With an error it is what came of the line, whose end after ErrTooLarge is still unread.
func readLine(r *bufio.Reader) ([]byte, error) {
	var parts [][]byte
	for size := 0; size <= MaxMessage; {
		part, err := r.ReadSlice('\n')
		parts, size = append(parts, bytes.Clone(part)), size+len(part)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(parts, nil), err
		}
	}
	return bytes.Join(parts, nil), ErrTooLarge
}
