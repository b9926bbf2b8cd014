package main

import (
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/watcher/report"
)

// app is what every command shares. Results go to stdout; logs and progress go to stderr.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	log            *slog.Logger
	// logLevel is the least that is logged without --verbose. A command may lower it.
	logLevel slog.Level

	configFile string
	verbose    bool
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, logLevel: slog.LevelWarn}
	a.log = slog.New(slog.NewTextHandler(redactedLog{stderr}, &slog.HandlerOptions{Level: a}))
	return a
}

// redactedLog relies on a handler writing each record in one call.
type redactedLog struct{ io.Writer }

func (l redactedLog) Write(record []byte) (int, error) {
	_, err := io.WriteString(l.Writer, secret.Redact(string(record)))
	return len(record), err
}

// Level implements slog.Leveler.
func (a *app) Level() slog.Level {
	if a.verbose {
		return slog.LevelDebug
	}
	return a.logLevel
}

// configName is the file that --config names, or else the first default one that exists.
func (a *app) configName() (string, error) {
	if a.configFile != "" {
		return a.configFile, nil
	}
	return config.Find()
}

// loadConfig reads the config afresh each time. Root may come back from it as another user.
func (a *app) loadConfig() (*config.Config, error) {
	name, err := a.configName()
	if err != nil {
		return nil, err
	}
	return a.loadForCommand(name, packaged)
}

// text writes to stdout for a person to read.
func (a *app) text() *report.Text { return report.NewText(a.stdout, wantsColour(a.stdout)) }

// write prints a result as JSON, or else has it written as text.
func (a *app) write(format string, result any, text func(*report.Text)) error {
	if format == formatJSON {
		return report.JSON(a.stdout, result)
	}
	out := a.text()
	text(out)
	return out.Err()
}

func wantsColour(stream io.Writer) bool {
	return isTerminal(stream) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// near shortens a path that is within the current folder, for showing.
func near(path string) string {
	if here, err := os.Getwd(); err == nil {
		if short, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(short) {
			return short
		}
	}
	return path
}
