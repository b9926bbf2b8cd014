package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/reactapp"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testrig"
	"webmcp-watcher/watcher/record"
)

// walk is what getting-started.md has its reader do.
type walk struct {
	commands []string
	// files holds, by name, those that are written by hand.
	files map[string]string
}

var codeBlock = regexp.MustCompile("(?s)```(sh|yaml)\n(.*?)```")

func readWalk(t *testing.T) walk {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "getting-started.md"))
	testrig.Must(t, err)
	w := walk{files: map[string]string{}}
	written := 0
	for _, block := range codeBlock.FindAllStringSubmatch(string(page), -1) {
		if block[1] == "sh" {
			w.commands = slices.AppendSeq(w.commands, strings.Lines(strings.ReplaceAll(block[2], "\\\n", "")))
			continue
		}
		name, text, _ := strings.Cut(block[2], "\n")
		w.files[strings.TrimPrefix(name, "# ")] = text
		written += strings.Count(text, "\n")
	}
	if len(w.commands) > 10 || written > 10 {
		t.Errorf("the walk takes %d commands and %d lines written by hand, where ten of each are promised", len(w.commands), written)
	}
	return w
}

// serveApp serves a built app as a staging site would, with its index.html for each route.
func serveApp(t *testing.T, app *reactapp.App) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if filepath.Ext(r.URL.Path) == "" {
			r.URL.Path = "/"
		}
		http.FileServer(http.Dir(app.Dist())).ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	return site.URL
}

func TestGettingStartedLeadsToABatteryThatCatchesRegressions(t *testing.T) {
	t.Parallel()
	w, r := readWalk(t), &rig{Example: testrig.Example{Folder: testrig.NewFolder(t)}, t: t}
	for name, text := range w.files {
		r.Write(name, text)
	}
	app := reactapp.Copy(t, filepath.Join(t.TempDir(), "app"))
	app.Build()
	ours := strings.NewReplacer("https://staging.example.org", serveApp(t, app), "PASSWORD=...", "PASSWORD="+reactapp.Password,
		// A loaded machine needs more than the default timeout.
		"watcher init ", "watcher init --timeout 60s --browser "+testenv.HeadlessShell(t)+" ")

	// Each command has a shell of its own, which is first given the earlier exports.
	exports := fmt.Sprintf("PATH=%q:$PATH\n", filepath.Dir(binary))
	shell := func(exit int, command string) string {
		t.Helper()
		cmd := r.command("sh", "-c", exports+command)
		output, err := cmd.CombinedOutput()
		if t.Logf("$ %s%s", command, output); cmd.ProcessState.ExitCode() != exit {
			t.Fatalf("want exit %d, got %v", exit, err)
		}
		return string(output)
	}
	var last string
	for i, command := range w.commands {
		switch command = ours.Replace(command); {
		case strings.HasPrefix(command, "export "):
			exports += command
		case i == 0:
			last = shell(1, command) // it meets the login page
		default:
			last = shell(0, command)
		}
	}
	for _, check := range []string{
		`none +fallback `, `native +book .*person: confirm;.* bookings: a change of 1`, `polyfill +decline .*person: decline;.* bookings: a change of 0`,
	} {
		if !regexp.MustCompile(`pass +` + check).MatchString(last) {
			t.Errorf("the battery lacks %s", check)
		}
	}

	for _, regression := range appRegressions {
		if regression.check != "decline" && !*whole {
			continue
		}
		file := filepath.Join(app.Dir, regression.file)
		sound, err := os.ReadFile(file)
		testrig.Must(t, err)
		app.Edit(regression.file, regression.from, regression.to)
		app.Build()
		shell(1, fmt.Sprintf("watcher battery %s --format json > report.json\n", regression.mode))
		var report struct{ Checks []record.Check }
		text := r.Read("report.json")
		testrig.Must(t, json.Unmarshal([]byte(text), &report))
		if !slices.ContainsFunc(report.Checks, func(c record.Check) bool { return c.ID == regression.check && c.Status == battery.Fail }) {
			t.Errorf("%s: %s did not fail:\n%s", regression.name, regression.check, text)
		}
		testrig.Must(t, os.WriteFile(file, sound, 0o644))
	}
}
