package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"webmcp-watcher/battery/draft"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/shell"
)

// loginHelp is what a user needs to get through a login page that init met.
type loginHelp struct {
	Address string   `json:"address"`
	Fields  []string `json:"fields"`
	// Screenshot and Steps are files. Each is empty if it could not be written.
	Screenshot string `json:"screenshot,omitempty"`
	Steps      string `json:"steps,omitempty"`
	// Variables are those that Command reads.
	Variables []string `json:"variables"`
	Command   string   `json:"command"`
}

const loginIntro = "# Drafted by watcher init from the login page's fields. init adds the last step, a see, once it has signed in.\n"

// helpWithLogin saves the page's screenshot, and drafts its steps into a folder.
func (a *app) helpWithLogin(r initRequest, c *config.Config, page *runner.LoginPage, stepsDir string) *loginHelp {
	site, login := c.Watcher.Sites[0], draft.LoginFor(page)
	help := &loginHelp{Address: page.Address, Variables: []string{}}
	for _, field := range page.Fields {
		help.Fields = append(help.Fields, strings.TrimSpace(fmt.Sprintf("%.60s (%s)", field.Name, field.Type)))
	}
	if len(page.Screenshot) > 0 {
		file := filepath.Join(c.CacheDir, "screenshots", site.Name+"-login.png")
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, page.Screenshot, 0o600)); err != nil {
			a.log.Warn("cannot save a screenshot", "error", err)
		} else {
			help.Screenshot = near(file)
		}
	}
	flags := []string{"--login", "FILE"}
	if file, err := saveBesideOthers(stepsDir, "login", loginIntro+login.YAML()); err != nil {
		a.log.Warn("cannot save the login's steps", "error", err)
	} else {
		help.Steps = near(file)
		flags[1] = help.Steps
	}
	variables, secretFlags := missingSecrets(site.Name, login.Secrets(), site.Target)
	help.Variables = append(help.Variables, variables...)
	help.Command = commandWith(r.args, append(flags, secretFlags...))
	return help
}

// saveBesideOthers overwrites nothing. A file that already has the text will do.
func saveBesideOthers(dir, name, text string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file := filepath.Join(dir, name+".yaml")
	for n := 2; ; n++ {
		out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err == nil {
			_, err = out.WriteString(text)
			return file, errors.Join(err, out.Close())
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		if there, _ := os.ReadFile(file); string(there) == text {
			return file, nil
		}
		file = filepath.Join(dir, fmt.Sprintf("%s-%d.yaml", name, n))
	}
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

// missingSecrets names a variable for each secret that has no value, and returns the flags that pass those on.
func missingSecrets(siteName string, names []string, site runner.Site) (variables, flags []string) {
	for _, name := range names {
		if site.Secrets[name] != "" {
			continue
		}
		prefix := strings.Trim(notInVariable.ReplaceAllString(strings.ToUpper(siteName), "_"), "_")
		if prefix == "" || prefix[0] <= '9' {
			prefix = "SITE"
		}
		variable := prefix + "_" + notInVariable.ReplaceAllString(strings.ToUpper(name), "_")
		variables, flags = append(variables, variable), append(flags, "--secret", name+"=${"+variable+"}")
	}
	return variables, flags
}

// commandWith adds flags to a command line of watcher's, ahead of any MCP server's command.
func commandWith(args, flags []string) string {
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	return shell.Join(slices.Concat([]string{"watcher"}, args[:end], flags, args[end:])...)
}

func (h *loginHelp) lines(next string) []string {
	lines := []string{"  page        " + h.Address, "  fields      " + strings.Join(h.Fields, ", ")}
	if h.Screenshot != "" {
		lines = append(lines, "  screenshot  "+h.Screenshot)
	}
	if h.Steps != "" {
		lines = append(lines, "  steps       "+h.Steps+", drafted from those fields")
	}
	lines = append(lines, next)
	if len(h.Variables) > 0 {
		lines = append(lines, "  export "+strings.Join(h.Variables, "=... ")+"=...")
	}
	return append(lines, "  "+h.Command)
}
