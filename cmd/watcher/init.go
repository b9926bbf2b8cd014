package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/draft"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/watcher/lab"
)

type initRequest struct {
	newSite
	login, fallback, evals, spec string
	pages                        int
	safe                         []string
	// args is the command line, for repeating it with more flags.
	args []string
}

func initCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [URL|DIR] [-- MCP COMMAND...]",
		Short: "Write a config and a sealed first battery for a site",
		Long: `Finds the tools that a site offers, and writes config.yaml and battery/ in this folder, or beside
the file that --config names. It follows the site's own links, and presses no button. It calls the
tools that say they are read-only, and leaves a commented-out case for each of the others. At a
login page it drafts login.yaml, and prints the command that uses it. It never overwrites a file.

Secrets stay in the environment: give each as '${VARIABLE}', in single quotes.
Give a header or cookie that is no secret as 'consent=${CONSENT:-yes}'.

With a battery written, it exits 0 if that passes, 1 if a check fails or the browser refuses a tool,
and 3 if a mode was inconclusive. With nothing written, it exits 1 if no page has a tool or the site
asks for a login, 3 if the browser, page, login, fallback, server or polyfill did not work, and 64 if
a flag or file is bad or a file is in the way.

The JSON has the keys of battery's, and config, battery, polyfill, tools, cases, to_do, refused and
no_server_call_worked. For a page it adds origin_trial (none, checked or unchecked), pages, routes,
not_visited, spa, ready and login.`,
		Example: `  watcher init https://staging.example.org/
  watcher init ./dist --safe search_products --fallback recording.json
  watcher init ./public -- node server.mjs
  watcher init 'http://localhost:{{port}}/' --serve 'npm run preview -- --port {{port}}'
  watcher init -- node server.mjs
  watcher init --mcp-url https://staging.example.org/mcp --mcp-oauth
  watcher init https://staging.example.org/ --login login.yaml --secret 'password=${SHOP_PASSWORD}'`,
		Args: func(cmd *cobra.Command, args []string) error {
			pages, command := splitAtDash(cmd, args)
			if hasServer := len(command) > 0 || cmd.Flags().Changed("mcp-url"); len(pages) > 1 || len(pages) == 0 && !hasServer {
				return errors.New("give one URL or folder, and an MCP server's command, if there is one, after --")
			}
			return nil
		},
	}
	var r initRequest
	format, flags := formatFlag(cmd), cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.name, "name", "", "the site's `NAME` (default its host or folder)")
	flags.StringVar(&r.start, "start", "", "the `PAGE` to open in DIR, such as /shop/")
	flags.IntVar(&r.pages, "pages", 20, "follow the site's links to `N` pages at most; 1 stays on the first")
	flags.StringArrayVar(&r.safe, "safe", nil, "call this `TOOL` although it has no readOnlyHint, since it changes nothing; may be repeated")
	choiceFlag(cmd, &r.effects, "effects", "whether the fallback and the evals may change the site's data (default allow on this machine only)", "allow", "deny")
	flags.BoolVar(&r.spa, "spa", false, "answer a route that DIR has no file for with its index.html (default if the app needs it)")
	flags.StringVar(&r.serve, "serve", "", "a `COMMAND` that serves URL, split at spaces and started for each run; both may have {{port}}")
	flags.StringArrayVar(&r.headers, "header", nil, "a header for the site's origin, as `'NAME: ${VARIABLE}'`")
	flags.StringArrayVar(&r.cookies, "cookie", nil, "a cookie, as `'NAME=${VARIABLE}'`")
	flags.StringVar(&r.login, "login", "", "a `FILE` of the steps that sign in: YAML, or a Chrome DevTools recording")
	flags.StringVar(&r.fallback, "fallback", "", "a `FILE` like it, of what a person does where there is no API")
	flags.StringVar(&r.storageState, "storage-state", "", "a `FILE` of cookies and local storage, as Playwright saves them, in place of --login")
	flags.StringArrayVar(&r.secrets, "secret", nil, "a secret that steps type, as `'NAME=${VARIABLE}'`")
	flags.StringVar(&r.mcpURL, "mcp-url", "", "the `URL` of the site's MCP server")
	flags.StringArrayVar(&r.mcpHeaders, "mcp-header", nil, "a header for --mcp-url, as `'NAME: ${VARIABLE}'`")
	flags.StringArrayVar(&r.mcpEnv, "mcp-env", nil, "a variable for the MCP command, as `'NAME=${VARIABLE}'`")
	flags.BoolVar(&r.mcpOAuth, "mcp-oauth", false, "sign in to --mcp-url by OAuth, in a browser")
	flags.StringVar(&r.mcpClientID, "mcp-client-id", "", "the `ID` of an OAuth client that you have registered")
	flags.StringVar(&r.mcpClientSecret, "mcp-client-secret", "", "its secret, as `'${VARIABLE}'`; no browser is then needed")
	flags.StringVar(&r.evals, "evals", "", "import the tool calls of an evals.json `FILE`")
	flags.StringVar(&r.polyfill, "polyfill", "", "a `RELEASE` on npm, a file, or site (default the page's own, else "+config.DefaultPolyfill+")")
	flags.StringVar(&r.browser, "browser", "", "the browser's `PATH` (default one on PATH)")
	flags.StringVar(&r.timeout, "timeout", "", "the `TIME` allowed for one wait or call (default 10s)")
	flags.Var((*date)(&r.spec), "spec", "the `DATE` of the spec that the site was written against")
	_ = cmd.MarkFlagFilename("login", "yaml", "yml", "json")
	_ = cmd.MarkFlagFilename("fallback", "yaml", "yml", "json")
	_ = cmd.MarkFlagFilename("evals", "json")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		pages, command := splitAtDash(cmd, args)
		r.target, r.mcpCommand, r.file = strings.Join(pages, ""), command, cmp.Or(a.configFile, config.LocalFile)
		r.signsIn, r.args = r.login != "", os.Args[1:]
		if err := r.checkPageFlags(cmd, len(pages) > 0); err != nil {
			return err
		}
		result, err := a.initSite(cmd.Context(), r)
		if err != nil {
			return err
		}
		return cmp.Or(a.printInit(result, *format), exitFor(result.Outcome))
	}
	return cmd
}

