package compose

import (
	"strings"

	"webmcp-watcher/battery"
	"webmcp-watcher/internal/candidate"
	"webmcp-watcher/internal/shell"
	"webmcp-watcher/watcher/record"
)

func (s *Site) command(words ...string) string { return s.Program + " " + shell.Join(words...) }

// freeze is empty for a battery from git, which this config cannot freeze.
func (s *Site) freeze(reason string, capture bool) string {
	if s.Repo != "" {
		return ""
	}
	words := []string{"freeze", "--site", s.Name}
	if capture {
		words = append(words, "--capture")
	}
	return s.command(append(words, "--reason", strings.Join(strings.Fields(reason), " "))...)
}

// repeat runs the battery as an environment does.
func (s *Site) repeat(env string, on record.Conditions, safe bool, modes ...battery.Mode) string {
	words := []string{"battery", "--site", s.Name}
	if kind, isCandidate := candidate.Of(env); isCandidate {
		words = append(words, kind.Flags(env, on)...)
	}
	if safe {
		words = append(words, "--safe")
	}
	for _, mode := range modes {
		words = append(words, string(mode))
	}
	return s.command(words...)
}
