package main

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"webmcp-watcher/cmd/watcher/internal/config"
	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/notify"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

func TestDoctorOnASlackBot(t *testing.T) {
	t.Parallel()
	inject := func(fault fakeslack.Fault) func(*fakeslack.Server) {
		return func(s *fakeslack.Server) { s.Inject(fault) }
	}
	for name, tt := range map[string]struct {
		prepare  func(*fakeslack.Server)
		sendTest bool
		status   findingStatus
		says     string
		posted   int
	}{
		"unasked":       {func(*fakeslack.Server) {}, false, findingWarn, "--send-test", 0},
		"asked":         {func(*fakeslack.Server) {}, true, findingOK, "was delivered", 1},
		"few scopes":    {func(s *fakeslack.Server) { s.SetScopes("chat:write") }, true, findingWarn, "files:write", 1},
		"revoked":       {inject(fakeslack.Refuse("token_revoked")), false, findingFail, "install the app again", 0},
		"not invited":   {inject(fakeslack.Refuse("not_in_channel").On("chat.postMessage")), true, findingFail, "/invite", 0},
		"Slack is down": {inject(fakeslack.Down()), true, findingFail, "run this again", 0},
	} {
		slack := fakeslack.New(t)
		tt.prepare(slack)
		bot, err := notify.NewSlackBot(fakeslack.Token, fakeslack.Channel, slack.APIURL())
		if err != nil {
			t.Fatal(err)
		}
		f := receiverFinding(t.Context(), "", config.Receiver{Sender: bot}, tt.sendTest)
		said := f.Detail + f.Mend
		if f.Status != tt.status || !strings.Contains(said, tt.says) || strings.Contains(said, fakeslack.Token) || len(slack.Messages()) != tt.posted {
			t.Errorf("%s: %+v, with %d posted", name, f, len(slack.Messages()))
		}
	}
}

func TestDoctorFindsWaitingMessages(t *testing.T) {
	t.Parallel()
	dir, at := t.TempDir(), time.Date(2026, 12, 1, 9, 0, 0, 0, time.UTC)
	db, err := store.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	err = db.Commit(t.Context(), record.State{CycledAt: at}, record.Cycle{}, []store.Outgoing{{Message: notify.Message{ID: "m1", Created: at}}})
	if err == nil {
		err = db.Attempted(t.Context(), "m1", store.Attempt{Error: "is_archived"})
	}
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]finding{}
	d := &doctor{config: &config.Config{StateDir: dir, CacheDir: dir}, found: func(f finding) { found[f.Check] = f }}
	d.checkState(t.Context())
	if f := found["outbox"]; f.exit != exitInconclusive || f.Detail != "1 message waiting since 2026-12-01T09:00:00Z: is_archived" {
		t.Errorf("outbox: %+v", f)
	}
	if f := found["database"]; f.Status != findingOK || !strings.Contains(f.Detail, "2026-12-01") {
		t.Errorf("database: %+v", f)
	}
}

func TestAppArmorBarsDownloadsUntilAProfileNamesThem(t *testing.T) {
	const setting, builds = "proc/sys/kernel/apparmor_restrict_unprivileged_userns", "/var/cache/webmcp-watcher/chrome"
	root := fstest.MapFS{"etc/apparmor.d/other": {Data: []byte("profile other /opt/other/chrome {}")}}
	for _, step := range []struct {
		file, text string
		bars       bool
	}{
		{"etc/hostname", "debian", false},
		{setting, "0\n", false},
		{setting, "1\n", true},
		{"etc/apparmor.d/ours", appArmorMend("ours", builds+"/**/chrome"), false},
	} {
		root[step.file] = &fstest.MapFile{Data: []byte(step.text)}
		if got := appArmorBars(root, builds); got != step.bars {
			t.Errorf("with %s holding %q: %v", step.file, step.text, got)
		}
	}
}
