package confine_test

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/confine"
	"webmcp-watcher/internal/secret"
)

const token = "xoxb-not-for-you"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == confine.Subcommand {
		fmt.Fprintln(os.Stderr, confine.Main(os.Args[2:]))
		os.Exit(126)
	}
	m.Run()
}

func run(t *testing.T, dir string, env map[string]secret.String, argv []string) (string, error) {
	t.Helper()
	var out child.Tail
	cmd := child.Command(t.Context(), argv, env)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &out
	err := child.Run(cmd)
	return out.String(), err
}

func wrap(t *testing.T, policy confine.Policy, argv ...string) []string {
	t.Helper()
	if err := confine.Available(); err != nil {
		t.Skipf("nothing to test on this kernel: %v", err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return confine.Wrap(self, policy, argv)
}

func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	if err := os.CopyFS(root, mapFS(files)); err != nil {
		t.Fatal(err)
	}
	return root
}

func mapFS(files map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o755}
	}
	return fsys
}

func TestWhatACommandCanReach(t *testing.T) {
	root := tree(t, map[string]string{
		"etc/hosts": "open", "etc/watcher/config.yaml": token, "etc/credentials/slack": token,
		"state/watcher.db": token, "state/scratch/server.mjs": "open",
		"home/.npmrc": token, "home/.cargo/credentials.toml": token,
		"home/.cargo/bin/tool": `#!/bin/sh` + "\n" + `cat "${0%/*}/../lib/data"`, "home/.cargo/lib/data": "open",
	})
	at := func(path string) string { return filepath.Join(root, path) }
	for link, target := range map[string]string{"etc/shortcut": "watcher", "config-link": "etc/watcher", "state/scratch/out": "../watcher.db"} {
		if err := os.Symlink(target, at(link)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("CREDENTIALS_DIRECTORY", at("etc/credentials"))
	t.Setenv("HOME", at("home"))
	t.Setenv("PATH", at("home/.cargo/bin")+":"+os.Getenv("PATH"))
	daemon := child.Command(t.Context(), []string{"sleep", "600"}, map[string]secret.String{"SLACK_TOKEN": token})
	process, err := child.Start(daemon)
	if err != nil {
		t.Fatal(err)
	}
	defer process.Kill()
	policy := confine.Policy{
		ReadWrite: []string{at("state/scratch")},
		ReadOnly:  []string{at("etc")},
		Deny:      []string{at("config-link"), at("state"), at("not/there")},
	}

	for script, allowed := range map[string]bool{
		"cat server.mjs ../../etc/hosts /etc/hosts":             true,
		"mkdir -p a b && touch a/x && ln -f a/x b/x":            true,
		`touch "$HOME/x" && mktemp && echo >/dev/null`:          true,
		"tool && cat /proc/self/status":                         true,
		"cat ../../etc/watcher/config.yaml":                     false,
		"cat ../../etc/shortcut/config.yaml":                    false,
		"cat ../../etc/credentials/slack":                       false,
		"cat ../watcher.db":                                     false,
		"cat out":                                               false,
		"ln -f ../watcher.db mine":                              false,
		"cat ../../home/.npmrc":                                 false,
		"cat ../../home/.cargo/credentials.toml":                false,
		"echo >> ../../etc/hosts":                               false,
		"echo >> ../../home/.cargo/bin/tool":                    false,
		fmt.Sprintf("cat /proc/%d/environ", daemon.Process.Pid): false,
	} {
		argv := []string{"sh", "-c", script}
		out, err := run(t, at("state/scratch"), nil, wrap(t, policy, argv...))
		if (err == nil) != allowed || strings.Contains(out, token) {
			t.Errorf("%s: %v, want allowed = %v\n%s", script, err, allowed, out)
		}
		// Or a typing mistake in the script would pass for a refusal.
		if out, err := run(t, at("state/scratch"), nil, argv); err != nil {
			t.Errorf("%s fails even unconfined: %v\n%s", script, err, out)
		}
	}
}

func TestAProgramFromNPMReadsItsOwnPackageAlone(t *testing.T) {
	root := tree(t, map[string]string{
		"node_modules/pm/bin/pm": "#!/bin/sh\n" + `cat "${0%/*}/../$1"`, "node_modules/pm/dist/code": "open", ".npmrc": token,
	})
	for file, allowed := range map[string]bool{"dist/code": true, "../../.npmrc": false} {
		if out, err := run(t, root, nil, wrap(t, confine.Policy{}, filepath.Join(root, "node_modules/pm/bin/pm"), file)); (err == nil) != allowed {
			t.Errorf("%s: %v, want allowed = %v\n%s", file, err, allowed, out)
		}
	}
}

func TestNothingRunsUnderABadPolicy(t *testing.T) {
	dir := t.TempDir()
	out, err := run(t, dir, nil, wrap(t, confine.Policy{ReadOnly: []string{filepath.Join(dir, "gone")}}, "echo", "it ran"))
	if err == nil || strings.Contains(out, "it ran") || !strings.Contains(out, "gone") {
		t.Errorf("got %v: %s", err, out)
	}
	for _, args := range [][]string{{"--deny=state", "--", "false"}, {"--write=" + dir}, {"--all", "false"}} {
		if err := confine.Main(args); err == nil {
			t.Errorf("%q was accepted", args)
		}
	}
}

func TestPackageManagersWork(t *testing.T) {
	const goMod = "module example.test/sdk\n"
	mux := http.NewServeMux()
	mux.HandleFunc("/sdk.tgz", func(w http.ResponseWriter, _ *http.Request) {
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		archive := tar.NewWriter(zipped)
		defer archive.Close()
		_ = archive.AddFS(mapFS(map[string]string{"package/package.json": `{"name": "sdk", "version": "2.0.0"}`}))
	})
	mux.HandleFunc("/example.test/sdk/@v/{file}", func(w http.ResponseWriter, r *http.Request) {
		switch r.PathValue("file") {
		case "v1.2.0.info":
			fmt.Fprint(w, `{"Version": "v1.2.0"}`)
		case "v1.2.0.mod":
			fmt.Fprint(w, goMod)
		case "v1.2.0.zip":
			archive := zip.NewWriter(w)
			defer archive.Close()
			file, _ := archive.Create("example.test/sdk@v1.2.0/sdk.go")
			fmt.Fprint(file, "package sdk\n")
		}
	})
	registry := httptest.NewServer(mux)
	t.Cleanup(registry.Close)
	byName := strings.Replace(registry.URL, "127.0.0.1", "localhost", 1)
	env := map[string]secret.String{
		"GOPROXY": secret.String(byName), "GOSUMDB": "off", "GOTOOLCHAIN": "local",
		"npm_config_registry": secret.String(byName), "npm_config_update_notifier": "false",
	}

	for file, argv := range map[string][]string{
		"node_modules/sdk/package.json": {"npm", "install", "--no-audit", byName + "/sdk.tgz"},
		"go.sum":                        {"go", "get", "example.test/sdk@v1.2.0"},
	} {
		t.Run(argv[0], func(t *testing.T) {
			t.Parallel()
			scratch := tree(t, map[string]string{"package.json": "{}", "go.mod": "module server\n"})
			if out, err := run(t, scratch, env, wrap(t, confine.Policy{ReadWrite: []string{scratch}}, argv...)); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			if _, err := os.Stat(filepath.Join(scratch, file)); err != nil {
				t.Error(err)
			}
		})
	}
}
