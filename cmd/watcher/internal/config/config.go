// Package config reads config.yaml and resolves it into what the other packages take.
// Loading starts no process, sends nothing and writes nothing.
package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/robfig/cron/v3"

	"webmcp-watcher/battery/runner"
	"webmcp-watcher/internal/network"
	"webmcp-watcher/internal/secret"
	"webmcp-watcher/internal/yamlfile"
	"webmcp-watcher/notify"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher"
	"webmcp-watcher/watcher/lab"
	"webmcp-watcher/watcher/store"
)

// Where the config is looked for, in this order.
const (
	LocalFile  = "config.yaml"
	SystemFile = "/etc/webmcp-watcher/config.yaml"
)

// Config is a valid config with every default filled in and every path absolute.
type Config struct {
	File     string
	Schedule cron.Schedule
	StateDir string
	CacheDir string
	Listen   Listen
	Network  network.Settings
	// Watcher lacks what has to be opened or chosen by the command: Lab, Store, Senders, Command, Log,
	// and each site's Config, which is its Digest.
	Watcher watcher.Options
	Lab     lab.Options
	// Receivers has an entry for each site's Channel, and one under "".
	Receivers map[string]Receiver

	// GitHub and Spec say where the spec is, even if it is not watched.
	GitHub *sources.GitHub
	Spec   sources.SpecOptions

	// CannotTest is the first secret or folder that a cycle takes and that is not at hand.
	CannotTest error
	// Lacks is the same for testing one site, by its name.
	Lacks map[string]error
	// CannotServe lists the secrets that are not at hand and that only the daemon cannot do without.
	CannotServe []error
	// EmptyReceiver names a receiver that an optional variable left out, and that another process may have.
	EmptyReceiver error

	// settings are what each site's digest is made from.
	settings map[string]secret.String
	origin   origin
}

// Listen says where the pages are served. Address is empty where they are not.
type Listen struct {
	Address   string
	Token     secret.String
	PublicURL string
}

// Receiver is where one channel's messages go. With neither field set, they are printed.
type Receiver struct {
	Sender notify.Sender
	// Err says why its secret cannot be read.
	Err error
}

// LookupEnv is os.LookupEnv, or something that stands for it.
type LookupEnv func(name string) (string, bool)

// Find returns the first of the default files that exists.
func Find() (string, error) {
	for _, name := range []string{LocalFile, SystemFile} {
		if _, err := os.Stat(name); !errors.Is(err, os.ErrNotExist) {
			return name, nil
		}
	}
	return "", &yamlfile.Error{File: LocalFile, Cause: "is not in this folder or in " + filepath.Dir(SystemFile) +
		"; name one with --config, or write one with `watcher init URL`"}
}

// Load reads a config file. A mistake in it is a *yamlfile.Error.
func Load(name string, env LookupEnv) (*Config, error) {
	text, err := yamlfile.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return Parse(name, text, env)
}

// Parse is Load for text that is, or will be, in the named file.
func Parse(name string, text []byte, env LookupEnv) (*Config, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	l := &loader{file: defaults(), config: &Config{File: absolute, Lacks: map[string]error{}, settings: map[string]secret.String{}}, lookupEnv: env}
	l.doc, err = yamlfile.Decode(name, text, &l.file, yamlfile.Options{LookupEnv: func(variable string) (string, bool) {
		if variable == "WATCHER_BIN" {
			return self, true
		}
		return env(variable)
	}})
	if err != nil {
		return nil, err
	}
	written, err := writtenReceivers(name, text)
	if err != nil {
		return nil, err
	}

	l.folders()
	l.network()
	l.service(written)
	l.browser(written)
	l.upstream()
	l.sites()
	l.notify(written)
	if l.err != nil {
		return nil, l.err
	}
	c := l.config
	c.origin = origin{name, text, env, l.private}
	c.Lab.Self = self
	c.Lab.Private = append([]string{c.File, c.StateDir, c.CacheDir}, l.private...)
	if dir := l.env("CREDENTIALS_DIRECTORY"); dir != "" {
		c.Lab.Private = append(c.Lab.Private, dir)
	}
	return c, nil
}

// service resolves what only a cycle or the daemon uses.
func (l *loader) service(w written) {
	f, c := &l.file, l.config
	var err error
	c.Schedule, err = watcher.ParseSchedule(f.Schedule)
	l.check("schedule", err)
	c.Watcher.Concurrency = cmp.Or(l.count("concurrency", f.Concurrency), watcher.New(watcher.Options{}).Concurrency)
	c.Watcher.Keep = store.Retention{History: time.Duration(f.History.Keep), Runs: time.Duration(f.History.KeepRuns)}

	c.Watcher.Heartbeat, err = l.filledSecret("heartbeat_url", f.HeartbeatURL, f.HeartbeatURLFile, w.heartbeat)
	l.neededToServe(err)
	l.webAddress("heartbeat_url", c.Watcher.Heartbeat.Reveal())

	l.listen(w)
}

func (l *loader) listen(w written) {
	section := l.file.Listen
	token, err := l.filledSecret("listen.token", section.Token, section.TokenFile, w.listenToken)
	l.neededToServe(err)
	l.webAddress("listen.public_url", section.PublicURL)
	switch {
	case section == listenSection{} || section.Address == "false":
		return
	case !isHostPort(section.Address):
		l.fail("listen", "want a host and a port, such as 127.0.0.1:9470")
	case token == "" && err == nil && !IsLoopback("http://"+section.Address):
		l.fail("listen", "other machines can reach this address, so it needs a token: listen: {address: ..., token_file: ...}")
	}
	l.config.Listen = Listen{Address: section.Address, Token: token, PublicURL: section.PublicURL}
	l.config.Watcher.PublicURL = section.PublicURL
}

// DefaultFirefox is the first on PATH, or else where Linux would have it: one that is missing must stop no other test.
func DefaultFirefox() string {
	path, _ := runner.FindFirefox()
	return cmp.Or(path, "/usr/bin/firefox")
}

func (l *loader) browser(w written) {
	section, options := l.file.Browser, &l.config.Lab
	options.Tabs = l.count("browser.tabs", section.Tabs)
	options.Browser.Path = Program(l.dir(), section.Path)
	if section.Firefox.on {
		l.config.Watcher.Firefox = cmp.Or(Program(l.dir(), section.Firefox.path), DefaultFirefox())
	}

	native, nativeErr := l.filledSecret("browser.native_url", section.NativeURL, section.NativeURLFile, w.nativeURL)
	plain, plainErr := l.filledSecret("browser.plain_url", section.PlainURL, section.PlainURLFile, w.plainURL)
	l.neededToTest(cmp.Or(nativeErr, plainErr))
	hasNative, hasPlain := native != "" || nativeErr != nil, plain != "" || plainErr != nil
	switch {
	case hasNative != hasPlain:
		l.fail("browser", "a remote browser needs both native_url, with WebMCP on, and plain_url, with it off")
	case hasNative && section.Path != "":
		l.fail("browser", "give path, or native_url and plain_url, not both")
	}
	l.address("browser.native_url", native.Reveal(), "ws", "wss", "http", "https")
	l.address("browser.plain_url", plain.Reveal(), "ws", "wss", "http", "https")
	options.Browser.NativeURL, options.Browser.PlainURL = native, plain
}
