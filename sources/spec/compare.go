package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"webmcp-watcher/sources/spec/internal/webidl"
)

const (
	maxTextDiffLines = 200
	maxLineLength    = 300 // in characters, of a line of the text diff, a detail or a title
)

// Compare says what changed between two revisions, each Bikeshed source or plain IDL.
// It fails only on input that is oversized or too deeply nested.
func Compare(oldSource, newSource []byte) (Diff, error) {
	switch {
	case len(oldSource) > MaxSize:
		return Diff{}, fmt.Errorf("old revision: larger than %d MiB", MaxSize>>20)
	case len(newSource) > MaxSize:
		return Diff{}, fmt.Errorf("new revision: larger than %d MiB", MaxSize>>20)
	}
	before, err := readRevision("old", oldSource)
	if err != nil {
		return Diff{}, err
	}
	after, err := readRevision("new", newSource)
	if err != nil {
		return Diff{}, err
	}

	d := Diff{Kind: None, Changes: []Change{}, Notes: append(before.notes(), after.notes()...)}
	if before.text == after.text {
		return d, nil
	}

	changes, err := compareAPIs(before.api, after.api)
	if err != nil {
		return Diff{}, err
	}
	lost, gained := unmatched(before.unparsed, after.unparsed, func(u webidl.Unparsed) string {
		return u.Owner + " " + strings.Join(u.Tokens, " ")
	})
	unknown := slices.Concat(lost, gained)
	d.Changes = append(d.Changes, withoutGuesses(changes, unknown)...)
	slices.SortFunc(d.Changes, breakingFirst)
	if len(before.unparsed)+len(after.unparsed) > 0 {
		d.TextDiff = textDiff(before.idl, after.idl)
	}
	switch {
	case before.doc != nil && after.doc != nil:
		d.Sections = changedSections(before.doc.Sections, after.doc.Sections)
	case before.doc != nil || after.doc != nil:
		d.Notes = append(d.Notes, "One revision is plain IDL, so algorithms and requirements were not compared.")
	}

	switch {
	case len(d.Changes) > 0 && d.Changes[0].Breaking:
		d.Kind = Breaking
	case len(unknown) > 0: // not Additive, which would promise that pages keep working
		d.Kind = Normative
		d.Notes = append(d.Notes, "The IDL that could not be parsed has changed, and may break a page: read the text diff.")
	case len(d.Changes) > 0:
		d.Kind = Additive
	case len(d.Sections) > 0:
		d.Kind = Normative
	default:
		d.Kind = Editorial
	}
	return d, nil
}

// withoutGuesses drops the comings and goings of names that occur in unparsed IDL: they may still be there.
func withoutGuesses(changes []Change, unknown []webidl.Unparsed) []Change {
	mentioned := map[string]bool{}
	for _, u := range unknown {
		for _, token := range u.Tokens {
			mentioned[strings.Trim(token, `"`)] = true
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool {
		name := c.Name
		if _, member, ok := strings.Cut(name, "."); ok {
			name = member
		}
		return c.Op != Changed && mentioned[name]
	})
}

func breakingFirst(a, b Change) int {
	switch {
	case a.Breaking == b.Breaking:
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Op, b.Op))
	case a.Breaking:
		return -1
	}
	return 1
}

func textDiff(before, after string) string {
	var b strings.Builder
	shown := 0
	for line := range strings.Lines(udiff.Unified("old", "new", before, after)) {
		if shown++; shown <= maxTextDiffLines {
			b.WriteString(clip(strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	if shown > maxTextDiffLines {
		fmt.Fprintf(&b, "… %d more lines\n", shown-maxTextDiffLines)
	}
	return b.String()
}

func clip(s string) string {
	if short := fmt.Sprintf("%.*s", maxLineLength, s); len(short) < len(s) {
		return short + "…"
	}
	return s
}
