package browser

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/source"
	"webmcp-watcher/internal/console"
)

// Limits on what is kept of a page that never stops talking.
const (
	maxProblems     = 1000
	maxConsoleLines = 100
	maxLine         = 2000
)

// Problem is a JavaScript error, or a script of the site that did not load.
type Problem struct {
	Symptom
	// Text is the message with how it came, such as "uncaught TypeError: price is undefined".
	Text string
	// At is the script and line that reported it, such as "app.js:12", with no source map applied. It may be empty.
	At string
	// Serial grows with each problem.
	Serial int

	exception int // the browser's id, by which it withdraws a rejection that is handled late
	script    bool
}

type pageLog struct {
	problems []Problem
	serial   int
	console  []string
	symptoms []Symptom
	scripts  []string
	// foreign holds the contexts of other sites' frames, whose errors are not this site's.
	foreign map[proto.RuntimeExecutionContextID]bool
}

func (l *pageLog) print(line string) {
	l.console = append(l.console, line)
	// In batches, since a page may print in a tight loop.
	if len(l.console) > 2*maxConsoleLines {
		l.console = console.Trim(l.console, maxConsoleLines)
	}
}

func (l *pageLog) add(p Problem) {
	l.serial++
	p.Serial = l.serial
	if len(l.problems) == maxProblems {
		// A flood of one ignored message must not push out another.
		if slices.ContainsFunc(l.problems, func(q Problem) bool { return q.Text == p.Text }) {
			return
		}
		l.problems = l.problems[:maxProblems-1]
	}
	l.problems = append(l.problems, p)
}

// clip bounds a text from the page. Secrets go first, since half of one would not be recognised later.
func (t *Tab) clip(text string) string {
	if len(text) <= maxLine {
		return text
	}
	text = t.options.Redactor.Replace(text)
	return strings.ToValidUTF8(text[:min(len(text), maxLine)], "") + "…"
}

func (t *Tab) onContext(e *proto.RuntimeExecutionContextCreated) {
	if e.Context == nil {
		return
	}
	if t.log.foreign == nil {
		t.log.foreign = map[proto.RuntimeExecutionContextID]bool{}
	}
	inFrame := e.Context.AuxData["frameId"].Str() != string(t.page.FrameID)
	t.log.foreign[e.Context.ID] = inFrame && originOf(e.Context.Origin) != "" && !t.own(e.Context.Origin)
}

func (t *Tab) onException(e *proto.RuntimeExceptionThrown) {
	details := e.ExceptionDetails
	if details == nil {
		return
	}
	kind := "uncaught "
	if strings.Contains(details.Text, "(in promise)") {
		kind = "unhandled rejection: "
	}
	message := t.clip(exceptionText(details))
	p := Problem{Text: kind + message, exception: details.ExceptionID}
	p.Symptom = t.stamped(Symptom{Kind: battery.ClueException, Message: message, Stack: stackOf(details.Exception, details.StackTrace)})
	if p.URL, p.At = t.reporter(details.StackTrace); p.At == "" && originOf(details.URL) != "" {
		// A syntax error has no stack.
		p.URL, p.At = details.URL, t.shorten(details.URL, details.LineNumber+1)
		p.Stack += source.Frame{URL: details.URL, Line: details.LineNumber + 1, Column: details.ColumnNumber + 1}.Stack()
	}
	innermost, _, _ := strings.Cut(string(p.Stack), "\n")
	t.log.print(strings.TrimSpace(p.Text + " " + t.clip(strings.TrimSpace(innermost))))
	if !t.log.foreign[details.ExecutionContextID] {
		t.log.add(p)
	}
}

func (t *Tab) onExceptionRevoked(e *proto.RuntimeExceptionRevoked) {
	t.log.problems = slices.DeleteFunc(t.log.problems, func(p Problem) bool { return p.exception == e.ExceptionID })
}

