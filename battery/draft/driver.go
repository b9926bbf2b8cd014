package draft

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/yamlfile"
)

var (
	passwordField = regexp.MustCompile(`(?i)passw|pwd|secret|token`)
	documentStart = regexp.MustCompile(`(?m)^--- *$`)
)

// Login is the steps that sign a visitor in. The zero value has none.
type Login struct {
	steps []battery.Step
	// section is the driver's login key, with the steps as their author wrote them.
	section string
}

// ReadLogin reads a YAML list of steps, as under login in a driver. A mistake is a *yamlfile.Error.
func ReadLogin(file string) (Login, error) {
	text, err := yamlfile.ReadFile(file)
	if err == nil {
		text, err = yamlfile.Text(file, text)
	}
	if err != nil {
		return Login{}, err
	}
	var login Login
	doc, err := yamlfile.Decode(file, text, &login.steps, yamlfile.Options{})
	if err != nil {
		return Login{}, err
	}
	if len(login.steps) == 0 {
		return Login{}, &yamlfile.Error{File: file, Cause: "has no steps"}
	}
	for i, step := range login.steps {
		if fill := step.Fill; fill != nil && fill.Text != "" && passwordField.MatchString(fill.Selector) {
			return Login{}, doc.Errorf(fmt.Sprintf("[%d].fill.text", i), "looks like a password, which would end up in the battery: write secret: NAME in its place")
		}
	}
	steps := strings.TrimRight(documentStart.ReplaceAllString(string(text), ""), "\n")
	login.section = "login:\n  " + strings.ReplaceAll(steps, "\n", "\n  ") + "\n"

	err = login.validate()
	if mistake, ok := errors.AsType[*yamlfile.Error](err); ok {
		mistake.File, mistake.Line = file, max(mistake.Line-1, 1)
	}
	return login, err
}

// validate holds the steps to a driver's rules, which only a battery folder can be held to.
func (l Login) validate() error {
	dir, err := os.MkdirTemp("", "watcher-login-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := writeFiles(dir, map[string]string{"contract.json": `{"webmcp": {"any": {}}}`, "driver.yaml": l.section}); err != nil {
		return err
	}
	_, err = battery.Read(dir)
	return err
}

// Secrets returns the names of the secrets that the steps type, sorted.
func (l Login) Secrets() []string {
	var names []string
	for _, step := range l.steps {
		if step.Fill != nil && step.Fill.Secret != "" {
			names = append(names, step.Fill.Secret)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// driverText has every part commented out but the login and the error rule, where those are known.
func driverText(login Login, errorRule string) string {
	errorSection := "# error: '.ok == false'\n"
	if errorRule != "" {
		errorSection = "error: '" + errorRule + "'\n"
	}
	return fmt.Sprintf(driverTemplate, cmp.Or(login.section, loginTemplate), errorSection)
}

const loginTemplate = `# login:
#   - fill: {selector: "#email", text: test@example.org}
#   - fill: {selector: "#password", secret: password}
#   - click: "#sign-in"
#   - see: "#account"
`

const driverTemplate = `## How a person works this site, and what can be observed. Every part is optional.
## To use one, remove its "# " and put in your own selectors. Then: watcher freeze --reason "..."

## Steps that sign a visitor in, ending in a see. Each secret is named in the config.
%s
## An element that exists once the page can be used.
# ready: "main"

## When an ordinary result is an error, as a jq expression.
%s
## Messages that the errors check lets pass, as regular expressions.
# ignore: ["ResizeObserver loop"]

## What a person does where there is no API. Without it, mode none checks only for errors.
# fallback:
#   - fill: {selector: "#name", text: Rita}
#   - click: "#book"
#   - see: {selector: "#bookings", text: Rita}

## How a person answers a tool that asks first, for cases with person: confirm or decline.
# person:
#   confirm: [{click: "#yes"}]
#   decline: [{click: "#no"}]

## Steps or calls that undo a mode's effects, even after a failure. They may use what a case saves.
# cleanup:
#   - click: "#clear-bookings"

## Values that a case can expect by name, such as expect: {bookings: {$delta: 1}}.
# observe:
#   bookings: {js: "document.querySelectorAll('#bookings li').length"}
`
