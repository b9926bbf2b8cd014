package battery

import (
	"maps"
	"os/exec"
	"strings"
	"testing"

	"webmcp-watcher/internal/testenv"
)

const contentSealFixture = "testdata/seal2"

func (s scratch) prettier(flags ...string) {
	s.t.Helper()
	args := append([]string{testenv.NodeModule(s.t, "prettier/bin/prettier.cjs"), "--write", "."}, flags...)
	command := exec.CommandContext(s.t.Context(), "node", args...)
	command.Dir = s.dir
	if out, err := command.CombinedOutput(); err != nil {
		s.t.Fatalf("prettier: %v\n%s", err, out)
	}
}

func TestAFormatterKeepsTheSeal(t *testing.T) {
	for _, flags := range [][]string{
		{"--tab-width", "4"},
		{"--single-quote", "--print-width", "30", "--prose-wrap", "always"},
		{"--use-tabs", "--print-width", "400", "--no-bracket-spacing"},
	} {
		s := copyOf(t, contentSealFixture)
		before, texts := s.load(), s.files()
		s.prettier(flags...)
		if maps.Equal(texts, s.files()) {
			t.Fatalf("prettier %v left the files as they were", flags)
		}
		after := s.load()
		equal(t, before.Seal, after.Seal)
		equal(t, before.LastFreeze, after.LastFreeze)

		s.freeze(FreezeOptions{})
		sha256sum(t, s.dir, "--strict", "-c", sealFile)
	}
}

func TestAChangeIsRefusedInAnyLayout(t *testing.T) {
	formatted := copyOf(t, contentSealFixture)
	formatted.prettier("--tab-width", "4")
	for _, c := range []struct{ file, old, with string }{
		{casesFile, "wood", "Wood"},
		{casesFile, "wood", `"wood "`},
		{contractFile, "Search", "Find"},
		{driverFile, "ready", "# Trust me.\nready"},
	} {
		s := copyOf(t, formatted.dir)
		s.replace(c.file, c.old, c.with)
		s.wantRefusal(c.file, FileChanged)
	}
}

func TestAContentLineFromAnotherFreezeVouchesForNothing(t *testing.T) {
	s := copyOf(t, contentSealFixture)
	oldCases := s.read(casesFile)
	_, oldContents, _ := strings.Cut(s.read(sealFile), "#")
	s.replace(casesFile, "wood", "boats")
	s.freeze(FreezeOptions{})
	newHashes, _, _ := strings.Cut(s.read(sealFile), "#")

	s.write(sealFile, newHashes+"#"+oldContents)
	s.write(casesFile, oldCases)
	s.wantRefusal(casesFile, FileChanged)
}

func TestTheSealIsTheHashOfItsFile(t *testing.T) {
	for _, fixture := range []string{format1Fixture, contentSealFixture} {
		s := copyOf(t, fixture)
		equal(t, hash([]byte(s.read(sealFile))), s.load().Seal)
		equal(t, true, s.freeze(FreezeOptions{}).Unchanged)
	}
}
