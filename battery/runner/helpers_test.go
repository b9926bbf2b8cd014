package runner_test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/example"
	"webmcp-watcher/example/server"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/testenv"
)

const (
	none, polyfill, native, mcp = battery.None, battery.Polyfill, battery.Native, battery.MCP

	// patient is the timeout where nothing should time out, and brief where something must.
	patient, brief = time.Minute, 4 * time.Second
)

// shared spares most tests the start of a browser.
var shared = runner.New(runner.Options{})

// The test binary doubles as the example's server on stdio.
func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_SERVER") != "" {
		_ = server.Serve(context.Background())
		return
	}
	defer shared.Close()
	m.Run()
}

func ownRunner(t *testing.T, options runner.Options) *runner.Runner {
	r := runner.New(options)
	t.Cleanup(r.Close)
	return r
}

func readBattery(t testing.TB, files fs.FS) *battery.Battery {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	b, err := battery.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func script(t testing.TB, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func exampleJob(t testing.TB, modes ...battery.Mode) runner.Job {
	return runner.Job{
		Site:    runner.Site{Files: example.Site(), Effects: true, Timeout: patient, Settle: 300 * time.Millisecond},
		Battery: readBattery(t, example.Battery()),
		Environment: runner.Environment{
			Browser:  runner.Browser{Path: testenv.HeadlessShell(t)},
			Polyfill: runner.Polyfill{Label: "w3c", Script: script(t, testenv.Polyfill(t))},
			Server:   &runner.Server{Command: os.Args[:1], Env: map[string]secret.String{"BE_THE_SERVER": "1"}},
		},
		Modes: modes,
	}
}

func edited(t *testing.T, files fs.FS, name, from, to string) fs.FS {
	t.Helper()
	files, err := example.Edit(files, name, from, to)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// prelude starts each test page. It is one line, so that the page's own text starts on line 1.
const prelude = `<!doctype html><link rel="icon" href="data:,"><script>` +
	`const tool = (name, execute = () => "ok", options) => document.modelContext?.registerTool({name, description: name, execute}, options);` +
	`</script>`

// fixture is a small site and its battery.
type fixture struct {
	page  string
	files map[string]string
	// tools is short for a contract that freezes these names on the page, and nothing about them.
	tools, contract      string
	cases, driver, known string
}

func (f fixture) job(t *testing.T, modes ...battery.Mode) runner.Job {
	t.Helper()
	if f.contract == "" {
		f.contract = `{"webmcp": {"` + strings.Join(strings.Fields(f.tools), `": {}, "`) + `": {}}}`
	}
	job := exampleJob(t, modes...)
	job.Battery = readBattery(t, folder(map[string]string{"contract.json": f.contract, "cases.yaml": f.cases, "driver.yaml": f.driver, "known.yaml": f.known}))
	site := folder(f.files)
	site["index.html"] = &fstest.MapFile{Data: []byte(prelude + f.page)}
	job.Site.Files = site
	return job
}

func folder(files map[string]string) fstest.MapFS {
	all := fstest.MapFS{}
	for name, text := range files {
		if text != "" {
			all[name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	return all
}

// host moves a job's site to a server of the test's own, and returns the mux for its other routes.
func host(t *testing.T, job *runner.Job) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServerFS(job.Site.Files))
	job.Site.Files, job.Site.URL = nil, serve(t, mux.ServeHTTP)
	return mux
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	site := httptest.NewServer(handler)
	t.Cleanup(func() { site.CloseClientConnections(); site.Close() })
	return site.URL
}

// run also holds each result to what all of them promise.
func run(t *testing.T, r *runner.Runner, job runner.Job) runner.Result {
	t.Helper()
	var told []string
	also := job.OnVerdict
	job.OnVerdict = func(v battery.Verdict) {
		told = append(told, fmt.Sprint(v.Mode, v.ID, v.Status, v.Detail))
		if also != nil {
			also(v)
		}
	}
	result := r.Run(t.Context(), job)
	var kept []string
	for _, v := range result.Verdicts {
		kept = append(kept, fmt.Sprint(v.Mode, v.ID, v.Status, v.Detail))
		isCase := slices.ContainsFunc(job.Battery.Cases, func(c battery.Case) bool { return c.ID == v.ID })
		faulty := v.Status == battery.Fail || v.Status == battery.Known
		if v.Status == "" || v.Detail == "" || strings.Contains(v.Detail, "\n") || faulty != (v.Fault != "") || isCase != (v.Tool != "") {
			t.Errorf("ill-formed verdict: %+v", v)
		}
	}
	if job.Site.Parallel || job.Battery.HasLogin() {
		slices.Sort(told)
		slices.Sort(kept)
	}
	if !slices.Equal(told, kept) {
		t.Errorf("OnVerdict had %q, but the result has %q", told, kept)
	}
	return result
}

// describe gives a verdict as "c1 fail/effect: detail · note".
func describe(v battery.Verdict) string {
	status := strings.TrimSuffix(string(v.Status)+"/"+string(v.Fault), "/")
	parts := []string{v.ID + " " + status + ": " + v.Detail}
	for _, w := range v.Warnings {
		parts = append(parts, "warning: "+w.Text)
	}
	return strings.Join(append(parts, v.Notes...), " · ")
}

func summary(result runner.Result) string {
	var text strings.Builder
	for _, v := range result.Verdicts {
		fmt.Fprintf(&text, "\n[%s] %s", v.Mode, describe(v))
	}
	return text.String()
}

// want checks each mode of a result. Each line is the start of a verdict as describe gives it,
// in which * stands for any text, and the id * for every check. A check with no line must pass.
func want(t *testing.T, result runner.Result, lines ...string) {
	t.Helper()
	unused := slices.Clone(lines)
	for _, v := range result.Verdicts {
		line := v.ID + " pass"
		if i := slices.IndexFunc(lines, func(l string) bool { return strings.HasPrefix(l, v.ID+" ") || strings.HasPrefix(l, "* ") }); i >= 0 {
			line = lines[i]
		}
		unused = slices.DeleteFunc(unused, func(l string) bool { return l == line })
		rest := describe(v)
		for i, part := range strings.Split(line, "*") {
			before, after, found := strings.Cut(rest, part)
			if rest = after; !found || i == 0 && before != "" {
				t.Errorf("[%s] want %q, got:%s", v.Mode, line, summary(result))
				return
			}
		}
	}
	if len(unused) > 0 || len(result.Verdicts) == 0 {
		t.Errorf("no verdict for %q in:%s", unused, summary(result))
	}
}

func ids(result runner.Result) string {
	var all []string
	for _, v := range result.Verdicts {
		all = append(all, string(v.Mode)+":"+v.ID)
	}
	return strings.Join(all, " ")
}

// scenario is a fixture with the verdicts that it must get in each of its modes, native by default.
type scenario struct {
	fixture
	modes   []battery.Mode
	timeout time.Duration
	want    []string
}

func play(t *testing.T, scenarios map[string]scenario) {
	t.Parallel()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := s.job(t, native)
			if s.modes != nil {
				job.Modes = s.modes
			}
			if s.timeout > 0 {
				job.Site.Timeout = s.timeout
			}
			want(t, run(t, shared, job), s.want...)
		})
	}
}

var bothEngines = []battery.Mode{polyfill, native}
