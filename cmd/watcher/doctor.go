package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/report"
)

type findingStatus string

const (
	findingOK findingStatus = "ok"
	// findingWarn works, or could not be proved, and leaves the exit code alone.
	findingWarn findingStatus = "warn"
	findingFail findingStatus = "fail"
)

// finding is what doctor learnt about one part of the set-up.
type finding struct {
	Check string `json:"check"`
	// Name tells apart the parts of one kind, such as sites or sources.
	Name   string        `json:"name,omitempty"`
	Status findingStatus `json:"status"`
	Detail string        `json:"detail"`
	Mend   string        `json:"mend,omitempty"`

	exit int
}

// part is what a finding is about.
type part struct{ check, name string }

func (p part) ok(format string, args ...any) finding {
	return finding{Check: p.check, Name: p.name, Status: findingOK, Detail: fmt.Sprintf(format, args...)}
}

func (p part) warn(detail, mend string) finding {
	return finding{Check: p.check, Name: p.name, Status: findingWarn, Detail: detail, Mend: mend}
}

func (p part) fail(exit int, detail, mend string) finding {
	return finding{Check: p.check, Name: p.name, Status: findingFail, Detail: detail, Mend: mend, exit: exit}
}

// doctor looks at a set-up. It calls no tool and stores no reading or verdict.
type doctor struct {
	config *config.Config
	lab    *lab.Lab
	// program starts the commands that it offers.
	program string
	found   func(finding)
}

func doctorCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to mend what is wrong",
		Long: `Checks the config, the proxy, each battery's seal, the browser and its sandbox, each polyfill,
site, MCP server and source, the state, and Slack. It calls no tool, and posts only with --send-test.

Each finding is ok, warn or fail. Only fail changes the exit code: 64 for a bad config or battery,
2 for a broken seal, 1 for a site with no tools, and 3 for the rest. It wants 30 days left on the
GitHub token.

The JSON has ok and findings, each with check, name, status, detail and mend. A check is config,
network, seal, browser, sandbox, polyfill, site, mcp, source, cache, state, database, outbox or notify.`,
		Example: "  watcher doctor\n  watcher doctor --send-test",
		Args:    cobra.NoArgs,
	}
	format := formatFlag(cmd)
	sendTest := cmd.Flags().Bool("send-test", false, "post a test message to each channel")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var findings []finding
		text := a.text()
		a.examine(cmd.Context(), *sendTest, func(f finding) {
			if cmd.Context().Err() != nil {
				return // it would blame the set-up for the interruption
			}
			if findings = append(findings, f); *format == formatText {
				printFinding(text, f)
			}
		})
		if err := cmd.Context().Err(); err != nil {
			return err
		}

		count := map[findingStatus]int{}
		for _, f := range findings {
			count[f.Status]++
		}
		var err error
		if *format == formatJSON {
			err = report.JSON(a.stdout, struct {
				OK       bool      `json:"ok"`
				Findings []finding `json:"findings"`
			}{count[findingFail] == 0, findings})
		} else {
			text.Blank()
			text.Printf("%d ok, %s, %d to mend", count[findingOK], words.Count(count[findingWarn], "warning"), count[findingFail])
		}
		return cmp.Or(err, text.Err(), gravestExit(findings))
	}
	return cmd
}

func gravestExit(findings []finding) error {
	for _, code := range []int{exitUsage, exitRefused, exitFailed, exitInconclusive} {
		if slices.ContainsFunc(findings, func(f finding) bool { return f.exit == code }) {
			return &exitError{code: code}
		}
	}
	return nil
}

func printFinding(text *report.Text, f finding) {
	const indent = "      "
	lines := strings.Split(f.Detail, "\n")
	text.Printf("%-5s %s: %s", f.Status, strings.TrimSpace(f.Check+" "+f.Name), lines[0])
	if f.Mend != "" {
		lines = append(lines, strings.Split("Try: "+f.Mend, "\n")...)
	}
	for _, line := range lines[1:] {
		text.Printf("%s%s", indent, line)
	}
}

func (a *app) examine(ctx context.Context, sendTest bool, found func(finding)) {
	c, err := a.loadConfig()
	if err != nil {
		found(part{check: "config"}.fail(exitCode(err), err.Error(), "mend that, and run this again: nothing else could be checked"))
		return
	}
	d := &doctor{config: c, lab: a.newLab(c), program: a.program(c.File), found: func(f finding) { found(withNetworkAdvice(f)) }}
	defer d.lab.Rest()

	d.checkConfig()
	d.checkNetwork(ctx)
	d.checkSites(ctx)
	d.checkSources(ctx)
	d.checkState(ctx)
	d.checkReceivers(ctx, sendTest)
}

const mendSecret = "set the variable, or give a file by the key's _file twin"

func (d *doctor) checkConfig() {
	c, file := d.config, part{check: "config"}
	d.found(file.ok("%s has %s and %s", c.File, words.Count(len(c.Watcher.Sites), "site"), words.Count(len(c.Watcher.Upstream), "source")))

	// What a site or a receiver lacks is told beside it.
	var toldLater []error
	for _, err := range c.Lacks {
		toldLater = append(toldLater, err)
	}
	for _, receiver := range c.Receivers {
		toldLater = append(toldLater, receiver.Err)
	}
	if c.CannotTest != nil && !slices.Contains(toldLater, c.CannotTest) {
		d.found(file.fail(exitUsage, c.CannotTest.Error(), mendSecret))
	}
	for _, err := range c.CannotServe {
		if !slices.Contains(toldLater, err) {
			d.found(file.warn(err.Error()+", so the daemon would not start from here", mendSecret))
		}
	}
}
