package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testenv"
)

func TestFaultBrowser(t *testing.T) {
	signals := map[string]syscall.Signal{"killed": syscall.SIGKILL}
	if *whole {
		signals["frozen"] = syscall.SIGSTOP
	}
	t.Parallel()
	for name, signal := range signals {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.WriteProgram("browser", "#!/bin/sh\ncut -d' ' -f5 /proc/$$/stat >>"+r.Path("groups")+"\nexec "+testenv.HeadlessShell(t)+` "$@"`)
			r.useBrowser(r.Path("browser"))
			var armed atomic.Bool
			files := http.FileServer(http.Dir(r.Path("site")))
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				if armed.CompareAndSwap(true, false) {
					groups, _ := os.ReadFile(r.Path("groups"))
					for _, group := range strings.Fields(string(groups)) {
						if id, err := strconv.Atoi(group); err == nil {
							_ = syscall.Kill(-id, signal)
						}
					}
				}
				files.ServeHTTP(w, request)
			}))
			defer site.Close()
			r.configure("dir: site", "url: "+site.URL)
			r.configure("site: true", "site: false")
			r.checkNow(0).says("first run")

			r.Write("groups", "")
			armed.Store(true)
			r.Upstream.GitHub.Tag(fakeupstream.GoSDK, "v1.9.0")
			c := r.checkNow(3).flipped(nil).says("Not fully tested", "v1.9.0")
			equal(t, "checks that blame the site", 0, c.Failed)
			r.awaitNoProcess()
			r.checkNow(0).ran(true).silent()
		})
	}
}
