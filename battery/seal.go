package battery

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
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

// newSeal seals the folder's files as they are. They must have been parsed without error.
func (f *folder) newSeal() (seal, error) {
	s := seal{hashes: map[string]string{}, contents: map[string]string{}}
	for name, file := range f.files {
		s.hashes[name] = hash(file.text)
		content, err := contentHash(name, file, s.hashes[name])
		if err != nil {
			return seal{}, err
		}
		s.contents[name] = content
	}
	return s, nil
}

// kitSealText is CONGELADA as the kit computes it: two lines, over the bytes as they are on disk.
func (f *folder) kitSealText() []byte {
	var text []byte
	for _, name := range []string{kitCasesFile, kitContractFile} {
		text = fmt.Appendf(text, "%s  bateria/%s\n", hash(f.files[name].raw), name)
	}
	return text
}

// checkSeal compares the files already read with the seal. It returns the seal as a freeze
// wrote it, whatever has since become of the files' line ends or layout.
func (f *folder) checkSeal() (seal, error) {
	// The log shows that FROZEN once existed; without that, deleting it would unseal the driver.
	if f.kit && !f.has(sealFile) && !f.has(logFile) {
		// CONGELADA never lists known.yaml, which is thus refused: it would excuse failures unsealed.
		s, err := f.checkAgainst(kitSealFile, []string{kitCasesFile, kitContractFile, knownFile})
		if err == nil && f.has(driverFile) {
			s.hashes[driverFile] = hash(f.files[driverFile].text)
		}
		return s, err
	}
	return f.checkAgainst(sealFile, f.sealedNames())
}

func (f *folder) checkAgainst(sealName string, names []string) (seal, error) {
	refuse := func(file string, problem SealProblem) (seal, error) {
		return seal{}, &SealError{Dir: f.dir, File: file, Problem: problem, Kit: f.kit}
	}
	if !f.has(sealName) {
		return refuse(sealName, SealMissing)
	}
	s, ok := readSeal(f.path(sealName))
	if !ok {
		return refuse(sealName, SealDamaged)
	}
	for _, name := range names {
		file, present := f.files[name]
		want, sealed := s.hashes[name]
		switch {
		case !present && !sealed:
		case !sealed:
			return refuse(name, FileAdded)
		case !present:
			return refuse(name, FileRemoved)
		case file.hasHash(want):
			s.hashes[name] = hash(file.text)
		case !s.hasContent(name, file):
			return refuse(name, FileChanged)
		}
	}
	for name := range s.hashes {
		if !slices.Contains(names, name) {
			// Perhaps a later release's file: to run without it could pass what it would fail.
			return refuse(sealName, SealDamaged)
		}
	}
	return s, nil
}

// hasHash also takes the hashes that the kit or sha256sum give for the same text on Windows.
func (f file) hasHash(want string) bool {
	return want == hash(f.text) || want == hash(f.raw) || want == hash(bytes.ReplaceAll(f.text, []byte("\n"), []byte("\r\n")))
}
