package chromium

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/battery/internal/source"
)

// handleRuntime counts a worker's errors as the page's.
func (p *page) handleRuntime(event *cdp.Event, worker connection.Realm) {
	// Each worker numbers its exceptions and its context as if it were alone.
	exceptionID := func(id int) string { return fmt.Sprint(worker, "/", id) }
	realm := func(id proto.RuntimeExecutionContextID) connection.Realm {
		return cmp.Or(worker, connection.Realm(strconv.Itoa(int(id))))
	}
	switch event.Method {
	case "Runtime.executionContextCreated":
		decode(event, func(e *proto.RuntimeExecutionContextCreated) {
			if e.Context != nil && worker == "" {
				frame := e.Context.AuxData["frameId"].Str()
				p.listen(connection.DocumentCreated{Realm: realm(e.Context.ID), Frame: frame, Origin: e.Context.Origin, InFrame: frame != string(p.target.FrameID)})
			}
		})
	case "Runtime.exceptionThrown":
		decode(event, func(e *proto.RuntimeExceptionThrown) {
			if details := e.ExceptionDetails; details != nil {
				thrown := thrownOf(details)
				thrown.ID, thrown.Realm = exceptionID(details.ExceptionID), realm(details.ExecutionContextID)
				p.listen(thrown)
			}
		})
	case "Runtime.exceptionRevoked":
		decode(event, func(e *proto.RuntimeExceptionRevoked) { p.listen(connection.Handled{ID: exceptionID(e.ExceptionID)}) })
	case "Runtime.consoleAPICalled":
		decode(event, func(e *proto.RuntimeConsoleAPICalled) { p.listen(consoleOf(e, realm(e.ExecutionContextID))) })
	case "Runtime.bindingCalled":
		decode(event, func(e *proto.RuntimeBindingCalled) {
			if e.Name == connection.ReportName && worker == "" {
				p.listen(connection.Report{Realm: realm(e.ExecutionContextID), Payload: e.Payload})
			}
		})
	}
}

func thrownOf(details *proto.RuntimeExceptionDetails) connection.Thrown {
	thrown := connection.Thrown{
		Rejection: strings.Contains(details.Text, "(in promise)"), Message: exceptionText(details),
		Stack: stackOf(details.Exception, details.StackTrace), At: reporter(details.StackTrace),
	}
	// A syntax error has no stack.
	if thrown.At.URL == "" && onTheWeb(details.URL) {
		thrown.At = source.Frame{URL: details.URL, Line: details.LineNumber + 1, Column: details.ColumnNumber + 1}
		thrown.Stack += thrown.At.Stack()
	}
	return thrown
}

func consoleOf(e *proto.RuntimeConsoleAPICalled, in connection.Realm) connection.Console {
	words := make([]string, len(e.Args))
	for i, arg := range e.Args {
		words[i] = objectText(arg)
	}
	call := connection.Console{Realm: in, Method: string(e.Type), Text: strings.Join(words, " "), At: reporter(e.StackTrace)}
	var logged *proto.RuntimeRemoteObject
	if i := slices.IndexFunc(e.Args, isError); i >= 0 {
		call.Error, logged = words[i], e.Args[i]
	}
	call.Stack = stackOf(logged, e.StackTrace)
	return call
}

// reporter returns the innermost place in a stack that has an address.
func reporter(stack *proto.RuntimeStackTrace) source.Frame {
	if stack != nil {
		for _, call := range stack.CallFrames {
			if onTheWeb(call.URL) {
				return source.Frame{URL: call.URL, Line: call.LineNumber + 1, Column: call.ColumnNumber + 1}
			}
		}
	}
	return source.Frame{}
}

func onTheWeb(address string) bool {
	return strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

// stackOf returns where an error was made, or else the stack at which it was reported:
// a framework catches errors, and logs or throws them again from its own code.
func stackOf(value *proto.RuntimeRemoteObject, reported *proto.RuntimeStackTrace) source.Stack {
	if isError(value) {
		if own := source.Stack(value.Description); len(own.Frames()) > 0 {
			return own[strings.Index(value.Description, "    at "):]
		}
	}
	var stack source.Stack
	if reported != nil {
		for _, call := range reported.CallFrames[:min(len(reported.CallFrames), maxFrames)] {
			stack += source.Frame{URL: call.URL, Line: call.LineNumber + 1, Column: call.ColumnNumber + 1}.Stack()
		}
	}
	return stack
}

const maxFrames = 20

func isError(value *proto.RuntimeRemoteObject) bool {
	return value != nil && value.Subtype == proto.RuntimeRemoteObjectSubtypeError
}

func exceptionText(details *proto.RuntimeExceptionDetails) string {
	if details.Exception == nil {
		return strings.TrimPrefix(strings.TrimPrefix(details.Text, "Uncaught "), "(in promise) ")
	}
	return objectText(details.Exception)
}

// objectText shows a value as the console does, less an error's stack.
func objectText(o *proto.RuntimeRemoteObject) string {
	switch {
	case o.Subtype == proto.RuntimeRemoteObjectSubtypeError:
		message, _, _ := strings.Cut(o.Description, "\n    at ")
		return message
	case o.Type == proto.RuntimeRemoteObjectTypeString:
		return o.Value.Str()
	case o.Preview != nil && o.ClassName == "Object":
		fields := make([]string, len(o.Preview.Properties))
		for i, field := range o.Preview.Properties {
			fields[i] = field.Name + ": " + field.Value
		}
		return "{" + strings.Join(fields, ", ") + "}"
	case o.Type == proto.RuntimeRemoteObjectTypeUndefined:
		return "undefined"
	}
	return cmp.Or(o.Description, o.Value.JSON("", ""))
}
