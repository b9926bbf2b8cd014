package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"webmcp-watcher/battery/runner"
)

// splitAtDash parts init's page from its MCP server's command.
func splitAtDash(cmd *cobra.Command, args []string) (pages, command []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// checkPageFlags refuses a way to sign in to a page where there is none, since it was meant for the server.
func (s newSite) checkPageFlags(cmd *cobra.Command, pageGiven bool) error {
	if s.target != "" {
		return nil
	}
	if pageGiven {
		return usagef("the URL or folder is empty") // as when its variable is not set
	}
	for _, name := range []string{"start", "spa", "serve", "storage-state", "header", "cookie", "login", "secret", "fallback", "pages"} {
		if cmd.Flags().Changed(name) {
			return usagef("--%s is for a page, and no URL or folder is given\nTry: --mcp-header or --mcp-env for what the server needs", name)
		}
	}
	return nil
}

func (s newSite) hasOAuth() bool { return s.mcpOAuth || s.mcpClientID != "" || s.mcpClientSecret != "" }

func (s newSite) needsLogin() bool { return s.hasOAuth() && (s.mcpOAuth || s.mcpClientSecret == "") }

func (s newSite) signInHint(err error) string {
	if !runner.WantsSignIn(err) || s.hasOAuth() {
		return ""
	}
	return "\nTry: --mcp-oauth to sign in with a browser, or --mcp-header 'Authorization: Bearer ${VARIABLE}'"
}

func (s newSite) writeServer(w *configWriter) {
	if s.mcpURL == "" && len(slices.Concat(s.mcpCommand, s.mcpHeaders, s.mcpEnv)) == 0 && !s.hasOAuth() {
		return
	}
	w.line("    mcp:")
	w.value("      url", s.mcpURL)
	if len(s.mcpCommand) > 0 {
		w.command(s.mcpCommand, s.path("."))
	}
	w.secrets("      ", "headers", "--mcp-header", s.mcpHeaders)
	w.secrets("      ", "env", "--mcp-env", s.mcpEnv)
	switch {
	case s.mcpClientSecret != "" && !strings.Contains(s.mcpClientSecret, "${"):
		w.err = cmp.Or(w.err, usagef("--mcp-client-secret: the value would be written to the config, so put it in a variable and give '${VARIABLE}', in single quotes"))
	case s.mcpClientID != "" || s.mcpClientSecret != "":
		w.line("      oauth:")
		w.value("        client_id", s.mcpClientID)
		w.value("        client_secret", s.mcpClientSecret)
	case s.mcpOAuth:
		w.line("      oauth: true")
	}
}