func (t *Tab) onConsole(e *proto.RuntimeConsoleAPICalled) {
	words := make([]string, len(e.Args))
	for i, arg := range e.Args {
		words[i] = objectText(arg)
	}
	text := t.clip(strings.Join(words, " "))
	t.log.print(string(e.Type) + ": " + text)
	if e.Type == proto.RuntimeConsoleAPICalledTypeError && !t.log.foreign[e.ExecutionContextID] {
		symptom := Symptom{Kind: battery.ClueConsoleError, Message: text, Stack: stackOf(nil, e.StackTrace)}
		// A framework that catches an error logs it among words of its own.
		if i := slices.IndexFunc(e.Args, isError); i >= 0 {
			symptom = Symptom{Kind: battery.ClueException, Message: t.clip(words[i]), Stack: stackOf(e.Args[i], e.StackTrace)}
		}
		p := Problem{Symptom: t.stamped(symptom), Text: "console.error: " + text}
		p.URL, p.At = t.reporter(e.StackTrace)
		t.log.add(p)
	}
}

// onLogEntry keeps the browser's own messages as evidence only. They include a missing favicon and a correct cancel.
func (t *Tab) onLogEntry(e *proto.LogEntryAdded) {
	if e.Entry != nil {
		t.log.print(t.clip(strings.TrimSpace(fmt.Sprintf("browser %s: %s %s", e.Entry.Level, e.Entry.Text, e.Entry.URL))))
	}
}

// scriptFailed records a script once, with the first reason given. The network's comes first and is the more exact.
func (t *Tab) scriptFailed(address, why string) {
	if !t.own(address) || slices.ContainsFunc(t.log.problems, func(p Problem) bool { return p.script && p.URL == address }) {
		return
	}
	text := fmt.Sprintf("script %s did not load: %s", t.scriptName(address), why)
	t.log.add(Problem{Symptom: t.stamped(Symptom{Kind: battery.ClueFailedRequest, Message: text, URL: address}), Text: text, script: true})
}

// reporter returns the innermost place in a stack that is the site's.
func (t *Tab) reporter(stack *proto.RuntimeStackTrace) (address, at string) {
	if stack != nil {
		for _, frame := range stack.CallFrames {
			if originOf(frame.URL) != "" {
				return frame.URL, t.shorten(frame.URL, frame.LineNumber+1)
			}
		}
	}
	return "", ""
}

func (t *Tab) shorten(address string, line int) string {
	return fmt.Sprintf("%s:%d", t.scriptName(address), line)
}

// scriptName leaves out the query and the site's own origin, which change from run to run.
func (t *Tab) scriptName(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return t.clip(address)
	}
	if !t.own(address) {
		return u.Hostname() + u.Path
	}
	return cmp.Or(strings.TrimPrefix(u.Path, "/"), "(page)")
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

// Problems returns the site's errors so far, less what a correct site also causes: the AbortError
// of a registration that it withdrew, and a tool's throw, which Chromium 150 also reports as uncaught.
func (t *Tab) Problems() []Problem {
	t.mu.Lock()
	defer t.mu.Unlock()
	excused := map[string]int{}
	for _, text := range t.api.throws {
		excused["uncaught "+text]++
	}
	for _, text := range t.api.unhandled {
		excused["unhandled rejection: "+text]++
	}
	return slices.DeleteFunc(slices.Clone(t.log.problems), func(p Problem) bool {
		if excused[p.Text]--; excused[p.Text] >= 0 {
			return true
		}
		logged := strings.HasPrefix(p.Text, "console.error: ")
		return logged && slices.ContainsFunc(t.api.withdrawals, func(text string) bool { return strings.Contains(p.Text, text) })
	})
}

// Console returns the errors and the end of the page's console.
func (t *Tab) Console() (lines []string) {
	t.locked(func() { lines = console.Trim(slices.Clone(t.log.console), maxConsoleLines) })
	return lines
}
