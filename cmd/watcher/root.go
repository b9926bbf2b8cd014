package main

import (
	"github.com/spf13/cobra"

	"webmcp-watcher/cmd/watcher/internal/config"
)

// commands lists every command, in the order that help shows them.
var commands = []func(*app) *cobra.Command{
	initCommand,
	runCommand,
	batteryCommand,
	callCommand,
	freezeCommand,
	stepsCommand,
	loginCommand,
	checkNowCommand,
	statusCommand,
	historyCommand,
	showCommand,
	ackCommand,
	bisectCommand,
	specDiffCommand,
	doctorCommand,
	demoCommand,
	completionCommand,
	versionCommand,
	exampleServerCommand,
	confinedCommand,
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "watcher",
		Short: "Say when a change upstream breaks your site's WebMCP and MCP tools",
		Long: `watcher polls the WebMCP spec, Chrome, the polyfills and the MCP SDKs. When one of them
changes, it runs your site's frozen battery on it, and says whether you are broken, what
broke you, and whether to fix or re-freeze.

Exit codes: 0 pass, 1 fail, 2 refused (a broken seal), 3 inconclusive,
64 bad usage, config or battery file, 70 a bug in watcher.`,
		Example: `  watcher demo
  watcher init https://staging.example.org/
  watcher battery`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("watcher {{.Version}}\n")
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	flags := root.PersistentFlags()
	flags.StringVar(&a.configFile, "config", "", "the config `FILE` (default ./"+config.LocalFile+", then "+config.SystemFile+")")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "log each step to standard error")
	_ = root.MarkPersistentFlagFilename("config", "yaml", "yml", "json")

	for _, command := range commands {
		root.AddCommand(command(a))
	}
	return root
}
