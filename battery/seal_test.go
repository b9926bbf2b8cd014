package battery

import (
	"os/exec"
	"strings"
	"testing"
)

func sha256sum(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sha256sum", args...)
	command.Dir = dir
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("sha256sum: %v\n%s", err, out)
	}
	return string(out)
}

func TestSha256sumVerifiesTheSeal(t *testing.T) {
	s := copyOf(t, format1Fixture)
	s.replace(casesFile, "wood", "boats")
	s.freeze(FreezeOptions{})
	equal(t, "cases.yaml: OK\ncontract.json: OK\ndriver.yaml: OK\nknown.yaml: OK\n", sha256sum(t, s.dir, "--strict", "-c", sealFile))

	s.write(sealFile, sha256sum(t, s.dir, "--binary", knownFile, driverFile, contractFile, casesFile))
	s.load()
}

func TestABrokenSealNamesTheFileAndTheWayOut(t *testing.T) {
	const refreeze = `watcher freeze --reason "..."`
	for _, c := range []struct {
		change  func(scratch)
		file    string
		problem SealProblem
		want    string
	}{
		{func(s scratch) { s.replace(casesFile, "wood", "boats") }, casesFile, FileChanged, "cases.yaml was changed after the battery was frozen: restore it, or re-freeze with "},
		{func(s scratch) { s.replace(contractFile, "Search", "Find") }, contractFile, FileChanged, "contract.json was changed after the battery was frozen: restore it, or re-freeze with "},
		{func(s scratch) { s.replace(driverFile, "ready", "# ready") }, driverFile, FileChanged, "driver.yaml was changed after the battery was frozen: restore it, or re-freeze with "},
		{func(s scratch) { s.remove(knownFile) }, knownFile, FileRemoved, "known.yaml was removed after the battery was frozen: restore it, or re-freeze with "},
		{
			func(s scratch) { s.remove(knownFile); s.freeze(FreezeOptions{}); s.write(knownFile, "") },
			knownFile, FileAdded, "known.yaml was added after the battery was frozen: remove it, or re-freeze with ",
		},
		{func(s scratch) { s.remove(sealFile) }, sealFile, SealMissing, "FROZEN is missing, so the battery has no seal: restore it, or seal the battery with "},
		{func(s scratch) { s.write(sealFile, "") }, sealFile, SealDamaged, "FROZEN is not a list of hashes: restore it, or re-freeze with "},
		{func(s scratch) { s.write(sealFile, "<<<<<<< HEAD\n"+s.read(sealFile)) }, sealFile, SealDamaged, "FROZEN is not a list of hashes: restore it, or re-freeze with "},
		{func(s scratch) { s.write(sealFile, s.read(sealFile)+s.read(sealFile)) }, sealFile, SealDamaged, "FROZEN is not a list of hashes: restore it, or re-freeze with "},
		{
			func(s scratch) { s.write(sealFile, s.read(sealFile)+strings.Repeat("0", 64)+"  later.yaml\n") },
			sealFile, SealDamaged, "FROZEN is not a list of hashes: restore it, or re-freeze with ",
		},
	} {
		s := copyOf(t, format1Fixture)
		c.change(s)
		equal(t, c.want+refreeze, s.wantRefusal(c.file, c.problem))
		s.freeze(FreezeOptions{})
		s.load()
	}
}

func TestOtherFilesAreNoPartOfTheSeal(t *testing.T) {
	s := copyOf(t, format1Fixture)
	s.write("README.md", "notes")
	s.write("cases.yaml.bak", "[]")
	s.write(logFile, "{")
	equal(t, LogEntry{}, s.load().LastFreeze)
}
