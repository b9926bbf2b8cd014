package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/coreos/go-systemd/v22/journal"
)

// tellSystemd does nothing where systemd did not start this process.
func (a *app) tellSystemd(lines ...string) {
	if _, err := daemon.SdNotify(false, strings.Join(lines, "\n")); err != nil {
		a.log.Warn("cannot reach systemd", "error", err)
	}
}

// feedWatchdog goes quiet while the cycle is stuck. systemd then sends SIGABRT, which logs
// every goroutine's stack, and starts the daemon again.
func (a *app) feedWatchdog(ctx context.Context, stuck func() bool) {
	period, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		a.log.Warn("cannot read the watchdog's period", "error", err)
	}
	if period == 0 {
		return
	}
	for ticks := time.Tick(period / 2); ; {
		if stuck() {
			a.log.Error("a cycle is stuck, so the watchdog will restart the daemon")
		} else {
			a.tellSystemd(daemon.SdNotifyWatchdog)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

func logsToJournal() bool {
	is, _ := journal.StderrIsJournalStream() // a garbled variable is not the journal's
	return is
}

// newJournalHandler leaves the time to the journal, and gives it the level as a priority.
func newJournalHandler(w io.Writer, level slog.Leveler) slog.Handler {
	return slog.NewTextHandler(journalLines{w}, &slog.HandlerOptions{
		Level: level,
		ReplaceAttr: func(groups []string, attr slog.Attr) slog.Attr {
			if len(groups) == 0 && attr.Key == slog.TimeKey {
				return slog.Attr{}
			}
			return attr
		},
	})
}

// journalLines relies on a TextHandler writing each record in one call, level first.
type journalLines struct{ io.Writer }

func (j journalLines) Write(line []byte) (int, error) {
	level, rest, _ := bytes.Cut(line, []byte(" "))
	priority := journal.PriInfo
	switch string(level) {
	case "level=DEBUG":
		priority = journal.PriDebug
	case "level=WARN":
		priority = journal.PriWarning
	case "level=ERROR":
		priority = journal.PriErr
	}
	_, err := fmt.Fprintf(j.Writer, "<%d>%s", priority, rest)
	return len(line), err
}
