package battery

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

const (
	format1Fixture = "testdata/format1"
	kitFixture     = "testdata/kit/bateria"
)

// scratch is a battery folder that a test may change.
type scratch struct {
	t   *testing.T
	dir string
}

func copyOf(t *testing.T, fixture string) scratch {
	t.Helper()
	s := scratch{t, filepath.Join(t.TempDir(), filepath.Base(fixture))}
	if err := os.CopyFS(s.dir, os.DirFS(fixture)); err != nil {
		t.Fatal(err)
	}
	return s
}

func withContract(t *testing.T, text string) scratch {
	t.Helper()
	s := scratch{t, t.TempDir()}
	s.write(contractFile, text)
	return s
}

func (s scratch) read(name string) string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(text)
}

func (s scratch) write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

func (s scratch) replace(name, old, with string) {
	s.t.Helper()
	text := s.read(name)
	if !strings.Contains(text, old) {
		s.t.Fatalf("%s has no %q", name, old)
	}
	s.write(name, strings.Replace(text, old, with, 1))
}

func (s scratch) remove(name string) {
	s.t.Helper()
	if err := os.Remove(filepath.Join(s.dir, name)); err != nil {
		s.t.Fatal(err)
	}
}

// files returns all that the folder holds, by name.
func (s scratch) files() map[string]string {
	s.t.Helper()
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		s.t.Fatal(err)
	}
	all := map[string]string{}
	for _, entry := range entries {
		all[entry.Name()] = s.read(entry.Name())
	}
	return all
}

func (s scratch) load() *Battery {
	s.t.Helper()
	b, err := Load(s.dir)
	if err != nil {
		s.t.Fatal(err)
	}
	return b
}

func (s scratch) freeze(options FreezeOptions) *Frozen {
	s.t.Helper()
	if options.Reason == "" {
		options.Reason = "a reason"
	}
	frozen, err := Freeze(s.dir, options)
	if err != nil {
		s.t.Fatal(err)
	}
	return frozen
}

// message gives an error without the folder's path.
func (s scratch) message(err error) string {
	if err == nil {
		return "no error"
	}
	return strings.ReplaceAll(err.Error(), s.dir+string(filepath.Separator), "")
}

// wantRefusal checks that Load refuses the folder over its seal, and returns the message.
func (s scratch) wantRefusal(file string, problem SealProblem) string {
	s.t.Helper()
	_, err := Load(s.dir)
	if refusal, ok := errors.AsType[*SealError](err); !ok || refusal.File != file || refusal.Problem != problem {
		s.t.Fatalf("want %s %s, got %v", file, problem, s.message(err))
	}
	return s.message(err)
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func fromJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

// holdsAlways runs a property from a fixed seed, unless -rapid.seed gives another.
func holdsAlways(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
