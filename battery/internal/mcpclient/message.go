package mcpclient

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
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

var errNotJSONRPC = errors.New("not a JSON-RPC 2.0 message")

func decodeMessage(data []byte) (incoming, error) {
	members := objectIn(data)
	if version, _ := members.text("jsonrpc"); version != "2.0" {
		return incoming{}, errNotJSONRPC
	}
	m := incoming{id: members["id"], params: members["params"], Answer: Answer{Result: members["result"]}}
	m.method, _ = members.text("method")
	hasError := members["error"] != nil
	if m.method == "" && hasError == (m.Result != nil) {
		return incoming{}, errNotJSONRPC
	}
	if hasError {
		parts := objectIn(members["error"])
		message, hasMessage := parts.text("message")
		code, err := strconv.ParseInt(string(parts["code"]), 10, 64)
		if err != nil || !hasMessage {
			return incoming{}, errNotJSONRPC
		}
		m.Error = &RPCError{code, message, parts["data"]}
	}
	return m, nil
}

// readLine returns a line without its ending. With errTooLarge, the line's end is still unread.
func readLine(r *bufio.Reader) ([]byte, error) {
	var parts [][]byte
	for size := 0; size <= MaxMessage; {
		part, more, err := r.ReadLine()
		if err != nil {
			return nil, err
		}
		parts, size = append(parts, bytes.Clone(part)), size+len(part)
		if !more {
			return bytes.Join(parts, nil), nil
		}
	}
	return nil, errTooLarge
}
