package battery

import (
	"errors"
	"time"
)

var errNotYet = errors.New("not written yet")

// Load reads and validates a battery folder, and checks its seal over the same bytes.
// A bad file gives a *yamlfile.Error, and a seal that is missing or broken a *SealError.
func Load(dir string) (*Battery, error) { return nil, errNotYet }

// Read is Load without the check of the seal.
func Read(dir string) (*Battery, error) { return nil, errNotYet }

// SealError says that a battery was refused.
type SealError struct {
	Dir string
	// File is the name of the first file at fault, such as "cases.yaml".
	File    string
	Problem SealProblem
	// Kit says that the folder is in the Node kit's format.
	Kit bool
}

func (e *SealError) Error() string { return e.File }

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

// Listing is what one surface offers at one moment.
type Listing struct {
	Surface Surface
	// Route is empty for the page as it opens.
	Route string
	Tools []Tool
	// Protocol is the MCP version agreed.
	Protocol string
	// Uncarried names what the engine cannot carry, which is not compared: hints such as
	// "consequentialHint", and the fields "title", "outputSchema" and "autosubmit".
	Uncarried []string
}

// Compare returns how a listing departs from the contract, gravest first. Any difference,
// breaking or compatible, fails the contract check.
func (c *Contract) Compare(l Listing) []Difference { return nil }

// FaultOf returns the gravest fault among differences, or "" if there are none.
func FaultOf(differences []Difference) Fault { return "" }

// Summarize gives differences as one line of bounded length, for a verdict's detail.
func Summarize(differences []Difference) string { return "" }

// KnownDifference is a failure that was looked at and accepted: an entry of known.yaml.
type KnownDifference struct {
	Check string `json:"check"`
	// Mode is empty for every mode.
	Mode Mode `json:"mode,omitempty"`
	// Browser is a milestone or a range, such as "156", "150-155" or ">=158". Empty means any.
	Browser string `json:"browser,omitempty"`
	// Detail must equal the verdict's.
	Detail string `json:"detail"`
	Reason string `json:"reason"`
}

// ApplyKnown returns a copy of verdicts in which each failure that known.yaml explains has
// status Known and a note with the reason. It also returns the entries that applied to a check
// that ran, yet matched nothing. The browser is a version such as "156.0.8078.159".
func (b *Battery) ApplyKnown(verdicts []Verdict, browser string) (judged []Verdict, stale []KnownDifference) {
	return verdicts, nil
}

// KnownEntry returns the YAML to paste into known.yaml to accept a failure.
// The browser's version may be empty.
func KnownEntry(v Verdict, browser string) string { return "" }

// Offer is what a live site offers.
type Offer struct {
	// Page and Server are nil for a surface that was not looked at, and empty for one with no tools.
	Page, Server []Tool
	// Routes holds all the tools present on each of the contract's routes.
	Routes map[string][]Tool
	// Protocol is the MCP version agreed.
	Protocol string
	// Lifecycle is what each mode's engine did with the probe tool.
	Lifecycle map[Mode]Lifecycle
}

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

// DropError says that a freeze would lose something that Drop does not name,
// or that Drop names something that is not lost.
type DropError struct {
	// Lost and Unused hold names as --drop takes them.
	Lost, Unused []string
}

func (e *DropError) Error() string { return "" }

// LogEntry is one freeze in the log.
type LogEntry struct {
	Date    time.Time `json:"date"`
	Reason  string    `json:"reason"`
	Seal    string    `json:"seal"`
	Changes []string  `json:"changes,omitempty"`
	Dropped []string  `json:"dropped,omitempty"`
}

// Freeze validates a battery, seals it and logs the reason. Its errors are those of Read,
// ErrNoReason and *DropError.
func Freeze(dir string, options FreezeOptions) (*Frozen, error) { return nil, errNotYet }

// NewContract returns the text of a contract.json that freezes all of an offer.
// The spec date may be empty.
func NewContract(offer Offer, spec string) ([]byte, error) { return nil, errNotYet }
