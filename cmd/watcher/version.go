package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"webmcp-watcher/watcher/report"
)

// release is set when a package is built, with -ldflags "-X main.release=1.2.3".
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func versionCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  watcher version --format json",
		Args:    cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		build := struct {
			Version  string `json:"version"`
			Go       string `json:"go"`
			Platform string `json:"platform"`
		}{version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
		if *format == formatJSON {
			return report.JSON(a.stdout, build)
		}
		_, err := fmt.Fprintf(a.stdout, "watcher %s (%s, %s)\n", build.Version, build.Go, build.Platform)
		return err
	}
	return cmd
}
