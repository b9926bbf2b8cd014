// Package server is the example site's MCP server. It searches and books, and keeps its bookings in memory.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Serve speaks MCP on standard input and output until the client leaves or ctx ends.
func Serve(ctx context.Context) error {
	return newServer().Run(ctx, &mcp.IOTransport{Reader: pollableStdin(), Writer: os.Stdout})
}

// pollableStdin has Go's poller wait for a client's pipe. With a thread blocked in read instead,
// Go 1.26 now and then stalls the whole program at a garbage collection, until more input comes.
func pollableStdin() *os.File {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 || syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin // a terminal is shared with the shell, which would not expect the change
	}
	return os.NewFile(uintptr(syscall.Stdin), "stdin")
}

// Handler speaks streamable HTTP. All its clients share one set of bookings.
func Handler() http.Handler {
	server := newServer()
	get := func(*http.Request) *mcp.Server { return server }
	// The SDK speaks 2026-07-28 only without sessions, and can ask an older client only within one.
	stateless := mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: true})
	sessions := mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{SessionTimeout: 10 * time.Minute})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") >= "2026-07-28" {
			stateless.ServeHTTP(w, r)
		} else {
			sessions.ServeHTTP(w, r)
		}
	})
}

const (
	searchInput = `{"type": "object", "properties": {
		"topic": {"type": "string", "description": "food, boats or wood. Leave out for all."}}}`
	searchOutput = `{"type": "object", "required": ["workshops"], "properties": {
		"workshops": {"type": "array", "items": {"type": "object", "required": ["id", "title", "seatsLeft"]}}}}`
	bookInput = `{"type": "object", "required": ["workshop", "name"], "properties": {
		"workshop": {"type": "string", "description": "A workshop's id, such as w-301."},
		"name": {"type": "string", "description": "Who the seat is for."}}}`
	confirmation = `{"type": "object", "required": ["confirm"], "properties": {"confirm": {"type": "boolean"}}}`
)

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "workshops", Version: "1.0.0"}, nil)
	week := newProgramme()
	mcp.AddTool(server, &mcp.Tool{
		Name:         "search_workshops",
		Title:        "Search workshops",
		Description:  "Lists this week's workshops in order of day, with the seats left in each.",
		InputSchema:  json.RawMessage(searchInput),
		OutputSchema: json.RawMessage(searchOutput),
		Annotations:  &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, week.searchWorkshops)
	mcp.AddTool(server, &mcp.Tool{
		Name:        "book_seat",
		Title:       "Book a seat",
		Description: "Books one seat in a workshop, once the person has confirmed it.",
		InputSchema: json.RawMessage(bookInput),
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false)},
	}, week.bookSeat)
	return server
}

type query struct {
	Topic string `json:"topic"`
}

func (p *programme) searchWorkshops(_ context.Context, _ *mcp.CallToolRequest, q query) (*mcp.CallToolResult, any, error) {
	found := p.search(q.Topic)
	if len(found) == 0 {
		return nil, nil, errors.New("unknown topic: try food, boats or wood")
	}
	return nil, map[string][]workshop{"workshops": found}, nil
}

// bookSeat runs twice: once to ask, and once with the answer. For a client older than
// 2026-07-28, the SDK turns the question into an elicitation request.
func (p *programme) bookSeat(_ context.Context, req *mcp.CallToolRequest, seat booking) (*mcp.CallToolResult, any, error) {
	title, known := p.title(seat.Workshop)
	if !known {
		return nil, nil, errors.New("no such workshop")
	}
	if strings.TrimSpace(seat.Name) == "" {
		return nil, nil, errors.New("a name is needed")
	}
	answer, answered := req.Params.InputResponses["seat"].(*mcp.ElicitResult)
	if !answered {
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"seat": &mcp.ElicitParams{
			Message:         fmt.Sprintf("Book a seat in “%s” for %s?", title, seat.Name),
			RequestedSchema: json.RawMessage(confirmation),
		}}}, nil, nil
	}
	if answer.Action != "accept" || answer.Content["confirm"] != true {
		return nil, nil, errors.New("the booking was not confirmed")
	}
	if err := p.book(seat); err != nil {
		return nil, nil, err
	}
	return nil, map[string]booking{"booking": seat}, nil
}
