package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/draft"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
)

// callRequest is the command line of `watcher call`.
type callRequest struct {
	runner.Request
	site, format string
	mode         battery.Mode
	// id is that of the case to save, if ForCase.
	id          string
	expectError bool
}

func callCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "call [TOOL [JSON]]",
		Short: "List the site's tools or call one, and save the call as a case",
		Long: `Call a tool as an agent would: signed in, and on the route that has it. Without a tool, list them.

If the tool waits for the person, what appeared on the page is shown, and --person answers.
--save appends the call to the battery as a case, which freeze then seals.

The battery need not be sealed. Without effects: allow, only read-only tools are called, unless you
give --safe. --person uses the driver's steps if they fit. After --after ID, the input may use what
that case saves, and {{run}}. With --save or --after, the site's reset and the driver's cleanup apply.

An error is saved only with --expect-error, and a crash never is. It exits 1 for an unexpected error,
and 3 if the tool was left waiting for the person.

The JSON has mode, route, result, is_error, error, failure, unanswered, questions, person_steps, notes
and saved. That of a listing has tools.`,
		Example: `  watcher call
  watcher call search '{"topic": "wood"}' --save find-wood
  watcher call book '{"id": "w-301"}' --person confirm --save book
  watcher call book '{"id": "w-301"}' --person decline --click "Not now"`,
		Args: cobra.MaximumNArgs(2),
	}
	var r callRequest
	var mode, person string
	site, flags := a.siteFlag(cmd, "the `NAME` of the site, where the config has several"), cmd.Flags()
	choiceFlag(cmd, &mode, "mode", "where to call (default native, or mcp for a tool that the page lacks)", string(battery.Native), string(battery.Polyfill), string(battery.MCP))
	choiceFlag(cmd, &person, "person", "the answer to give if the tool asks", string(battery.Confirm), string(battery.Decline), string(battery.Dismiss))
	flags.StringArrayVar(&r.Clicks, "click", nil, "the `NAME` or selector of the control that gives the answer; may be repeated")
	flags.StringVar(&r.id, "save", "", "append the call to the battery as a case with this `ID`")
	flags.BoolVar(&r.expectError, "expect-error", false, "the right answer to this input is an error")
	flags.StringArrayVar(&r.After, "after", nil, "first run the case with this `ID`; may be repeated")
	flags.BoolVar(&r.Safe, "safe", false, "the call changes nothing, though the tool has no readOnlyHint")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r.site, r.format, r.mode, r.Person, r.ForCase = *site, *format, battery.Mode(mode), battery.Answer(person), flags.Changed("save")
		for _, name := range []string{"person", "click", "save", "expect-error", "after", "safe"} {
			if len(args) == 0 && flags.Changed(name) {
				return usagef("--%s needs a tool to call\nTry: watcher call, which lists them", name)
			}
		}
		if len(r.Clicks) > 0 && r.Person == "" {
			return usagef("--click needs --person, to say which answer it gives")
		}
		if err := r.readArgs(args); err != nil {
			return err
		}
		return a.call(cmd.Context(), r)
	}
	return cmd
}

func (r *callRequest) readArgs(args []string) error {
	r.Input = map[string]any{}
	if len(args) == 0 {
		return nil
	}
	if r.Tool = args[0]; r.Tool == "" {
		return usagef("the tool's name is empty")
	}
	if len(args) == 1 {
		return nil
	}
	const example = "\nTry: one JSON object in single quotes, such as '{\"topic\": \"wood\"}'"
	err := json.Unmarshal([]byte(args[1]), &r.Input)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return usagef("the input is not valid JSON, at character %d: %v%s", syntax.Offset, err, example)
	} else if err != nil || r.Input == nil {
		return usagef("the input is not a JSON object%s", example)
	}
	return nil
}

func (a *app) call(ctx context.Context, r callRequest) error {
	c, err := a.loadConfig()
	if err != nil {
		return err
	}
	site, err := siteToCall(c, r)
	if err != nil {
		return err
	}
	if err := cmp.Or(c.Lacks[site.Name], site.FetchBattery(ctx)); err != nil {
		return err
	}
	job, err := jobToCall(site, r)
	if err != nil {
		return err
	}
	l := a.newLab(c)
	defer l.Rest()
	unlock, err := a.lockSite(ctx, l, site.Name)
	if err != nil {
		return err
	}
	defer unlock()
	bench := l.Build(ctx, site.Site, lab.Recipe{}, r.modesToBuild(job.Battery))
	defer bench.Close()
	job.Environment = bench.Environment
	if r.Tool == "" {
		return a.listTools(ctx, l.Runner(), job, r)
	}
	return a.callTool(ctx, l.Runner(), job, r)
}

