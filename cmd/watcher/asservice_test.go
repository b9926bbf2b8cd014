package main

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"webmcp-watcher/cmd/watcher/internal/config"
)

// serviceID is a user and group with no account.
const serviceID = 61234

// giveAway gives folders to serviceID, and returns a copy of the program that this user can run.
func (r *rig) giveAway(folders ...string) string {
	if os.Geteuid() != 0 {
		r.Skip("only root can become another user")
	}
	for _, name := range folders {
		r.must(os.Mkdir(r.Path(name), 0o700))
		r.must(os.Chown(r.Path(name), serviceID, serviceID))
	}
	program, err := exec.LookPath("watcher")
	r.must(err)
	r.must(exec.CommandContext(r.Context(), "install", program, r.Dir).Run())
	return r.Path("watcher")
}

func TestRootSendsWithItsSecretsAndWorksAsTheOwner(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	program := r.giveAway("state", "cache")
	r.configure(rigNotify, `sites: [{name: workshops, mcp: {dir: ., command: [sh, -c, 'echo $(id -u; id -G) $HOME >state/who; exec ./watcher example-server']}}]`)

	cmd := r.command(program, "check-now")
	cmd.Env, cmd.Dir = append(cmd.Env, "HOME=/root"), r.Path("secrets")
	if out, err := cmd.CombinedOutput(); err != nil || len(r.slack.Messages()) != 1 {
		t.Fatalf("%v, with %d messages\n%s", err, len(r.slack.Messages()), out)
	}
	if who := r.Read("state/who"); who != "61234 61234 /\n" {
		t.Errorf("the server's user, groups and home: %s", who)
	}
	r.Write("battery/contract.json", `{"mcp": {"book_seat": {}}}`)
	cmd = r.command(program, "battery")
	cmd.Dir = r.Path("secrets")
	if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), r.Path("battery")) {
		t.Errorf("the battery is not named by a path that holds where the operator is:\n%s", out)
	}
	for _, name := range []string{"state", "cache"} {
		r.must(filepath.Walk(r.Path(name), func(path string, info fs.FileInfo, err error) error {
			if err == nil && info.Sys().(*syscall.Stat_t).Uid != serviceID {
				t.Errorf("%s is not the service's", path)
			}
			return err
		}))
	}
}

func TestRootDoesNotRunFromAnotherUsersCache(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	program := r.giveAway("cache")
	r.configure(`sites: [{name: workshops, mcp: {dir: ., command: [sh, -c, 'id -u >cache/who; exec ./watcher example-server']}}]`)
	if out, err := r.command(program, "battery").CombinedOutput(); err != nil || r.Read("cache/who") != "61234\n" {
		t.Errorf("%v, as user %s\n%s", err, r.Read("cache/who"), out)
	}
}

func TestTheDemosFolderBelongsToTheUserThatRootBecomes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	program := r.giveAway("state", "cache")
	r.configure("browser: {path: /bin/false}", "sites: [{name: workshops, polyfill: site, mcp: {command: [./watcher, example-server]}}]")
	if out, _ := r.command(program, "demo").CombinedOutput(); !strings.Contains(string(out), "3. The next cycle") {
		t.Errorf("the demo did not reach its second cycle:\n%s", out)
	}
}

func TestRootLeavesForTheDaemonWhatOnlyItCanSend(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	program := r.giveAway("state", "cache")
	r.configure(rigSite, `notify: {slack: {webhook_url: "${HOOK:-}"}}`)
	r.exits(r.command(program, "check-now").Run(), exitInconclusive)

	r.must(os.Chmod(r.Path("notify"), 0o666))
	r.start("HOOK=" + r.slack.WebhookURL())
	r.awaitMessages(r.slack, 1)
	r.stop()
}

func TestOnlyTheServicesConfigUsesItsFolders(t *testing.T) {
	r := newRig(t)
	t.Setenv("HOME", r.Path("home"))
	service := installation{r.Path("config.yaml"), r.Path("lib"), r.Path("cache")}
	r.configure(rigSite)
	r.Write("copy.yaml", r.Read("config.yaml"))
	r.must(os.Symlink(service.config, r.Path("link.yaml")))
	load := func(name string) *config.Config {
		c, err := newApp(nil, io.Discard, io.Discard).loadForCommand(r.Path(name), service)
		r.must(err)
		return c
	}

	if load("config.yaml").StateDir == service.state {
		t.Error("used the state of a service that is not installed")
	}
	r.must(os.Mkdir(service.state, 0o700))
	for name, want := range map[string]bool{"config.yaml": true, "link.yaml": true, "copy.yaml": false} {
		if c := load(name); (c.StateDir == service.state) != want || (c.CacheDir == service.cache) != want {
			t.Errorf("%s uses %s and %s", name, c.StateDir, c.CacheDir)
		}
	}
	if receiver := load("config.yaml").Receivers[""]; receiver != (config.Receiver{}) {
		t.Errorf("with no notify, messages are not printed: %v", receiver)
	}
}

func TestTheUnitAgreesOnWhereTheFilesAre(t *testing.T) {
	unit, err := os.ReadFile("../../systemd/webmcp-watcher.service")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"--config " + packaged.config,
		"StateDirectory=" + strings.TrimPrefix(packaged.state, "/var/lib/"),
		"CacheDirectory=" + strings.TrimPrefix(packaged.cache, "/var/cache/"),
		"ExecPaths=" + packaged.cache,
		"LoadCredential=secrets:" + filepath.Join(filepath.Dir(packaged.config), "secrets"),
	} {
		if !strings.Contains(string(unit), want+"\n") {
			t.Errorf("the unit lacks %s", want)
		}
	}
}

func TestTheSampleConfigLoadsWithItsCommentedKeysToo(t *testing.T) {
	r := newRig(t)
	sample, err := os.ReadFile("../../systemd/config.yaml")
	r.must(err)
	for _, name := range []string{"slack-webhook", "github-token", "heartbeat-url"} {
		r.Write("secrets/"+name, r.slack.WebhookURL())
	}
	r.Write("config.yaml", strings.NewReplacer("# github:", "github:", "# heartbeat", "heartbeat", "# listen:", "listen:").Replace(string(sample)))
	c, err := config.Load(r.Path("config.yaml"), packaged.lookupEnv)
	r.must(err)
	if c.CannotServe != nil || c.Receivers[""].Sender == nil || c.Watcher.Heartbeat == "" || c.Listen.Address == "" {
		t.Errorf("lacks %v in %+v", c.CannotServe, c)
	}
}