// read checks all that can be checked before a browser starts.
func (r initRequest) read() (options draft.Options, c *config.Config, err error) {
	if err := cmp.Or(r.check(), absent(r.file), absent(r.batteryDir())); err != nil {
		return options, nil, err
	}
	if r.pages < 1 {
		return options, nil, usagef("--pages: want 1 or more")
	}
	if _, c, err = r.config(); err != nil {
		return options, nil, err
	}
	site := c.Watcher.Sites[0]
	options = draft.Options{Site: site.Target, NoPage: r.target == "", Server: site.Server, Spec: r.spec, Pages: r.pages, Safe: r.safe}
	options.Login, err = readSteps(r.login, draft.ReadLogin, site.Site)
	if err == nil {
		options.Fallback, err = readSteps(r.fallback, draft.ReadSteps, site.Site)
	}
	if r.fallback != "" && err == nil && !site.Target.Effects && !options.Fallback.EndsInSee() {
		err = usagef("%s does not end in a see, and init finds one only by taking the steps, which may change the site's data\n"+
			"Try: --effects allow, without which no run takes the fallback either", r.fallback)
	}
	if r.evals != "" && err == nil {
		options.Evals, err = draft.ReadEvals(r.evals)
	}
	return options, c, err
}

// readSteps returns no steps for no file.
func readSteps(file string, read func(string) (draft.Steps, error), site lab.Site) (draft.Steps, error) {
	if file == "" {
		return draft.Steps{}, nil
	}
	steps, err := read(file)
	if _, flags := missingSecrets(site.Name, steps.Secrets(), site.Target); err == nil && len(flags) > 0 {
		err = usagef("%s types a secret that has no value\nTry: %s", file, shell.Join(flags...))
	}
	return steps, err
}

func (r initRequest) batteryDir() string { return filepath.Join(filepath.Dir(r.file), "battery") }

func absent(name string) error {
	if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return usagef("%s is there already, and init overwrites nothing\nTry: init in an empty folder, or freeze --capture to bring a contract up to date", name)
}

