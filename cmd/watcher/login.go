package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/oauth"
	"webmcp-watcher/internal/words"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/report"
)

const loginPatience = 10 * time.Minute

type loginResult struct {
	Site        string `json:"site"`
	Tools       int    `json:"tools"`
	Refreshable bool   `json:"refreshable"`
	TokenFile   string `json:"token_file"`
}

func loginCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Sign in to a site's MCP server by OAuth, once",
		Long: `Prints an address to open in a browser, and waits for you to sign in there. The token is kept in
the state folder and refreshed from then on; a running daemon takes it up at its next run.

If the browser is on another machine, it ends on a page that cannot load: paste that page's address here.

The JSON has site, tools, refreshable and token_file.`,
		Example: `  watcher login
  sudo watcher login --site shop`,
		Args: cobra.NoArgs,
	}
	name, format := a.siteFlag(cmd, "the site's `NAME`, if several have mcp.oauth"), formatFlag(cmd)
	port := cmd.Flags().Uint16("port", 0, "the `PORT` in the redirect address http://127.0.0.1:PORT/callback (default a free one)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := a.loadConfig()
		if err != nil {
			return err
		}
		site, err := siteToSignIn(c, *name)
		if err != nil {
			return err
		}
		result := loginResult{Site: site.Name, TokenFile: site.Server.OAuth.File}
		if result.Refreshable, err = a.signIn(cmd.Context(), site, int(*port)); err != nil {
			return err
		}
		tools, err := runner.ServerTools(cmd.Context(), *site.Server, site.Target.Timeout)
		if err != nil {
			return fmt.Errorf("signed in, but the token does not work: %w", err)
		}
		result.Tools = len(tools)
		return a.write(*format, result, func(text *report.Text) {
			text.Printf("Signed in to %s, which lists %s. The token is in %s", site.Name, words.Count(len(tools), "tool"), result.TokenFile)
			if !result.Refreshable {
				text.Printf("No refresh token came with it, so you may have to sign in again when it expires.")
			}
		})
	}
	return cmd
}

func siteToSignIn(c *config.Config, name string) (watcher.Site, error) {
	sites, err := chooseSites(c, name)
	if err != nil {
		return watcher.Site{}, err
	}
	sites = slices.DeleteFunc(slices.Clone(sites), func(site watcher.Site) bool { return site.Server == nil || site.Server.OAuth == nil })
	switch len(sites) {
	case 0:
		return watcher.Site{}, usagef("there is nothing to sign in to\nTry: add oauth: true beside the url under mcp, in %s", near(c.File))
	case 1:
		return sites[0], c.Lacks[sites[0].Name]
	}
	return watcher.Site{}, usagef("several sites have mcp.oauth\nTry: --site with one of %s", strings.Join(siteNames(sites), ", "))
}

func (a *app) signIn(ctx context.Context, site watcher.Site, port int) (refreshable bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, loginPatience)
	defer cancel()
	return runner.SignIn(ctx, *site.Server, site.Target.Timeout, oauth.Login{Port: port, Pasted: a.stdin, Show: func(address string) {
		fmt.Fprintf(a.stderr, "To sign in to %s, open this in a browser:\n\n  %s\n\nIf it ends on a page that cannot load, paste that page's address here.\n", site.Name, address)
	}})
}
