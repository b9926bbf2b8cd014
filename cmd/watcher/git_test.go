package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"webmcp-watcher/internal/fakeforge"
	"webmcp-watcher/internal/testrig"
)

func TestTheBatteryComesFromGit(t *testing.T) {
	t.Parallel()
	dev, forge := newSiteRepo(t), fakeforge.New(t)
	host := &siteRepo{Folder: testrig.NewFolder(t), t: t, env: dev.env}
	live := httptest.NewServer(http.FileServer(http.Dir(host.Dir)))
	defer live.Close()
	deploy := func(description string) {
		host.Write("description", description)
		host.Write("version", dev.sh(0, "git push -q "+forge.Dir+" main && git rev-parse HEAD"))
	}
	configure := func(battery, more string) {
		host.Write("config.yaml", fmt.Sprintf(`state_dir: state
sources: {spec: false, chrome: false, sdks: false, mcp_protocol: false}
sites:
  - {name: shop, timeout: 2m, mcp: {command: [node, %q, description]}, version: {url: %s/version}, battery: {ref: deployed, %s}}
%s`, filepath.Join(dev.Dir, "server.mjs"), live.URL, battery, more))
	}
	deploy("Counts.")
	host.Write("token", fakeforge.Token+"\n")

	configure("git: "+forge.GitURL+", token: not-the-token", "")
	wantInOrder(t, host.sh(3, "watcher battery"), "fetch the battery of shop: git fetch")
	wantInOrder(t, host.sh(3, "watcher check-now"), "shop cannot be tested", "yet to be fetched: git fetch")
	wantInOrder(t, host.sh(3, "watcher bisect chrome --good 150 --bad 156"), "fetch the battery of shop: git fetch")
	configure("git: "+forge.GitURL+", token_file: token", "")
	said := host.sh(0, "watcher check-now")
	wantInOrder(t, host.sh(64, "watcher freeze --reason x"), "freeze it in a clone")

	dev.Write("description", "Counts seats.")
	dev.sh(0, "watcher freeze --capture --reason 'Say what is counted' && git commit -qam Reword")
	deploy("Counts seats.")
	configure("git: "+forge.GitURL+", pull_requests: team/shop", "github: {token_file: token, api_url: "+forge.URL+"}")
	said += host.sh(0, "watcher check-now")
	wantInOrder(t, said, "Say what is counted")

	configure("git: "+strings.Replace(forge.GitURL, "//", "//me:"+fakeforge.Token+"@", 1), "")
	said += host.sh(0, "watcher battery")
	forge.GitDown.Store(true)
	whileDown, _ := host.try("watcher check-now --force")
	wantInOrder(t, whileDown, "git fetch", "503", "pass")
	if strings.Contains(said+whileDown, fakeforge.Token) {
		t.Errorf("the token was printed:\n%s", said+whileDown)
	}
	host.sh(1, "grep -r "+fakeforge.Token+" state")

	forge.GitDown.Store(false)
	dev.sh(0, "sed -i s/twice/again/ battery/cases.yaml && git commit -qam 'Forget to freeze'")
	deploy("Counts seats.")
	wantInOrder(t, host.sh(2, "watcher battery"), forge.GitURL+", battery/cases.yaml was changed")
	doctor, _ := host.try("watcher doctor")
	wantInOrder(t, doctor, "re-freeze in a clone of "+forge.GitURL)

	for battery, mistake := range map[string]string{
		"path: battery": "needs git", "git: a, path: ../b": "within the repository", "git: a, pull_requests: team/shop": "needs github.token",
	} {
		configure(battery, "")
		wantInOrder(t, host.sh(64, "watcher battery"), "config.yaml:4", mistake)
	}
}
