package main

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
)

// TestMain puts the real program on PATH as "watcher".
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"watcher": main}) }

func TestAPanicIsABugAndNotARefusal(t *testing.T) {
	var stderr strings.Builder
	a := newApp(os.Stdin, new(strings.Builder), &stderr)
	root := a.root()
	root.AddCommand(&cobra.Command{Use: "crash", RunE: func(*cobra.Command, []string) error { panic(errors.New("out of seats")) }})
	if code := a.execute(context.Background(), root, []string{"crash"}); code != 70 {
		t.Errorf("exit %d", code)
	}
	if said := stderr.String(); !strings.HasPrefix(said, "watcher: a bug in watcher: out of seats\n") || !strings.Contains(said, "main_test.go") {
		t.Errorf("said %s", said)
	}
}

func TestEveryCommandHasExamplesThatParseAndIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	newRoot := func() *cobra.Command { return newApp(nil, nil, nil).root() }
	for _, command := range newRoot().Commands() {
		if command.Hidden {
			continue
		}
		if !strings.Contains(command.Example, "watcher "+command.Name()) || !strings.Contains(string(manual), "`"+command.Name()) {
			t.Errorf("%s lacks an example, or a place in docs/commands.md", command.Name())
		}
		for _, word := range strings.Fields(command.Example) {
			name, isFlag := strings.CutPrefix(word, "--")
			if name == "" && isFlag {
				break // what follows is another program's
			}
			if name, _, _ = strings.Cut(name, "="); isFlag && command.Flag(name) == nil {
				t.Errorf("an example of %s has %s, which it does not take", command.Name(), word)
			}
		}
	}
}
