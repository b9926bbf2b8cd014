package lab

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/example"
	"webmcp-watcher/internal/confine"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/watcher/record"
)

const (
	installScript = `mkdir -p node_modules/{{package}} && echo '{"version": "{{version}}"}' > node_modules/{{package}}/package.json`
	buildScript   = `mkdir -p dist && cp node_modules/hooks/package.json dist/index.html`
	keepInUI      = ` && mkdir -p ui/node_modules/hooks && cp package.json ui && echo '{"version": "1.0.0"}' > ui/node_modules/hooks/package.json`
	onNewRelease  = `grep -q 2.0.0 node_modules/hooks/package.json`
)

// builtBy is a site whose build on hooks 2.0.0 is made by scripts.
func builtBy(t *testing.T, install, build string) Site {
	dir := filepath.Dir(write(t, filepath.Join(t.TempDir(), "package.json"), `{"dependencies": {"hooks": "1.0.0"}}`))
	return Site{Name: "shop", Target: runner.Site{URL: "https://shop.example/cart?q=1"}, App: &App{
		Dir: dir, Packages: []string{"hooks"}, Install: []string{"sh", "-c", install}, Build: []string{"sh", "-c", build}, Dist: "dist",
		Env: map[string]secret.String{"TOKEN": "s3cret-token"}, Unconfined: true,
	}}
}

var hooks2 = record.Packages{{Name: "hooks", Locked: "1.0.0", Version: "2.0.0"}}

// tryBuild returns the site that a run would get, or else the first verdict that stands in for the run.
func tryBuild(t *testing.T, l *Lab, site Site) (bench Bench, served runner.Site, first battery.Verdict) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, example.Battery()))
	b, err := battery.Load(dir)
	must(t, err)
	bench = l.Build(t.Context(), site, Recipe{Packages: hooks2}, nil)
	t.Cleanup(func() { bench.Close() })
	result := bench.Try(t.Context(), runner.Job{Site: site.Target, Battery: b, Modes: []battery.Mode{battery.Native}}, func(_ context.Context, job runner.Job) runner.Result {
		served = job.Site
		return runner.Result{Verdicts: []battery.Verdict{{Status: battery.Pass}}}
	})
	return bench, served, result.Verdicts[0]
}

func TestABuildStandsInForTheSiteAndLeavesTheSourceAlone(t *testing.T) {
	l, _ := newLab(t)
	outside := write(t, filepath.Join(t.TempDir(), "notes"), "private")
	site := builtBy(t, installScript, buildScript+" && ln -s "+outside+" dist/link")
	site.Target.Reset, site.Target.Headers = &runner.Reset{URL: "/reset"}, map[string]secret.String{"X-Key": "k"}
	before := l.ReadApp(t.Context(), site).Stamp

	_, served, verdict := tryBuild(t, l, site)
	if verdict.Status != battery.Pass {
		t.Fatal(verdict.Detail)
	}
	if page, _ := fs.ReadFile(served.Files, "index.html"); !strings.Contains(string(page), "2.0.0") || served.URL != "" || served.Start != "/cart?q=1" {
		t.Errorf("it serves %q at %s%s", page, served.URL, served.Start)
	}
	if served.StandsInFor.String() != site.Target.URL || served.BuiltOn["hooks"] != "2.0.0" {
		t.Errorf("it stands in for %s, on %v", served.StandsInFor, served.BuiltOn)
	}
	if reset := served.Reset; reset.URL != "https://shop.example/reset" || reset.Headers["X-Key"] != "k" {
		t.Errorf("the reset is %+v", reset)
	}
	if _, err := fs.ReadFile(served.Files, "link"); err == nil {
		t.Error("a link serves a file outside the copy")
	}
	if l.ReadApp(t.Context(), site).Stamp != before || Stamp(filepath.Join(site.App.Dir, "node_modules")) != "" {
		t.Error("the source was written to")
	}
}

func TestWithoutDistTheServeCommandRunsConfinedInTheCopy(t *testing.T) {
	l, _ := newLab(t)
	site := builtBy(t, installScript, buildScript)
	site.App.Dist, site.Target.Serve = "", &runner.Serve{Command: []string{"serve", site.App.Dir + "/dist"}, Dir: site.App.Dir}
	_, served, _ := tryBuild(t, l, site)
	serve := served.Serve
	if serve.Dir == site.App.Dir || serve.Command[len(serve.Command)-1] != serve.Dir+"/dist" || confine.Available() == nil && serve.Command[1] != confine.Subcommand {
		t.Errorf("it runs %q in %s", serve.Command, serve.Dir)
	}
}

func TestWithoutABuildCommandAnOldBuildIsNotServed(t *testing.T) {
	l, _ := newLab(t)
	site := builtBy(t, installScript, "")
	site.App.Build, site.App.Dist, site.Target.Serve = nil, "", &runner.Serve{Command: []string{"preview"}, Dir: site.App.Dir}
	write(t, filepath.Join(site.App.Dir, "package.json"), `{"scripts": {"build": "`+buildScript+`"}, "dependencies": {"hooks": "1.0.0"}}`)
	write(t, filepath.Join(site.App.Dir, "dist", "index.html"), "an old build")
	_, served, verdict := tryBuild(t, l, site)
	if verdict.Status != battery.Pass {
		t.Fatal(verdict.Detail)
	}
	if page, _ := os.ReadFile(filepath.Join(served.Serve.Dir, "dist", "index.html")); !strings.Contains(string(page), "2.0.0") {
		t.Errorf("it serves %q", page)
	}
}

