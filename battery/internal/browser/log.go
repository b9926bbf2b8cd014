package browser

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/connection"
	"webmcp-watcher/battery/internal/source"
	"webmcp-watcher/internal/console"
)

// Limits on what is kept of a page that never stops talking.
const (
	maxProblems     = 1000
	maxConsoleLines = 100
	maxLine         = 2000
)

// Problem is a JavaScript error, a script of the site that did not load, or a page that led its visitor astray.
type Problem struct {
	Symptom
	// Text is the message with how it came, such as "uncaught TypeError: price is undefined".
	Text string
	// At is the script and line that reported it, such as "app.js:12", with no source map applied. It may be empty.
	At string
	// Serial grows with each problem.
	Serial int

	exception string // the browser's id, by which it withdraws a rejection that is handled late
	script    bool
	muted     bool // the page kept it from the console
}

type pageLog struct {
	problems []Problem
	serial   int
	console  []string
	symptoms []Symptom
	scripts  []string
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

func (t *Tab) onThrown(e connection.Thrown) {
	kind := "uncaught "
	if e.Rejection {
		kind = "unhandled rejection: "
	}
	message := t.clip(e.Message)
	p := Problem{Text: kind + message, At: t.shorten(e.At), exception: e.ID}
	p.Symptom = t.stamped(Symptom{Kind: battery.ClueException, Message: message, Stack: e.Stack, URL: e.At.URL})
	innermost, _, _ := strings.Cut(string(p.Stack), "\n")
	t.log.print(strings.TrimSpace(p.Text + " " + t.clip(strings.TrimSpace(innermost))))
	if !t.realms.foreign[e.Realm] {
		t.log.add(p)
	}
}

func (t *Tab) onConsole(e connection.Console) {
	text := t.clip(e.Text)
	t.log.print(e.Method + ": " + text)
	if e.Method != "error" || t.realms.foreign[e.Realm] {
		return
	}
	symptom := Symptom{Kind: battery.ClueConsoleError, Message: text, Stack: e.Stack, URL: e.At.URL}
	// A framework that catches an error logs it among words of its own.
	if e.Error != "" {
		symptom.Kind, symptom.Message = battery.ClueException, t.clip(e.Error)
	}
	t.log.add(Problem{Symptom: t.stamped(symptom), Text: "console.error: " + text, At: t.shorten(e.At)})
}

// onNotice keeps the browser's own messages as evidence, since they include a missing favicon and a correct cancel.
func (t *Tab) onNotice(e connection.Notice) {
	t.log.print(t.clip("browser " + e.Level + ": " + e.Text))
	// Nothing else tells of such a module where the page catches the failure of its import(). The text ends in its address.
	if strings.HasPrefix(e.Text, "Failed to load module script") {
		t.scriptFailed(e.Text[strings.LastIndex(e.Text, " ")+1:], "the browser refused it or one of its imports")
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

func (t *Tab) shorten(at source.Frame) string {
	if at.URL == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", t.scriptName(at.URL), at.Line)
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
		if p.muted && t.log.reachedConsole(p) {
			return true
		}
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