func (a *app) initSite(ctx context.Context, r initRequest) (*initResult, error) {
	options, c, err := r.read()
	if err != nil {
		return nil, err
	}
	a.tellNotes(r.login, options.Login)
	a.tellNotes(r.fallback, options.Fallback)
	// All is made in a folder beside its place, and moved there once it is whole.
	stage, err := os.MkdirTemp(filepath.Dir(r.file), ".watcher-init-")
	if err != nil {
		return nil, usagef("cannot write in %s: %w", filepath.Dir(c.File), errors.Unwrap(err))
	}
	defer os.RemoveAll(stage)
	staged := filepath.Join(stage, "battery")
	if err := os.Mkdir(staged, 0o755); err != nil {
		return nil, err
	}

	l := a.newLab(c)
	defer l.Rest()
	site := c.Watcher.Sites[0].Site
	if r.needsLogin() {
		if _, err := a.signIn(ctx, c.Watcher.Sites[0], 0); err != nil {
			return nil, fmt.Errorf("nothing was written: %w", err)
		}
	}
	if !options.NoPage {
		bench := l.Build(ctx, site, lab.Recipe{}, []battery.Mode{battery.Native})
		defer bench.Close()
		options.Browser = bench.Browser
	}
	options.Progress = func(stage string) { fmt.Fprintf(a.stderr, "watcher: %s\n", stage) }
	options.Polyfill = func(pageHasOwn bool) (runner.Polyfill, error) {
		if pageHasOwn && r.polyfill == "" {
			r.polyfill, site.Polyfill = lab.OwnPolyfill, lab.OwnPolyfill
		} else if pageHasOwn && site.Polyfill != lab.OwnPolyfill {
			fmt.Fprintln(a.stderr, "watcher: the page ships its own polyfill, and --polyfill may keep that one from being tested")
		}
		bench := l.Build(ctx, site, lab.Recipe{}, []battery.Mode{battery.Polyfill})
		defer bench.Close()
		polyfill := bench.Polyfill
		if polyfill.Err != nil {
			return polyfill, fmt.Errorf("get the polyfill: %w\nTry: --polyfill with another release, or with a file", polyfill.Err)
		}
		return polyfill, nil
	}
	written, err := draft.Write(ctx, l.Runner(), staged, options)
	if err != nil {
		return nil, a.explainNoDraft(r, c, err)
	}

	r.originTrial, r.spa = checksToken(written), written.SPA
	text, _, err := r.config()
	if err == nil {
		err = install(staged, r.batteryDir(), r.file, text)
	}
	if err != nil {
		return nil, err
	}
	result := newInitResult(r, site, written)
	if page := written.Map.Login; page != nil {
		// Most who get a battery do not want the steps, so they stay out of the project's folder.
		result.Login = a.helpWithLogin(r, c, page, filepath.Join(c.CacheDir, "logins", site.Name))
	}
	return result, nil
}

func (a *app) explainNoDraft(r initRequest, c *config.Config, err error) error {
	if unknown, ok := errors.AsType[*draft.UnknownToolError](err); ok {
		return usagef("nothing was written: --safe: %v", unknown)
	}
	noTools, ok := errors.AsType[*runner.NoToolsError](err)
	if !ok {
		return fmt.Errorf("nothing was written: %w%s", err, r.signInHint(err))
	}
	var siteMap runner.SiteMap
	if explored, ok := errors.AsType[*draft.NoToolsError](err); ok {
		siteMap = explored.Map
	}
	lines := []string{"the page registers no tools, so nothing was written. What it did:"}
	for _, seen := range slices.Concat(noTools.Seen, notVisitedLines(siteMap.Unvisited, r.pages)) {
		lines = append(lines, "  "+seen)
	}
	if siteMap.Login == nil {
		lines = append(lines, "Try: mend that, or name the page that has the tools, with --login if it needs one")
	} else {
		help := a.helpWithLogin(r, c, siteMap.Login, filepath.Dir(r.file))
		lines[0] = "the site asks for a login, and registers no tools before it, so there is no battery yet. What it did:"
		lines = append(append(lines, "Its login:"), help.lines("Next, with a test account's values in place of the dots:")...)
	}
	return &exitError{code: exitFailed, err: errors.New(strings.Join(lines, "\n"))}
}

// install puts the battery and the config in place, or neither. It replaces nothing that has appeared meanwhile.
func install(staged, dir, file, text string) error {
	// Unlike the system call, os.Rename refuses even an empty folder.
	if err := os.Rename(staged, dir); err != nil {
		return cmp.Or(absent(dir), err)
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return errors.Join(cmp.Or(absent(file), err), os.Rename(dir, staged))
	}
	_, err = out.WriteString(text)
	if err = cmp.Or(err, out.Close()); err != nil {
		return errors.Join(err, os.Remove(file), os.Rename(dir, staged))
	}
	return nil
}
