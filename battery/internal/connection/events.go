package connection

import (
	"net/http"

	"webmcp-watcher/battery/internal/source"
)

// Event is one of the types in this file.
type Event any

// The end of a page.
type (
	// Crashed says that the page's process died.
	Crashed struct{}
	// Closed says that the browser closed the page.
	Closed struct{}
)

// The top document's progress, in order.
type (
	// LeaveRequested is the page's wish to load another, which may never start.
	LeaveRequested struct{}
	// LoadStarted is the start of a navigation.
	LoadStarted struct{}
	// Committed says that a new document is shown.
	Committed struct {
		URL string
		// Loader is that of the document's requests.
		Loader string
		// Restored says that it came out of the back/forward cache.
		Restored bool
		// Failed is the address that was asked for, where the browser shows its own error page instead.
		Failed string
	}
	// Parsed is DOMContentLoaded.
	Parsed struct{}
	// LoadStopped is the end of a navigation, with or without a new document.
	LoadStopped struct{}
)

// Other navigation.
type (
	// Moved is a change of address within the top document.
	Moved struct{ URL string }
	// FrameCommitted says that a frame shows a new document.
	FrameCommitted struct{ URL string }
	// NeverCached says that the page that was gone back to rules the back/forward cache out.
	NeverCached struct{}
)

// Dialog blocks the page until it is answered.
type Dialog struct {
	Kind    DialogKind
	Message string
	Answer  func(accept bool)
}

// DialogKind is what opened a dialog.
type DialogKind string

// The kinds of dialog, as both protocols spell them.
const (
	Alert        DialogKind = "alert"
	Confirm      DialogKind = "confirm"
	Prompt       DialogKind = "prompt"
	BeforeUnload DialogKind = "beforeunload"
)

// RequestKind is what a request is for.
type RequestKind int

// The kinds of request. Asset is a style sheet, an image or a font.
const (
	Other RequestKind = iota
	Document
	Script
	Fetch
	XHR
	Asset
	// Startup is that of a frame, a WebSocket or a worker, which is waited for as a request is.
	Startup
)

// Requests. Each hop of a redirect is a Request with the same ID, and only the last has a Response.
type (
	// Request is sent.
	Request struct {
		ID, URL, Method string
		Kind            RequestKind
		// Loader stands for the document that made it. A worker's script has none.
		Loader string
		Frame  string
		// Worker is set if a worker made it.
		Worker Realm
	}
	// Response is the arrival of a request's headers.
	Response struct {
		ID   string
		Kind RequestKind
		// ForTop says that the request is the top frame's.
		ForTop   bool
		Status   int
		MIMEType string
		Headers  http.Header
	}
	// RequestEnded has an Error if the request failed.
	RequestEnded struct {
		ID, Error string
		Canceled  bool
	}
	// Paused is an intercepted request, which waits for one of its functions to be called.
	Paused struct {
		URL     string
		Headers http.Header
		// ForPage says that it asks for the top document.
		ForPage bool
		// Continue sends it, with other headers unless they are nil. Those hold for one hop.
		Continue func(headers http.Header)
		// Answer gives it a 200 without asking the server.
		Answer func(headers http.Header, body string)
	}
)

// Realms.
type (
	// DocumentCreated comes before any other event of the document's realm.
	DocumentCreated struct {
		Realm         Realm
		Frame, Origin string
		InFrame       bool
	}
	// WorkerReady says that a worker has its agent.
	WorkerReady struct{ Realm Realm }
	// WorkerGone says that a worker has stopped, and will report no end of its requests.
	WorkerGone struct{ Realm Realm }
)

// What scripts say. At is the innermost place with an address from which it was reported, if there is one.
type (
	// Thrown is an uncaught exception or an unhandled rejection.
	Thrown struct {
		ID        string
		Realm     Realm
		Rejection bool
		Message   string
		Stack     source.Stack
		At        source.Frame
	}
	// Handled withdraws a Thrown.
	Handled struct{ ID string }
	// Console is a call of one of the console's methods, such as "error".
	Console struct {
		Realm        Realm
		Method, Text string
		// Error is the message of the first argument that is an Error. Stack is then that error's.
		Error string
		Stack source.Stack
		At    source.Frame
	}
	// Notice is a message of the browser's own.
	Notice struct{ Level, Text string }
	// Report is what the agent sent.
	Report struct {
		Realm   Realm
		Payload string
	}
)
