package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/draft"
	"webmcp-watcher/watcher/report"
)

func stepsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "steps FILE",
		Short: "Print a Chrome DevTools recording as steps",
		Long: `Reads the JSON that the Recorder panel of Chrome's DevTools exports, and prints it as steps for a
driver's login or fallback, or for a case. A password becomes a secret's name, and is not printed.

A recording does not say which field is a password, so that is told from its name. Read what is printed.

The JSON has steps, secrets and notes.`,
		Example: `  watcher steps recording.json
  watcher steps recording.json > fallback.yaml`,
		Args: cobra.ExactArgs(1),
	}
	format := formatFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		steps, err := draft.ReadSteps(args[0])
		if err != nil {
			return err
		}
		if *format == formatJSON {
			return report.JSON(a.stdout, struct {
				Steps   []battery.Step `json:"steps"`
				Secrets []string       `json:"secrets"`
				Notes   []string       `json:"notes"`
			}{steps.List(), append([]string{}, steps.Secrets()...), append([]string{}, steps.Notes...)})
		}
		if _, err := io.WriteString(a.stdout, steps.YAML()); err != nil {
			return err
		}
		a.tellNotes(args[0], steps)
		if names := steps.Secrets(); len(names) > 0 {
			fmt.Fprintf(a.stderr, "watcher: the site's secrets in the config need a value for: %s\n", strings.Join(names, ", "))
		}
		if !steps.EndsInSee() {
			fmt.Fprintln(a.stderr, "watcher: end a login or a fallback in a see that shows that it worked; init --login and --fallback find one")
		}
		return nil
	}
	return cmd
}

func (a *app) tellNotes(file string, steps draft.Steps) {
	for _, note := range steps.Notes {
		fmt.Fprintf(a.stderr, "watcher: %s: %s\n", file, note)
	}
}
