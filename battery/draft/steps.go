package draft

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/yamlfile"
)

var (
	passwordField = regexp.MustCompile(`(?i)passw|pwd|secret|token`)
	documentStart = regexp.MustCompile(`(?m)^--- *$`)
)

// Steps is what a person does, as a file gives it. The zero value has none.
type Steps struct {
	// Notes say what a recording held that no step can.
	Notes []string

	file  string
	given runner.Rehearsal
	// text is the steps as a YAML list, as their author wrote it if there is one.
	text string
}

// Login is the steps that sign a visitor in.
type Login = Steps

// ReadLogin is ReadSteps for a login. A recording of one in which no field is named as a password has the last taken for it.
func ReadLogin(file string) (Login, error) { return readSteps(file, true) }

// ReadSteps reads a YAML list of steps, or an export of Chrome DevTools' Recorder. A mistake is a *yamlfile.Error.
func ReadSteps(file string) (Steps, error) { return readSteps(file, false) }

func readSteps(file string, isLogin bool) (Steps, error) {
	text, err := yamlfile.ReadFile(file)
	if err == nil {
		text, err = yamlfile.Text(file, text)
	}
	switch {
	case err != nil:
		return Steps{}, err
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")):
		return readRecording(file, text, isLogin)
	case scriptExport.Match(text):
		return Steps{}, &yamlfile.Error{File: file, Cause: "is a script: in the Recorder, export the recording as JSON"}
	}
	return readList(file, text)
}

var scriptExport = regexp.MustCompile(`(?m)^(const|import) .*puppeteer`)

func readList(file string, text []byte) (Steps, error) {
	var list []battery.Step
	doc, err := yamlfile.Decode(file, text, &list, yamlfile.Options{})
	if err != nil {
		return Steps{}, err
	}
	if len(list) == 0 {
		return Steps{}, &yamlfile.Error{File: file, Cause: "has no steps"}
	}
	for i, step := range list {
		if fill := step.Fill; fill != nil && fill.Text != "" && passwordField.MatchString(fill.Selector) {
			return Steps{}, doc.Errorf(fmt.Sprintf("[%d].fill.text", i), "looks like a password, which would end up in the battery: write secret: NAME in its place")
		}
	}
	steps := stepsOf(list)
	steps.file, steps.text = file, strings.TrimRight(documentStart.ReplaceAllString(string(text), ""), "\n")+"\n"

	err = steps.validate()
	if mistake, ok := errors.AsType[*yamlfile.Error](err); ok {
		mistake.File, mistake.Line, mistake.Cause = file, max(mistake.Line-1, 1), strings.TrimPrefix(mistake.Cause, "fallback")
	}
	return steps, err
}

func stepsOf(list []battery.Step) Steps {
	var steps Steps
	for _, step := range list {
		steps.given.Steps = append(steps.given.Steps, runner.Choices{step})
		steps.text += "- " + stepText(step) + "\n"
	}
	return steps
}

// validate holds the steps to a driver's rules, which only a battery folder can be held to. A fallback has those that all steps share.
func (s Steps) validate() error {
	dir, err := os.MkdirTemp("", "watcher-steps-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := writeFiles(dir, map[string]string{"contract.json": `{"webmcp": {"any": {}}}`, "driver.yaml": s.section("fallback")}); err != nil {
		return err
	}
	_, err = battery.Read(dir)
	return err
}

// List returns the steps, each in its preferred spelling.
func (s Steps) List() []battery.Step {
	var list []battery.Step
	for _, choices := range s.given.Steps {
		list = append(list, choices[0])
	}
	return list
}

// YAML returns the steps as a list, as a driver takes them.
func (s Steps) YAML() string { return s.text }

// EndsInSee reports whether the steps say what shows that they worked.
func (s Steps) EndsInSee() bool { return len(s.given.Steps) > 0 && s.given.EndsInSee() }

// needsRehearsal is true of steps that only a browser can finish.
func (s Steps) needsRehearsal() bool {
	return len(s.given.Steps) > 0 && (s.given.Recorded || !s.EndsInSee())
}

// Secrets returns the names of the secrets that the steps type, sorted.
func (s Steps) Secrets() []string {
	var names []string
	for _, step := range s.List() {
		if step.Fill != nil && step.Fill.Secret != "" {
			names = append(names, step.Fill.Secret)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// section is a driver's key with the steps, or empty if there are none.
func (s Steps) section(key string) string {
	if s.text == "" {
		return ""
	}
	return key + ":\n  " + strings.ReplaceAll(strings.TrimSuffix(s.text, "\n"), "\n", "\n  ") + "\n"
}

// stepText writes a step as YAML on one line, with no braces around it.
func stepText(step battery.Step) string {
	selector := quoteSelector(step.Selector())
	with := func(action, key, value string) string {
		return fmt.Sprintf("%s: {selector: %s, %s: %s}", action, selector, key, value)
	}
	switch {
	case step.Goto != "":
		return "goto: " + Quote(step.Goto)
	case step.Fill != nil && step.Fill.Secret != "":
		return with("fill", "secret", Quote(step.Fill.Secret))
	case step.Fill != nil:
		return with("fill", "text", Quote(step.Fill.Text))
	case step.Select != nil:
		return with("select", "option", Quote(step.Select.Option))
	case step.Check != nil:
		return with("check", "checked", strconv.FormatBool(step.Check.Checked))
	case step.Press != nil && step.Press.Selector != "":
		return with("press", "key", Quote(step.Press.Key))
	case step.Press != nil:
		return "press: " + Quote(step.Press.Key)
	case step.See != nil && step.See.Text != "":
		return with("see", "text", Quote(step.See.Text))
	case step.See != nil:
		return "see: " + selector
	case step.Gone != "":
		return "gone: " + selector
	case step.Back:
		return "back"
	case step.Dialog != "":
		return "dialog: " + string(step.Dialog)
	case step.ClickText != "":
		return with("click", "text", Quote(step.ClickText))
	}
	return "click: " + selector
}

// stepsInLine writes steps as a YAML list on one line.
func stepsInLine(steps []battery.Step) string {
	var texts []string
	for _, step := range steps {
		if step.Back {
			texts = append(texts, stepText(step))
		} else {
			texts = append(texts, "{"+stepText(step)+"}")
		}
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// quoteSelector spares a selector's own quotes their backslashes.
func quoteSelector(selector string) string {
	needsEscape := strings.ContainsFunc(selector, func(r rune) bool { return r == '\'' || !strconv.IsPrint(r) })
	if needsEscape || !strings.ContainsAny(selector, `"\`) {
		return Quote(selector)
	}
	return "'" + selector + "'"
}
