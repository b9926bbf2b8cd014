package npm_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	fake "webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/internal/testenv"
	"webmcp-watcher/sources/npm"
)

func setUp(t *testing.T) (*fake.NPM, *npm.Registry, string) {
	server, cache := fake.New(t).NPM, filepath.Join(t.TempDir(), "npm")
	return server, npm.New(npm.Options{URL: server.URL, CacheDir: cache}), cache
}

// files is a package in which each script holds its own name.
func files(manifest string, names ...string) fstest.MapFS {
	folder := fstest.MapFS{"package.json": {Data: []byte(manifest)}}
	for _, name := range names {
		folder[name] = &fstest.MapFile{Data: []byte(name)}
	}
	return folder
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("want an error with %q, got %v", text, err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

func TestRealPolyfills(t *testing.T) {
	server, registry, _ := setUp(t)
	for text, path := range testenv.Polyfills(t) {
		spec, specErr := npm.ParseSpec(text)
		want, err := os.ReadFile(path)
		if err := errors.Join(specErr, err); err != nil {
			t.Fatal(err)
		}
		server.Publish(spec.Name, spec.Version, filepath.Dir(filepath.Dir(path)))
		if got, err := registry.Fetch(t.Context(), spec.Name, spec.Version); err != nil || !bytes.Equal(got.Script, want) {
			t.Errorf("%s: got %s, %v", text, got.File, err)
		}
	}
}

func TestSitesThatShareAPolyfillFetchItOnce(t *testing.T) {
	server, registry, _ := setUp(t)
	server.PublishFS("shared", "1.0.0", files(`{"unpkg": "a.js"}`, "a.js"))
	var sites sync.WaitGroup
	for range 8 {
		sites.Go(func() {
			if got, err := registry.Fetch(t.Context(), "shared", "1.0.0"); err != nil || string(got.Script) != "a.js" {
				t.Errorf("got %s, %v", got.Script, err)
			}
		})
	}
	sites.Wait()
	if got := server.Requests(); got != 2 {
		t.Errorf("%d requests, want one for the metadata and one for the tarball", got)
	}
}

func TestBundleOfOtherPackages(t *testing.T) {
	server, _, _ := setUp(t)
	registry := npm.New(npm.Options{URL: server.URL})
	for want, folder := range map[string]fstest.MapFS{
		"a.js":               files(`{"exports": {"./iife": "./a.js"}, "unpkg": "b.js"}`, "a.js", "b.js"),
		"b.js":               files(`{"exports": "./a.js", "unpkg": "b.js"}`, "a.js", "b.js"),
		"c.js":               files(`{"browser": "c.js", "unpkg": "absent.js"}`, "c.js"),
		"dist/index.iife.js": files(`{"browser": {"fs": false}}`, "dist/index.iife.js"),
	} {
		server.PublishFS("other", "1.0.0", folder)
		if got, err := registry.Fetch(t.Context(), "other", "1.0.0"); err != nil || string(got.Script) != want {
			t.Errorf("want %s, got %s, %v", want, got.Script, err)
		}
	}
	server.PublishFS("other", "1.0.0", files(`{"main": "index.js", "unpkg": "../index.js"}`, "index.js"))
	_, err := registry.Fetch(t.Context(), "other", "1.0.0")
	wantError(t, err, "no browser bundle")

	server.PublishFS("other", "1.0.0", fstest.MapFS{"dist/polyfill.js": {Data: make([]byte, 8<<20+1)}})
	_, err = registry.Fetch(t.Context(), "other", "1.0.0")
	wantError(t, err, "limit of 8 MB")
}

func TestCache(t *testing.T) {
	server, registry, cache := setUp(t)
	server.PublishFS("@a/b", "1.0.0", files("{}", "dist/polyfill.js"))
	wantRequests := func(registry *npm.Registry, want int) {
		t.Helper()
		got, err := registry.Fetch(t.Context(), "@a/b", "1.0.0")
		if err != nil || string(got.Script) != "dist/polyfill.js" || server.Requests() != want {
			t.Fatalf("got %q, %v after %d requests", got.Script, err, server.Requests())
		}
	}
	wantRequests(registry, 2)
	t.Setenv("PATH", "")
	wantRequests(npm.New(npm.Options{CacheDir: cache}), 2)

	entries, _ := filepath.Glob(filepath.Join(cache, "*"))
	data, err := os.ReadFile(entries[0])
	if err != nil {
		t.Fatal(err)
	}
	write(t, entries[0], strings.Replace(string(data), `"script":"Z`, `"script":"A`, 1))
	wantRequests(registry, 4)
}

func TestIntegrity(t *testing.T) {
	server, registry, cache := setUp(t)
	fetch := func() error { _, err := registry.Fetch(t.Context(), "old", "1.0.0"); return err }
	server.PublishFS("old", "1.0.0", files("{}", "dist/polyfill.js"))
	server.Tamper("old", "1.0.0")
	wantError(t, fetch(), "fails the registry's integrity check")
	server.OmitHash("old", "1.0.0", "integrity")
	wantError(t, fetch(), "fails the registry's integrity check")
	server.OmitHash("old", "1.0.0", "shasum")
	wantError(t, fetch(), "no hash")

	server.PublishFS("old", "1.0.0", files("{}", "dist/polyfill.js"))
	server.OmitHash("old", "1.0.0", "integrity")
	for _, fault := range fake.Faults() {
		server.FailAfter(1, fault)
		wantError(t, fetch(), "fetch old@1.0.0")
	}
	if entries, _ := os.ReadDir(cache); len(entries) > 0 {
		t.Errorf("the cache holds %v", entries)
	}
	server.Fail(fake.Healthy)
	if err := fetch(); err != nil {
		t.Error(err)
	}
}

func TestNotPublished(t *testing.T) {
	_, registry, _ := setUp(t)
	for _, name := range []string{"absent", "@w3c/webmcp-polyfill"} {
		if _, err := registry.Fetch(t.Context(), name, "9.9.9"); !errors.Is(err, npm.ErrNotPublished) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestParseSpec(t *testing.T) {
	for _, text := range []string{"a@1.2.3", "@w3c/webmcp-polyfill@0.2.1", "JSONStream@1.0.0-beta.5+b1"} {
		if spec, err := npm.ParseSpec(text); err != nil || spec.String() != text {
			t.Errorf("%s: got %v, %v", text, spec, err)
		}
	}
	for _, text := range []string{
		"", "a", "@a/b", "a@", "a@latest", "a@^1.2.3", "a@1.2", "a@v1.2.3", "a@01.2.3", "a@1.2.3 ", "a@1.2.3\n", "a@1.2.3-", "a@1.2.3-x;y", "a@1.2.3-../x",
		"../a@1.2.3", "-g@1.2.3", "@a/../b@1.2.3", "a/b@1.2.3", "a b@1.2.3",
	} {
		if spec, err := npm.ParseSpec(text); err == nil {
			t.Errorf("%q passed as %v", text, spec)
		}
	}
}

func TestRegistryComesFromNPM(t *testing.T) {
	plain, scoped := fake.New(t).NPM, fake.New(t).NPM
	t.Chdir(t.TempDir())
	write(t, "npmrc", fmt.Sprintf("@w3c:registry=%s\n", scoped.URL))
	for _, name := range []string{"npm_config_registry", "NPM_CONFIG_REGISTRY"} {
		t.Setenv(name, plain.URL)
	}
	for _, name := range []string{"npm_config_userconfig", "NPM_CONFIG_USERCONFIG"} {
		t.Setenv(name, "npmrc")
	}
	registry := npm.New(npm.Options{})
	for _, name := range []string{"@w3c/webmcp-polyfill", "@mcp-b/webmcp-polyfill"} {
		if _, err := registry.Latest(t.Context(), name, npm.Release{}); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", "") // It is asked once.
	}
	if plain.Requests() != 1 || scoped.Requests() != 1 {
		t.Errorf("%d and %d requests", plain.Requests(), scoped.Requests())
	}
}

// npm leaves an address with a password or a UUID out of its JSON, as if it were not set.
func TestARegistryThatNPMHidesIsNotPassedOver(t *testing.T) {
	plain := fake.New(t).NPM
	t.Chdir(t.TempDir())
	write(t, "package.json", `{"publishConfig": {"@mcp-b:registry": "http://127.0.0.1:1/"}}`)
	write(t, ".npmrc", "json=true\n@w3c:registry=http://me:hush@127.0.0.1:1/\n@feed:registry=http://127.0.0.1:1/123e4567-e89b-12d3-a456-426614174000/\n")
	for _, name := range []string{"npm_config_registry", "NPM_CONFIG_REGISTRY"} {
		t.Setenv(name, plain.URL)
	}
	registry := npm.New(npm.Options{})
	for _, name := range []string{"@w3c/webmcp-polyfill", "@feed/a"} {
		// An npm that hides nothing gives the scope's own address, which is as good.
		if address, err := registry.URL(t.Context(), name); !strings.Contains(address, "127.0.0.1:1/") || strings.Contains(address, "***") {
			wantError(t, err, "set npm.registry")
		}
	}
	if address, err := registry.URL(t.Context(), "@mcp-b/webmcp-polyfill"); address != plain.URL {
		t.Errorf("got %q, %v", address, err)
	}
}

func TestNPMIsAskedAgainAndGetsNoSecrets(t *testing.T) {
	server, bin := fake.New(t).NPM, t.TempDir()
	t.Setenv("PATH", bin)
	t.Setenv("GITHUB_TOKEN", "hush")
	registry := npm.New(npm.Options{})
	_, err := registry.Latest(t.Context(), "@w3c/webmcp-polyfill", npm.Release{})
	wantError(t, err, "set npm.registry")

	write(t, filepath.Join(bin, "npm"), fmt.Sprintf("#!/bin/sh\n[ -z \"$GITHUB_TOKEN\" ] && echo 'registry = %q'\n", server.URL))
	if _, err := registry.Latest(t.Context(), "@w3c/webmcp-polyfill", npm.Release{}); err != nil {
		t.Error(err)
	}
}

func TestPasswordInTheAddressIsNotShown(t *testing.T) {
	server := fake.New(t).NPM
	registry := npm.New(npm.Options{URL: strings.Replace(server.URL, "//", "//hush:hush@", 1)})
	for _, fault := range fake.Faults() {
		server.Fail(fault)
		if _, err := registry.Latest(t.Context(), "a", npm.Release{}); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v", fault, err)
		}
	}
}
