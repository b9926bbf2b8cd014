package firefox

import (
	"encoding/json"
	"regexp"
	"strings"

	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/battery/internal/source"
)

// Firefox's log does not tell a rejection from an exception, nor either from a complaint of the browser's own,
// and has no stack for a logged error. So errors come from the bridge, and the log adds those that no script
// can see: a worker's, and those of a script from another origin.

// logged is what the bridge has told, and the log is about to repeat.
type logged struct {
	// exceptions counts them by exceptionKey, and consoleErrors by frame.
	exceptions, consoleErrors map[string]int
}

func count(counts *map[string]int, key string) {
	if *counts == nil {
		*counts = map[string]int{}
	}
	(*counts)[key]++
}

// repeats reports whether a key was counted, and takes it off.
func repeats(counts map[string]int, key string) bool {
	if counts[key] == 0 {
		return false
	}
	counts[key]--
	return true
}

// exceptionKey leaves out the error's name, which the log may take from its class.
func exceptionKey(message string) string {
	_, key, _ := strings.Cut(message, ": ")
	return key
}

type scriptMessage struct {
	Channel string
	Data    struct{ Value string }
}

// bridgeMessage is what bridge.js sends.
type bridgeMessage struct {
	Kind, ID, Text, Error string
	Rejection             bool
	Stack, At             source.Stack
}

func (p *page) onMessage(frame string, e scriptMessage) {
	realm := connection.Realm(frame)
	if e.Channel == agentChannel {
		p.listen(connection.Report{Realm: realm, Payload: e.Data.Value})
		return
	}
	decode(json.RawMessage(e.Data.Value), func(m bridgeMessage) {
		switch m.Kind {
		case "created":
			p.listen(connection.DocumentCreated{Realm: realm, Frame: frame, Origin: m.Text, InFrame: frame != p.id})
		case "leaving":
			p.listen(connection.LeaveRequested{})
		case "moved":
			p.listen(connection.Moved{URL: m.Text})
		case "thrown":
			count(&p.logged.exceptions, exceptionKey(m.Text))
			p.listen(connection.Thrown{ID: m.ID, Realm: realm, Rejection: m.Rejection, Message: m.Text, Stack: m.Stack, At: innermost(m.At)})
		case "handled":
			p.listen(connection.Handled{ID: m.ID})
		case "console":
			count(&p.logged.consoleErrors, frame)
			p.listen(connection.Console{Realm: realm, Method: "error", Text: m.Text, Error: m.Error, Stack: m.Stack, At: innermost(m.At)})
		}
	})
}

func innermost(stack source.Stack) source.Frame {
	if frames := stack.Frames(); len(frames) > 0 {
		return frames[0]
	}
	return source.Frame{}
}

type logEntry struct {
	Type, Level, Method, Text string
	StackTrace                struct {
		CallFrames []struct {
			URL                      string
			LineNumber, ColumnNumber int
		}
	}
}

func (e logEntry) stack() (stack source.Stack) {
	const maxFrames = 20
	for _, call := range e.StackTrace.CallFrames[:min(len(e.StackTrace.CallFrames), maxFrames)] {
		stack += source.Frame{URL: call.URL, Line: call.LineNumber + 1, Column: call.ColumnNumber + 1}.Stack()
	}
	return stack
}

var exceptionText = regexp.MustCompile(`^\w*Error(: |$)`)

func (p *page) onLogEntry(frame string, e logEntry) {
	realm, stack := connection.Realm(frame), e.stack()
	switch {
	case e.Type == "console":
		if e.Method != "error" || !repeats(p.logged.consoleErrors, frame) {
			p.listen(connection.Console{Realm: realm, Method: e.Method, Text: e.Text, Stack: stack, At: innermost(stack)})
		}
	case !exceptionText.MatchString(e.Text):
		p.listen(connection.Notice{Level: e.Level, Text: e.Text})
	case !repeats(p.logged.exceptions, exceptionKey(e.Text)):
		p.listen(connection.Thrown{ID: "logged", Realm: realm, Message: e.Text, Stack: stack, At: innermost(stack)})
	}
}
