package web

import "webmcp-watcher/internal/console"

// consoleView shows a console's errors, and folds the whole of it.
type consoleView struct {
	Errors, Lines     []consoleLine
	Count, MoreErrors int
}

// consoleLine is a line, and how many times it was printed.
type consoleLine struct {
	Text  string
	Times int
}

func newConsoleView(lines []string) *consoleView {
	if len(lines) == 0 {
		return nil
	}
	view := &consoleView{Count: len(lines)}
	for _, line := range lines {
		view.Lines = appendLine(view.Lines, line)
		if console.IsError(line) {
			view.Errors = appendLine(view.Errors, line)
		}
	}
	const mostShown = 5
	view.Errors, view.MoreErrors = firstOf(view.Errors, mostShown)
	return view
}

func appendLine(lines []consoleLine, text string) []consoleLine {
	if last := len(lines) - 1; last >= 0 && lines[last].Text == text {
		lines[last].Times++
		return lines
	}
	return append(lines, consoleLine{text, 1})
}
