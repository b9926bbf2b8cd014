package watcher

import (
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/watcher/record"
)

// commands writes the commands that guidance offers for one site.
type commands struct{ program, site string }

func (v *visit) commands() commands { return commands{program: v.w.Command, site: v.site.Name} }

func (c commands) line(words ...string) string { return c.program + " " + shell.Join(words...) }

func (c commands) doctor() string { return c.line("doctor") }

func (c commands) freeze(reason string, capture bool) string {
	words := []string{"freeze", "--site", c.site}
	if capture {
		words = append(words, "--capture")
	}
	return c.line(append(words, "--reason", strings.Join(strings.Fields(reason), " "))...)
}

// repeat runs the battery as an environment does.
func (c commands) repeat(env, polyfill string, modes ...battery.Mode) string {
	words := []string{"battery", "--site", c.site}
	if channel, isChrome := record.ChromeChannel(env); isChrome {
		words = append(words, "--browser", channel)
	}
	switch env {
	case record.PolyfillLatest:
		words = append(words, "--polyfill", polyfill)
	case record.SDKLatest, record.SpecDraft:
		words = append(words, "--env", env)
	}
	for _, mode := range modes {
		words = append(words, string(mode))
	}
	return c.line(words...)
}
