package main

import (
	"github.com/spf13/cobra"

	"webmcp-watcher/example/server"
	"webmcp-watcher/internal/confine"
)

// exampleServerCommand lets a config reach the example's server as ["${WATCHER_BIN}", example-server].
func exampleServerCommand(*app) *cobra.Command {
	return &cobra.Command{
		Use:    "example-server",
		Short:  "Run the example's MCP server on standard input and output",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(cmd *cobra.Command, _ []string) error { return server.Serve(cmd.Context()) },
	}
}

func confinedCommand(*app) *cobra.Command {
	return &cobra.Command{
		Use:                confine.Subcommand,
		Short:              "Restrict this process, then become another command",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE:               func(_ *cobra.Command, args []string) error { return confine.Main(args) },
	}
}