func TestWhatTheAppCopiesOutOfAPackageOnInstallIsCopiedAgain(t *testing.T) {
	l, _ := newLab(t)
	site := builtBy(t, installScript, "mkdir dist && cat first second > dist/index.html")
	const vendor = "cp node_modules/hooks/package.json "
	write(t, filepath.Join(site.App.Dir, "package.json"),
		`{"scripts": {"postinstall": "`+vendor+`first", "prepare": "`+vendor+`second && exit 1"}, "dependencies": {"hooks": "1.0.0"}}`)
	write(t, filepath.Join(site.App.Dir, "first"), "1.0.0")
	write(t, filepath.Join(site.App.Dir, "second"), "1.0.0")
	_, served, verdict := tryBuild(t, l, site)
	if verdict.Status != battery.Pass {
		t.Fatal(verdict.Detail)
	}
	if page, _ := fs.ReadFile(served.Files, "index.html"); strings.Count(string(page), "2.0.0") != 2 {
		t.Errorf("it serves %q", page)
	}
}

func TestOnlyABuildThatWorksOnTheLockedVersionsBlamesARelease(t *testing.T) {
	for name, test := range map[string]struct {
		install, build string
		status         battery.Status
		says           string
	}{
		"a type error":         {installScript, onNewRelease + ` && echo "$PWD/src/a.ts(3,1): error TS2305 $TOKEN" && exit 2; ` + buildScript, battery.Fail, "the build fails: src/a.ts(3,1): error TS2305"},
		"a broken source":      {installScript, "echo no such file; exit 1", battery.Error, "on the locked versions, the build fails: no such file"},
		"a killed build":       {installScript, onNewRelease + " && kill -9 $$; " + buildScript, battery.Error, "did not finish"},
		"a failed install":     {"echo no network; exit 1", buildScript, battery.Error, "no network"},
		"an idle install":      {"true", buildScript, battery.Error, `left hooks at "1.0.0"`},
		"a workspace's copy":   {installScript + keepInUI, buildScript, battery.Error, "the workspace ui kept its own version of hooks"},
		"a build of elsewhere": {installScript, "touch other", battery.Error, "wrote nothing to dist"},
	} {
		t.Run(name, func(t *testing.T) {
			l, _ := newLab(t)
			site := builtBy(t, test.install, test.build)
			write(t, filepath.Join(site.App.Dir, "dist", "index.html"), "an old build")
			if _, _, v := tryBuild(t, l, site); v.Status != test.status || !strings.Contains(v.Detail, test.says) || strings.Contains(v.Detail, "s3cret") {
				t.Errorf("got %s: %s", v.Status, v.Detail)
			}
		})
	}
}

func TestABuildCannotWriteToTheSource(t *testing.T) {
	l, _ := newLab(t)
	// The path is in a file, since one in a command would be moved to the copy.
	site := builtBy(t, installScript, `touch "$(cat original)/new" && `+buildScript)
	write(t, filepath.Join(site.App.Dir, "original"), site.App.Dir)
	site.App.Unconfined = false
	want := "Permission denied"
	if confine.Available() != nil {
		want = "cannot be confined here"
	}
	if _, _, v := tryBuild(t, l, site); !strings.Contains(v.Detail, want) {
		t.Errorf("got %s: %s", v.Status, v.Detail)
	}
}

func TestABuildIsReusedUntilItsSourceOrSettingsChangeAndIsThenPruned(t *testing.T) {
	l, _ := newLab(t)
	site := builtBy(t, installScript, buildScript)
	build := func() (record.Conditions, string) {
		bench, _, _ := tryBuild(t, l, site)
		must(t, bench.Close())
		return record.Conditions{Source: bench.Source, Packages: hooks2}, filepath.Join(bench.app.box.dir, "dist", "index.html")
	}
	on, page := build()
	made := Stamp(page)
	must(t, l.Prune([]record.Conditions{on}))
	if build(); made == "" || Stamp(page) != made {
		t.Error("it was built again")
	}
	site.App.Env["TOKEN"] = "another"
	if build(); Stamp(page) == made {
		t.Error("it outlived its settings")
	}
	write(t, filepath.Join(site.App.Dir, "src", "new.js"), "")
	on, newPage := build()
	if must(t, l.Prune([]record.Conditions{on})); Stamp(page) != "" || Stamp(newPage) == "" {
		t.Errorf("after pruning, the old build is %q and the new one %q", Stamp(page), Stamp(newPage))
	}
}

func TestWhereTheSourceImportsAPackageIsKnown(t *testing.T) {
	l, _ := newLab(t)
	site := builtBy(t, installScript, buildScript)
	for name, text := range map[string]string{
		"dist/old.js": `import "hooks"`, "README.md": `import "hooks"`, "src/a.js": `import "hooks-extra"`, "src/tools.tsx": "// Tools.\r\nimport {use} from 'hooks/react'",
	} {
		write(t, filepath.Join(site.App.Dir, name), text)
	}
	if bench, _, _ := tryBuild(t, l, site); bench.ImportedAt["hooks"] != "src/tools.tsx:2" {
		t.Errorf("got %v", bench.ImportedAt)
	}
}
