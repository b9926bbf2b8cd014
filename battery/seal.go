package battery

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// SealError says that a battery was refused.
type SealError struct {
	Dir string
	// File is the name of the first file at fault, such as "cases.yaml".
	File    string
	Problem SealProblem
	// Kit says that the folder is in the Node kit's format.
	Kit bool
}

func (e *SealError) Error() string {
	const refreeze = `watcher freeze --reason "..."`
	file := filepath.Join(e.Dir, e.File)
	switch e.Problem {
	case SealMissing:
		return fmt.Sprintf("%s is missing, so the battery has no seal: restore it, or seal the battery with %s", file, refreeze)
	case SealDamaged:
		return fmt.Sprintf("%s is not a list of hashes: restore it, or re-freeze with %s", file, refreeze)
	case FileAdded:
		return fmt.Sprintf("%s was added after the battery was frozen: remove it, or re-freeze with %s", file, refreeze)
	}
	return fmt.Sprintf("%s was %s after the battery was frozen: restore it, or re-freeze with %s", file, e.Problem, refreeze)
}

// SealProblem is what is wrong with SealError.File.
type SealProblem string

// The ways to break a seal.
const (
	SealMissing SealProblem = "unsealed" // the battery was never frozen
	SealDamaged SealProblem = "damaged"  // the seal itself cannot be understood
	FileChanged SealProblem = "changed"
	FileAdded   SealProblem = "added"
	FileRemoved SealProblem = "removed"
)

// A line as sha256sum writes it, in text or in binary mode.
var sealLine = regexp.MustCompile(`^([0-9a-fA-F]{64}) [ *](.+)$`)

func hash(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// sealText is what FROZEN holds for the folder's files as they are.
func (f *folder) sealText() []byte {
	var text []byte
	for _, name := range f.sealedNames() {
		if file, ok := f.files[name]; ok {
			text = fmt.Appendf(text, "%s  %s\n", hash(file.text), name)
		}
	}
	return text
}

// kitSealText is CONGELADA as the kit computes it: two lines, over the bytes as they are on disk.
func (f *folder) kitSealText() []byte {
	var text []byte
	for _, name := range []string{kitCasesFile, kitContractFile} {
		text = fmt.Appendf(text, "%s  bateria/%s\n", hash(f.files[name].raw), name)
	}
	return text
}

// checkSeal compares the files already read with the seal.
func (f *folder) checkSeal() error {
	// The log shows that FROZEN once existed; without that, deleting it would unseal the driver.
	if f.kit && !f.has(sealFile) && !f.has(logFile) {
		// CONGELADA never lists known.yaml, which is thus refused: it would excuse failures unsealed.
		return f.checkAgainst(kitSealFile, []string{kitCasesFile, kitContractFile, knownFile})
	}
	return f.checkAgainst(sealFile, f.sealedNames())
}

func (f *folder) checkAgainst(seal string, names []string) error {
	refuse := func(file string, problem SealProblem) error {
		return &SealError{Dir: f.dir, File: file, Problem: problem, Kit: f.kit}
	}
	if !f.has(seal) {
		return refuse(seal, SealMissing)
	}
	hashes, ok := readSeal(f.path(seal))
	if !ok {
		return refuse(seal, SealDamaged)
	}
	for _, name := range names {
		file, present := f.files[name]
		want, sealed := hashes[name]
		switch {
		case present && !sealed:
			return refuse(name, FileAdded)
		case sealed && !present:
			return refuse(name, FileRemoved)
		case present && !file.hasHash(want):
			return refuse(name, FileChanged)
		}
		delete(hashes, name)
	}
	if len(hashes) > 0 {
		// Perhaps a later release's file: to run without it could pass what it would fail.
		return refuse(seal, SealDamaged)
	}
	return nil
}

// hasHash also takes the hashes that the kit or sha256sum give for the same text on Windows.
func (f file) hasHash(want string) bool {
	return want == hash(f.text) || want == hash(f.raw) || want == hash(bytes.ReplaceAll(f.text, []byte("\n"), []byte("\r\n")))
}

// readSeal returns the hashes by file name.
func readSeal(file string) (hashes map[string]string, ok bool) {
	seal, err := readFile(file)
	if err != nil {
		return nil, false
	}
	hashes = map[string]string{}
	for line := range strings.Lines(string(seal.text)) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		parts := sealLine.FindStringSubmatch(line)
		if parts == nil || hashes[path.Base(parts[2])] != "" {
			return nil, false
		}
		hashes[path.Base(parts[2])] = strings.ToLower(parts[1])
	}
	return hashes, len(hashes) > 0
}
