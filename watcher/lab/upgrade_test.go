package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/confine"
	"webmcp-watcher/internal/secret"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == confine.Subcommand {
		fmt.Fprintln(os.Stderr, confine.Main(os.Args[2:]))
		os.Exit(126)
	}
	m.Run()
}

func upgradedBy(t *testing.T, command ...string) Site {
	dir := t.TempDir()
	return Site{
		Server:  &runner.Server{Command: []string{"node", write(t, filepath.Join(dir, "server.mjs"), "")}, Dir: dir},
		Upgrade: &Upgrade{Command: command, Unconfined: true, Env: map[string]secret.String{"TOKEN": "s3cret-token"}},
	}
}

func upgradeTo(t *testing.T, l *Lab, site Site, version string) Bench {
	return l.Build(t.Context(), site, Recipe{SDK: version}, []battery.Mode{battery.MCP})
}

func TestAnUpgradeWorksOnAScratchCopy(t *testing.T) {
	l, _ := newLab(t)
	site := upgradedBy(t, "touch", "sdk-{{version}}", "linked/new")
	outside := filepath.Dir(write(t, filepath.Join(t.TempDir(), "old"), ""))
	must(t, os.Symlink(outside, filepath.Join(site.Server.Dir, "linked")))
	write(t, filepath.Join(site.Server.Dir, ".git", "config"), "")
	l.Private = []string{write(t, filepath.Join(site.Server.Dir, "config.yaml"), "")}

	bench := upgradeTo(t, l, site, "2.0.0")
	must(t, bench.Server.Err)
	scratch := bench.Server.Dir
	for path, want := range map[string]bool{
		scratch + "/sdk-2.0.0": true, scratch + "/linked/old": true, scratch + "/linked/new": true,
		scratch + "/config.yaml": false, scratch + "/.git": false, site.Server.Dir + "/sdk-2.0.0": false, outside + "/new": false,
	} {
		if exists := Stamp(path) != ""; exists != want {
			t.Errorf("%s exists: %v", path, exists)
		}
	}
	if script := bench.Server.Command[len(bench.Server.Command)-1]; script != scratch+"/server.mjs" {
		t.Errorf("the server runs %s", script)
	}
	must(t, bench.Close())
	if Stamp(scratch) != "" {
		t.Error("the copy outlives its bench")
	}
}

func TestAnUpgradeCannotReadTheDaemonsFiles(t *testing.T) {
	l, _ := newLab(t)
	l.Private = []string{write(t, filepath.Join(t.TempDir(), "slack-token"), "xoxb")}
	site := upgradedBy(t, "cat", l.Private[0])
	site.Upgrade.Unconfined = false
	want := "Permission denied"
	if confine.Available() != nil {
		want = "cannot be confined here"
	}
	if err := upgradeTo(t, l, site, "2.0.0").Server.Err; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}

func TestAFailedUpgradeIsQuotedWithoutSecrets(t *testing.T) {
	l, _ := newLab(t)
	err := upgradeTo(t, l, upgradedBy(t, "sh", "-c", "echo refused $TOKEN; exit 1"), "2.0.0").Server.Err
	if err == nil || !strings.Contains(err.Error(), "refused") || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAVersionGoesIntoACommand(t *testing.T) {
	l, _ := newLab(t)
	for _, version := range []string{"--registry=x", "1.0.0 x", "1/../x", "file:x", "1.0.0\n", strings.Repeat("1", 100)} {
		if err := upgradeTo(t, l, upgradedBy(t, "true"), version).Server.Err; err == nil || !strings.Contains(err.Error(), "is not a version") {
			t.Errorf("%q gives %v", version, err)
		}
	}
}

func TestNoPathLeadsBackToTheOriginal(t *testing.T) {
	l, _ := newLab(t)
	site := upgradedBy(t, "true")
	original := site.Server.Dir
	site.Server.Command = []string{"node", original, "--prefix=" + original, original + "-data"}
	site.Server.Env = map[string]secret.String{"NODE_PATH": secret.String(original + ":" + original + "/lib")}
	bench := upgradeTo(t, l, site, "2.0.0")
	must(t, bench.Server.Err)
	moved, argv := bench.Server.Dir, bench.Server.Command
	got := append(slices.Clone(argv[len(argv)-3:]), bench.Server.Env["NODE_PATH"].Reveal())
	if want := []string{moved, "--prefix=" + moved, original + "-data", moved + ":" + moved + "/lib"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPruningSparesWhatAnotherProcessIsUsing(t *testing.T) {
	l, _ := newLab(t)
	bench := upgradeTo(t, l, upgradedBy(t, "true"), "2.0.0")
	must(t, bench.Server.Err)
	leftover := write(t, filepath.Join(l.scratchDir(), "sdk-of-a-killed-process", "file"), "")
	daemon := New(l.Options)
	if must(t, daemon.Prune(nil)); Stamp(bench.Server.Dir) == "" {
		t.Error("the copy in use was removed")
	}
	must(t, bench.Close())
	if must(t, daemon.Prune(nil)); Stamp(leftover) != "" {
		t.Error("the leftover stays")
	}
}
