package battery

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

// FreezeOptions says why and how to freeze.
type FreezeOptions struct {
	Reason string
	// Drop names the cases, tools and modes that may be lost.
	Drop []string
	// Captured, if set, is what the contract is first rewritten from.
	Captured *Offer
	// Spec, if set, becomes the contract's spec date.
	Spec string
	// Now dates the log's entry. Zero means the present.
	Now time.Time
	// DryRun works out the result and writes nothing.
	DryRun bool
}

// Frozen is what a freeze did.
type Frozen struct {
	// Battery is the battery as now sealed.
	Battery *Battery `json:"-"`
	// Unchanged says that the seal already held, so nothing was written.
	Unchanged bool `json:"unchanged"`
	// Changes says what differs from the last freeze, such as "case c7 added".
	Changes []string `json:"changes"`
	// Differences is how the captured site departed from the contract.
	Differences []Difference `json:"differences,omitempty"`
	// Files are the paths to commit, each joined to the folder as it was given.
	Files []string `json:"files"`
}

// ErrNoReason is Freeze's answer to an empty reason.
var ErrNoReason = errors.New("a freeze needs a reason: give one with --reason")

// Freeze validates a battery, seals it and logs the reason. Besides the errors of Read,
// it returns ErrNoReason and *DropError. Nothing is written unless all is valid.
func Freeze(dir string, options FreezeOptions) (*Frozen, error) {
	reason := strings.Join(strings.Fields(options.Reason), " ")
	if reason == "" || reason == "..." { // the dots are what messages show in a reason's place
		return nil, ErrNoReason
	}
	f, err := readFolder(dir)
	if err != nil {
		return nil, err
	}
	log, err := f.readLog()
	if err != nil {
		return nil, err
	}
	old, err := f.parseContract()
	if err != nil {
		return nil, err
	}
	result := &Frozen{}
	if options.Captured != nil {
		result.Differences = old.withNewRoutesFitted(*options.Captured, log.Sealed).compareOffer(*options.Captured)
	}
	contract, rewritten, err := f.rewriteContract(old, options)
	if err != nil {
		return nil, err
	}
	// A tool that the capture loses counts as lost even if it was never logged.
	before := contractInventory(&old)
	b, err := f.parse()
	if err != nil {
		// The loss of a tool comes first, since the cases that call it are then invalid too.
		if _, lost := before.losses(contractInventory(&contract), options.Drop); len(lost.Lost) > 0 {
			return nil, &DropError{Lost: lost.Lost}
		}
		return nil, err
	}
	now := inventoryOf(b, f)
	sealed, renames := log.Sealed.followRenames(b.Cases, now, options.Drop)
	maps.Copy(before, sealed)
	dropped, refusal := before.losses(now, options.Drop)
	if len(refusal.Lost)+len(refusal.Unused) > 0 {
		return nil, &refusal
	}

	next, err := f.newSeal()
	if err != nil {
		return nil, err
	}
	result.Battery, b.freezes = b, log.Freezes
	if last := log.last(); !rewritten && f.isSealedAs(next, last) {
		b.Seal, b.LastFreeze, result.Unchanged = last.Seal, last, true
		return result, nil
	}
	sealText := next.text(f.sealedNames())
	b.Seal = hash(sealText)
	result.Changes = slices.Concat(renames, sealed.changes(now))
	b.LastFreeze = LogEntry{
		Date:   cmp.Or(options.Now, time.Now()).UTC().Truncate(time.Second),
		Reason: reason, Seal: b.Seal, Changes: result.Changes, Dropped: dropped,
	}
	log.Freezes, log.Sealed = append(log.Freezes, b.LastFreeze), now
	b.freezes = log.Freezes
	for _, name := range f.sealedNames() {
		if hasKey(f.files, name) || hasKey(before, fileKey(name)) {
			result.Files = append(result.Files, f.path(name))
		}
	}
	if f.kit {
		result.Files = append(result.Files, f.path(kitSealFile))
	}
	result.Files = append(result.Files, f.path(logFile), f.path(sealFile))
	if options.DryRun {
		return result, nil
	}
	if err := f.save(log, sealText, rewritten); err != nil {
		return nil, err
	}
	return result, nil
}

// rewriteContract replaces the contract's text in memory, if the options change what it says.
func (f *folder) rewriteContract(old Contract, options FreezeOptions) (next Contract, rewritten bool, err error) {
	next = old
	if options.Captured != nil {
		if next, err = old.capture(*options.Captured); err != nil {
			return next, false, err
		}
	}
	if next.Spec = cmp.Or(options.Spec, old.Spec); options.Spec != "" && !isDate(options.Spec) {
		return next, false, errors.New("the spec is given by its date, such as 2026-10-16")
	}
	var from, to any = old, next
	if f.kit {
		if from, to, err = f.rewriteKitContract(next); err != nil {
			return next, false, err
		}
	}
	if digest(from) == digest(to) {
		return next, false, nil
	}
	text, err := indentJSON(to)
	f.files[f.contractName()] = file{raw: text, text: text}
	return next, true, err
}

func isDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

// isSealedAs reports whether the last freeze sealed the very text that the next would. Files
// that were only reformatted are sealed again, so that sha256sum verifies them once more.
func (f *folder) isSealedAs(next seal, last LogEntry) bool {
	if f.kit && !f.holds(kitSealFile, f.kitSealText()) {
		return false
	}
	current, err := f.checkSeal()
	return err == nil && maps.Equal(current.hashes, next.hashes) && last.Seal == hash(current.text(f.sealedNames()))
}

func (f *folder) holds(name string, text []byte) bool {
	file, err := readFile(f.path(name))
	return err == nil && bytes.Equal(file.raw, text)
}

// save writes the seal last, so that a crash leaves a battery that is refused
// and never one that is sealed with no reason logged.
func (f *folder) save(log freezeLog, sealText []byte, contractRewritten bool) error {
	logText, err := log.text()
	if err != nil {
		return err
	}
	write := func(name string, text []byte) {
		if err != nil {
			return
		}
		if err = renameio.WriteFile(f.path(name), text, 0o644, renameio.WithTempDir(f.dir)); err != nil {
			err = fmt.Errorf("write %s: %w", f.path(name), err)
		}
	}
	if contractRewritten {
		write(f.contractName(), f.files[f.contractName()].text)
	}
	write(logFile, logText)
	if f.kit {
		write(kitSealFile, f.kitSealText())
	}
	write(sealFile, sealText)
	return err
}
