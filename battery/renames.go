package battery

import (
	"maps"
	"slices"
)

// followRenames moves each case that has only changed its id to the new one, and words each move.
// A case that drop names is left to count as lost.
func (inv inventory) followRenames(cases []Case, next inventory, drop []string) (moved inventory, renames []string) {
	moved = maps.Clone(inv)
	for _, key := range sortedKeys(inv) {
		old := parseItem(key)
		if old.kind != "case" || hasKey(next, key) || slices.Contains(drop, old.name) || slices.Contains(drop, old.name+":"+string(old.surface)) {
			continue
		}
		for _, c := range cases {
			id, renamed := c.ID, item{"case", c.ID, old.surface}.key()
			// An id that was sealed, or has taken over from another, cannot stand for this case too.
			if !hasKey(next, renamed) || hasKey(moved, renamed) {
				continue
			}
			if c.ID = old.name; caseDigest(c) == inv[key] {
				delete(moved, key)
				moved[renamed] = next[renamed]
				renames = appendNew(renames, "case "+old.name+" renamed to "+id)
				break
			}
		}
	}
	return moved, renames
}

// caseDigest leaves out the surfaces, since an inventory has the case once for each.
func caseDigest(c Case) string {
	c.Surfaces = nil
	return digest(c)
}
