package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"webmcp-watcher/watcher/report"
)

// The number is in the source, since go install from a clone knows none.
//
//go:embed VERSION
var versionFile string

// release replaces that number when a package is built, with -ldflags "-X main.release=1.2.3".
var release string

func version() string { return cmp.Or(release, strings.TrimSpace(versionFile)) }

// commit is the one that this program was built from, or "" outside a checkout.
func commit() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("%.7s", setting.Value)
			}
		}
	}
	return ""
}

func versionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Long:    "Print the version. The JSON has version, commit, go and platform.",
		Example: "  watcher version --format json",
		Args:    cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		build := struct {
			Version  string `json:"version"`
			Commit   string `json:"commit,omitempty"`
			Go       string `json:"go"`
			Platform string `json:"platform"`
		}{version(), commit(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
		if *format == formatJSON {
			return report.JSON(a.stdout, build)
		}
		details := strings.TrimSuffix(build.Go+", "+build.Platform+", "+build.Commit, ", ")
		_, err := fmt.Fprintf(a.stdout, "watcher %s (%s)\n", build.Version, details)
		return err
	}
	return cmd
}
