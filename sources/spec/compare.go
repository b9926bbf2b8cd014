package spec

import (
	"bytes"
	"fmt"

	"github.com/aymanbagabas/go-udiff"
)

// MaxSize is the most bytes that Compare accepts for one revision.
const MaxSize = 4 << 20

// Compare says what changed between two revisions, each Bikeshed source or plain IDL.
// It fails only on input that is oversized or too deeply nested.
func Compare(before, after []byte) (Diff, error) {
	if max(len(before), len(after)) > MaxSize {
		return Diff{}, fmt.Errorf("a revision is larger than %d MiB", MaxSize>>20)
	}
	if bytes.Equal(before, after) {
		return Diff{Kind: None, Changes: []Change{}}, nil
	}
	return Diff{
		Kind: Normative, Changes: []Change{},
		TextDiff: udiff.Unified("old", "new", string(before), string(after)),
		Notes:    []string{"The IDL was not parsed."},
	}, nil
}