func siteToCall(c *config.Config, r callRequest) (watcher.Site, error) {
	sites, err := chooseSites(c, r.site)
	if err != nil {
		return watcher.Site{}, err
	}
	if len(sites) > 1 {
		return watcher.Site{}, usagef("name one of the sites with --site: %s", strings.Join(siteNames(sites), ", "))
	}
	if repo := sites[0].Repo; repo != nil && r.ForCase {
		return watcher.Site{}, usagef("the battery of %s comes from %s: save the case in a clone, with a config whose battery is the folder %s", sites[0].Name, repo.Git.URL, repo.Path)
	}
	return sites[0], nil
}

// jobToCall reads the battery without its seal, which each saved case breaks until the next freeze.
func jobToCall(site watcher.Site, r callRequest) (runner.Job, error) {
	b, err := battery.Read(near(site.Battery))
	if usesCases := r.ForCase || len(r.After) > 0; err != nil && !usesCases {
		// A mistake in the cases, such as a wrong tool, is what a user comes here to look into.
		b, err = battery.ReadForCapture(near(site.Battery))
	}
	job := runner.Job{Site: site.Target, Battery: b}
	if err != nil || r.mode == "" {
		return job, err
	}
	if !slices.Contains(b.Modes(), r.mode) {
		return job, usagef("the battery has no mode %s: its contract has no %q section", r.mode, r.mode.Surface())
	}
	job.Modes = []battery.Mode{r.mode}
	return job, nil
}

// modesToBuild spares the download of a polyfill or a browser that the call will not use.
func (r callRequest) modesToBuild(b *battery.Battery) []battery.Mode {
	switch {
	case r.mode != "":
		return []battery.Mode{r.mode}
	case b.Contract.Has(battery.ServerSurface, r.Tool) && !b.Contract.Has(battery.PageSurface, r.Tool):
		return []battery.Mode{battery.MCP}
	}
	return slices.DeleteFunc(b.Modes(), func(mode battery.Mode) bool { return mode != battery.Native && mode != battery.MCP })
}

func (a *app) listTools(ctx context.Context, tools *runner.Runner, job runner.Job, r callRequest) error {
	offered, err := tools.List(ctx, job)
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if errors.As(err, new(*runner.NoToolsError)) {
		err = &exitError{code: exitFailed, err: err}
	}
	return cmp.Or(a.writeTools(r, offered), err)
}

func (a *app) callTool(ctx context.Context, tools *runner.Runner, job runner.Job, r callRequest) error {
	newCase := draft.NewCase{ID: r.id, Job: job, Request: r.Request, ExpectError: r.expectError}
	if r.ForCase {
		if err := newCase.Check(); err != nil {
			return usagef("--save: %w", err)
		}
	}
	called, err := tools.Call(ctx, job, r.Request)
	if errors.As(err, new(*runner.RequestError)) {
		return usagef("%w", err)
	} else if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return fmt.Errorf("call %s: %w", r.Tool, err)
	}
	result := callResult{Tool: r.Tool, Called: called}
	outcome := r.outcome(called)
	if r.ForCase && called.Answered() {
		saved, err := newCase.Save(ctx, called)
		if outcome = nil; err == nil {
			result.Saved = &saved
		} else if outcome = fmt.Errorf("no case was saved: %w", err); errors.As(err, new(*draft.UnfitError)) {
			outcome = &exitError{code: exitFailed, err: outcome}
		}
	}
	return cmp.Or(a.writeCalled(r, result), outcome)
}

// outcome ends the command as a case with nothing else to expect would end.
func (r callRequest) outcome(called runner.Called) error {
	failure := func(format string, args ...any) error {
		return &exitError{code: exitFailed, err: fmt.Errorf(format, args...)}
	}
	saysNo := r.Person == battery.Decline || r.Person == battery.Dismiss
	switch {
	case called.Failure != "":
		return failure("%s: %s", r.Tool, called.Failure)
	case called.Unanswered != "" && r.Person == "":
		return fmt.Errorf("%s waits for the person; %s\nTry: add --person confirm, or --person decline", r.Tool, called.Unanswered)
	case called.Unanswered != "":
		return fmt.Errorf("%s waits for the person; %s\nTry: add --click NAME for each control to use, in order", r.Tool, called.Unanswered)
	case r.Person != "" && len(called.Questions) == 0:
		return failure("the person was never asked")
	case called.Crashed:
		return failure("%s crashed", r.Tool)
	case called.IsError && !r.expectError && !saysNo:
		return failure("%s answered with an error", r.Tool)
	case !called.IsError && r.expectError:
		return failure("%s answered with no error, though --expect-error was given", r.Tool)
	}
	return nil
}
