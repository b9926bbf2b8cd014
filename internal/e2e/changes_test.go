package e2e

import (
	"bytes"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"webmcp-watcher/internal/fakeslack"
	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/internal/testrig"
)

func TestEachChangeCausesOneRunAndOneMessage(t *testing.T) {
	r := newRig(t)
	r.checkNow(0).ran(true).says("first run: 24/24 pass")
	for _, step := range []struct {
		change func()
		says   []string
	}{
		{
			func() {
				r.Upstream.GitHub.Commit("<!channel> *Reject* more", fakeupstream.Spec+"\nThe user agent must reject an empty name.\n")
			},
			[]string{"the spec", "(normative)", "<!channel> *Reject* more"},
		},
		{func() { r.Upstream.SetChannel("beta", "158.0.8200.9") }, []string{"Chrome Beta: " + fakeupstream.Beta + " → 158.0.8200.9", "was not tested"}},
		{func() { r.Upstream.GitHub.Tag(fakeupstream.GoSDK, "v1.9.0", "v2.0.0-pre.1", "v1.7.5") }, []string{"v1.8.0 → v1.9.0", "was not tested"}},
		{func() { r.Upstream.GitHub.ReleaseProtocol("2027-03-01") }, []string{"MCP is now at 2027-03-01; the contract has 2026-07-28"}},
	} {
		step.change()
		c := r.checkNow(0).ran(true).flipped(nil).says(append([]string{"24/24 pass"}, step.says...)...)
		equal(t, "changes", 1, len(c.Changes))
		equal(t, "mentions", nil, c.posted[0].Mentions)
		r.checkNow(0).ran(false).silent()
	}
}

func TestBreakThenRepair(t *testing.T) {
	r := newRig(t)
	r.useBot()
	r.checkNow(0).says("first run")

	r.deployOldName()
	alert := r.checkNow(1).flipped(map[string]int{"installed polyfill broke site": 7, "installed native broke site": 7}).
		says("A deploy broke workshops: agents cannot use", "0 registered", "app.js:18:32 reads navigator.modelContext", "10/24 pass", "Fix it")
	if len(r.Slack.Files()) == 0 {
		t.Error("the thread has no screenshot")
	}
	r.checkNow(1).ran(true).silent()

	r.deployNewName()
	recovery := r.checkNow(0).says("workshops recovered: 24/24 pass")
	equal(t, "the recovery's thread", alert.posted[0].TS, recovery.posted[0].Thread)

	testrig.Must(t, filepath.WalkDir(r.Path("state"), func(path string, _ fs.DirEntry, err error) error {
		if stored, _ := os.ReadFile(path); bytes.Contains(stored, []byte(fakeslack.Token)) {
			t.Errorf("%s holds the token", path)
		}
		return err
	}))
}

func TestAChangeWhileTheBrowserIsBrokenIsTestedOnceItWorks(t *testing.T) {
	r := newRig(t)
	r.WriteProgram("browser", "#!/bin/sh\ntest -e "+r.Path("broken")+" && exit 127\nexec "+testenv.HeadlessShell(t)+` "$@"`)
	r.useBrowser(r.Path("browser"))
	r.checkNow(0).says("first run")

	r.Write("broken", "")
	r.Upstream.GitHub.Tag(fakeupstream.GoSDK, "v1.9.0")
	r.deployOldName()
	r.checkNow(3).flipped(nil).says("Not fully tested", "v1.9.0", "could not run")
	r.checkNow(3).ran(true).silent()

	testrig.Must(t, os.Remove(r.Path("broken")))
	c := r.checkNow(1).says("A deploy broke workshops")
	equal(t, "changes told again", nil, c.Changes)
}

func TestACycleWithNoChangeAsksEachSourceOnce(t *testing.T) {
	r := newRig(t)
	r.WriteProgram("browser", "#!/bin/sh\ntouch "+r.Path("started")+"\nexec "+testenv.HeadlessShell(t)+` "$@"`)
	r.useBrowser(r.Path("browser"))
	r.checkNow(0)
	testrig.Must(t, os.Remove(r.Path("started")))

	before := r.Upstream.Requests()
	r.checkNow(0).ran(false).silent()
	const sources = 9 // the spec, Beta, Chrome Status, four SDKs, the MCP protocol and the polyfill
	equal(t, "requests", sources, r.Upstream.Requests()-before)
	if _, err := os.Stat(r.Path("started")); err == nil {
		t.Error("a browser was started")
	}
}

func TestAPageThatIsGoneIsAnAlertAtOnce(t *testing.T) {
	r := newRig(t)
	site := httptest.NewServer(http.FileServer(http.Dir(r.Path("site"))))
	defer site.Close()
	r.configure("dir: site", "url: "+site.URL)
	r.checkNow(0).says("first run")

	testrig.Must(t, os.Rename(r.Path("site"), r.Path("elsewhere")))
	r.checkNow(1).says("workshops is broken", "HTTP 404")
	testrig.Must(t, os.Rename(r.Path("elsewhere"), r.Path("site")))
	r.checkNow(0).says("workshops recovered")
}
