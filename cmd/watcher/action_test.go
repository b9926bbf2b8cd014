package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/testrig"
	"webmcp-watcher/internal/yamlfile"
)

type actionFile struct {
	Name        string                       `yaml:"name"`
	Description string                       `yaml:"description"`
	Branding    map[string]string            `yaml:"branding"`
	Inputs      map[string]map[string]string `yaml:"inputs"`
	Outputs     map[string]map[string]string `yaml:"outputs"`
	Runs        struct {
		Using string `yaml:"using"`
		Steps []struct {
			Name  string            `yaml:"name"`
			ID    string            `yaml:"id"`
			If    string            `yaml:"if"`
			Uses  string            `yaml:"uses"`
			With  map[string]any    `yaml:"with"`
			Shell string            `yaml:"shell"`
			Env   map[string]string `yaml:"env"`
			Run   string            `yaml:"run"`
		} `yaml:"steps"`
	} `yaml:"runs"`
}

// runAction runs the shell steps of action.yml for a pull request, until one fails.
func (r *siteRepo) runAction(base string) (log, summary string, code int) {
	var action actionFile
	if _, err := yamlfile.Load("../../action.yml", &action, yamlfile.Options{}); err != nil {
		r.t.Fatal(err)
	}
	values := map[string]string{"github.event.pull_request.base.sha": base}
	for name, input := range action.Inputs {
		values["inputs."+name] = input["default"]
	}
	value := func(expression string) string {
		name := strings.Trim(expression, "${} ")
		if _, known := values[name]; !known {
			r.t.Fatalf("the action reads %s, which nothing sets", name)
		}
		return values[name]
	}
	temp := r.t.TempDir()
	summaryFile := filepath.Join(temp, "summary")
	for _, step := range action.Runs.Steps {
		condition := regexp.MustCompile(`^(\S+) (==|!=) ''$`).FindStringSubmatch(step.If)
		if step.Run == "" || code != 0 || step.If != "" && (value(condition[1]) == "") != (condition[2] == "==") {
			continue
		}
		outputFile := filepath.Join(temp, "output-"+step.ID)
		env := []string{"GITHUB_ACTIONS=true", "GITHUB_WORKSPACE=" + r.Dir, "RUNNER_TEMP=" + temp, "GITHUB_OUTPUT=" + outputFile, "GITHUB_STEP_SUMMARY=" + summaryFile}
		for name, expression := range step.Env {
			env = append(env, name+"="+value(expression))
		}
		var out string
		out, code = r.try(step.Run, env...)
		log += out + "\n"
		outputs, _ := os.ReadFile(outputFile)
		for line := range strings.Lines(string(outputs)) {
			name, text, _ := strings.Cut(strings.TrimSpace(line), "=")
			values["steps."+step.ID+".outputs."+name] = text
		}
	}
	text, _ := os.ReadFile(summaryFile)
	return log, string(text), code
}

func TestTheActionOnAPullRequest(t *testing.T) {
	t.Parallel()
	origin := newSiteRepo(t)
	base := origin.sh(0, "git rev-parse HEAD")
	origin.Write("description", "Counts seats.")
	origin.sh(0, "git commit -qam Reword")
	job := &siteRepo{Folder: testrig.NewFolder(t), t: t, env: origin.env}
	job.sh(0, "git clone -q --depth 1 file://"+origin.Dir+" .")

	log, summary, code := job.runAction(base)
	wantInOrder(t, log, "::stop-commands::", "FAIL", "\n::", "::\n::error title=shop%3A contract fails::contract fails in mcp: ", "description")
	wantInOrder(t, summary, "watcher: FAIL", "**Failed**", "`contract` in mcp", "description")
	if code != 1 || strings.Contains(summary, "freeze") {
		t.Errorf("exit %d\n%s", code, summary)
	}

	// A later freeze does not hide what an earlier one dropped.
	job.Write("battery/cases.yaml", "- {id: once, tool: count}\n")
	job.sh(0, "watcher freeze --drop twice --reason 'Once is enough' && watcher freeze --capture --reason Reword")
	log, summary, code = job.runAction(base)
	wantInOrder(t, summary, "watcher: PASS", "re-freezes", "`Once is enough`", "**Dropped**", "twice", "`Reword`")
	if code != 0 || strings.Contains(log, "::error") {
		t.Errorf("exit %d\n%s", code, log)
	}
	wantInOrder(t, job.sh(0, "watcher battery --format markdown 2>/dev/null"), "watcher: PASS", "Last freeze", "`Reword`")
}

func TestLocateNamesAFileOnlyWhereItsLinesAreRight(t *testing.T) {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	workspace := fstest.MapFS{
		"web/src/price.js": file(""), "node_modules/x/src/price.js": file(""), "a/src/main.js": file(""), "b/src/main.js": file(""),
		"site/app.js": file("as served"), "src/app.js": file("before the build"),
	}
	served := fstest.MapFS{"app.js": file("as served")}
	for _, row := range []struct {
		served fs.FS
		place  battery.Place
		want   string
	}{
		{nil, battery.Place{File: "../src/price.js", Mapped: true}, "web/src/price.js"},
		{nil, battery.Place{File: "src/main.js", Mapped: true}, ""},
		{served, battery.Place{File: "app.js"}, "site/app.js"},
		{nil, battery.Place{File: "src/app.js"}, ""},
	} {
		if got := locate(workspace, row.served, row.place); got != row.want {
			t.Errorf("%+v is at %q, want %q", row.place, got, row.want)
		}
	}
}
