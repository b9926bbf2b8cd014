package web

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	"github.com/google/go-cmp/cmp"

	"webmcp-watcher/internal/child"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/watcher/record"
)

const (
	desktopWidth = 1200
	phoneWidth   = 320
)

// startChromium starts a browser that can resolve no name, and ends it with the test.
func startChromium(t *testing.T) *rod.Browser {
	ctx, cancel := context.WithTimeout(t.Context(), 6*time.Minute)
	t.Cleanup(cancel)
	argv := []string{
		testenv.HeadlessShell(t), "--remote-debugging-port=0", "--user-data-dir=" + t.TempDir(),
		"--disable-gpu", "--hide-scrollbars", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		argv = append(argv, "--no-sandbox")
	}
	output := launcher.NewURLParser().Context(ctx)
	cmd := child.Command(ctx, argv, nil)
	cmd.Stderr = output
	process, err := child.Start(cmd)
	must(t, err)
	t.Cleanup(process.Kill)
	select {
	case address := <-output.URL:
		endpoint, err := launcher.ResolveURL(address)
		must(t, err)
		browser := rod.New().Context(ctx).ControlURL(endpoint).NoDefaultDevice()
		must(t, browser.Connect())
		return browser
	case <-process.Done():
		t.Fatalf("the browser did not start: %v", output.Err())
		return nil
	}
}

// tab is a page that keeps the address of everything it asks for.
type tab struct {
	*rod.Page
	t         *testing.T
	requested chan string
}

func newTab(t *testing.T, browser *rod.Browser) *tab {
	page, err := browser.Page(proto.TargetCreateTarget{})
	must(t, err)
	t.Cleanup(func() { page.Close() })
	tab := &tab{Page: page, t: t, requested: make(chan string, 1000)}
	listen := page.Context(t.Context()).EachEvent(func(e *proto.NetworkRequestWillBeSent) {
		if !strings.HasPrefix(e.Request.URL, "data:") {
			tab.requested <- e.Request.URL
		}
	})
	go func() {
		listen()
		close(tab.requested)
	}()
	_, err = page.EvalOnNewDocument(script(t, "violations.js"))
	must(t, err)
	tab.resize(desktopWidth)
	return tab
}

// wantRequests checks that the tab has asked for these addresses and no other.
func (b *tab) wantRequests(want ...string) {
	b.t.Helper()
	// Events come in order, so all that went before is known once this page's request is.
	last := serve(b.t, http.NotFoundHandler()) + "/"
	b.open(last)
	var got []string
	for address := range b.requested {
		if address == last {
			break
		}
		got = append(got, address)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		b.t.Errorf("requests (-want +got):\n%s", diff)
	}
}

func (b *tab) resize(width int) {
	must(b.t, b.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: width, Height: 700}))
}

func (b *tab) prefer(colorScheme string) {
	must(b.t, proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: colorScheme}}}.Call(b))
}

// loading returns once the page that act leads to has loaded.
func (b *tab) loading(act func() error) {
	b.t.Helper()
	loaded := b.WaitEvent(&proto.PageLoadEventFired{})
	must(b.t, act())
	loaded()
}

func (b *tab) open(address string) {
	b.t.Helper()
	b.loading(func() error { return b.Navigate(address) })
}

// evaluate gives the value of an expression. DevTools is not bound by the page's policy.
func evaluate[T any](b *tab, expression string) T {
	b.t.Helper()
	reply, err := proto.RuntimeEvaluate{Expression: expression, ReturnByValue: true, AwaitPromise: true}.Call(b)
	must(b.t, err)
	if reply.ExceptionDetails != nil {
		b.t.Fatal(reply.ExceptionDetails.Exception.Description)
	}
	var value T
	must(b.t, json.Unmarshal([]byte(reply.Result.Value.JSON("", "")), &value))
	return value
}

func script(t *testing.T, name string) string {
	source, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(source)
}

// serve returns the handler's address on loopback.
func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// saveReport returns the address of the cycle's report, as a file.
func saveReport(t *testing.T, cycle record.Cycle) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "report.html"))
	must(t, err)
	defer file.Close()
	must(t, WriteCycle(file, cycle))
	return (&url.URL{Scheme: "file", Path: file.Name()}).String()
}
