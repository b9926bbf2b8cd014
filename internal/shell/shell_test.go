package shell_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"webmcp-watcher/internal/shell"
)

func TestARealShellSeesTheSameWords(t *testing.T) {
	words := []string{"plain", "", "two words", "it's", `"; echo no`, "$(echo no)", "`echo no`", "a\nb", "*", "~", "#", `\`, "!x", "é→"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\0' `+shell.Join(words...)).Output()
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); !slices.Equal(got, words) {
		t.Errorf("the shell saw %q, want %q", got, words)
	}
}
