package battery

import (
	"math"
	"slices"
	"strings"

	"webmcp-watcher/battery/internal/match"
	"webmcp-watcher/internal/shell"
)

// DropError says that a freeze would lose something that Drop does not name,
// or that Drop names something that is not lost.
type DropError struct {
	// Lost and Unused hold names as --drop takes them.
	Lost, Unused []string
}

func (e *DropError) Error() string {
	if len(e.Lost) == 0 {
		return "--drop names " + strings.Join(e.Unused, ", ") + ", which this freeze does not remove: take it out of the battery's files first"
	}
	var flags []string
	for _, name := range e.Lost {
		flags = append(flags, "--drop", name)
	}
	// A site may have chosen the names.
	return match.Clip("this freeze would stop checking "+strings.Join(e.Lost, ", ")+
		": restore what is gone, or if that is meant, add "+shell.Join(flags...), math.MaxInt)
}

// inventory is what a freeze sealed, kept in the log so that the next can tell what changed
// and what is lost. A key is "KIND NAME:SURFACE", or "file NAME"; its value is a digest.
type inventory map[string]string

// item is a key of an inventory.
type item struct {
	kind, name string
	surface    Surface // empty for a file
}

func (i item) key() string { return i.kind + " " + i.name + ":" + string(i.surface) }

func fileKey(name string) string { return "file " + name }

func parseItem(key string) item {
	kind, name, _ := strings.Cut(key, " ")
	if colon := strings.LastIndex(name, ":"); colon >= 0 {
		return item{kind, name[:colon], Surface(name[colon+1:])}
	}
	return item{kind: kind, name: name}
}

func contractInventory(c *Contract) inventory {
	all := inventory{}
	for _, surface := range c.Surfaces() {
		all[item{"surface", string(surface), surface}.key()] = ""
		for name, definitions := range c.everywhere(surface) {
			all[item{"tool", name, surface}.key()] = digest(definitions)
		}
	}
	all.addServerExtras(c)
	all.addAgents(c)
	for name, route := range c.Routes {
		all[item{"route", name, PageSurface}.key()] = digest(route)
	}
	if c.Lifecycle != nil {
		all[item{"check", CheckLifecycle, PageSurface}.key()] = digest(c.Lifecycle)
	}
	if c.Teardown != nil {
		all[item{"check", CheckTeardown, PageSurface}.key()] = digest(c.Teardown)
	}
	if c.BFCache != nil {
		all[item{"check", CheckBFCache, PageSurface}.key()] = digest(c.BFCache)
	}
	return all
}

func inventoryOf(b *Battery, f *folder) inventory {
	all := contractInventory(&b.Contract)
	for _, c := range b.Cases {
		for _, surface := range c.Surfaces {
			all[item{"case", c.ID, surface}.key()] = caseDigest(c)
		}
	}
	if slices.Contains(b.Checks(None), CheckFallback) {
		all[item{"check", CheckFallback, PageSurface}.key()] = digest(b.Driver.Fallback)
	}
	for name, file := range f.files {
		all[fileKey(name)] = digest(string(file.text))
	}
	return all
}

// hasAnywhere reports whether an item is there on either surface.
func (inv inventory) hasAnywhere(i item) bool {
	return hasKey(inv, item{i.kind, i.name, PageSurface}.key()) || hasKey(inv, item{i.kind, i.name, ServerSurface}.key())
}

func (inv inventory) hasSurface(surface Surface) bool {
	return hasKey(inv, item{"surface", string(surface), surface}.key())
}

// losses sorts what is gone from next into what drop allows, and a refusal for the rest.
func (inv inventory) losses(next inventory, drop []string) (dropped []string, refusal DropError) {
	used := map[string]bool{}
	for _, key := range sortedKeys(inv) {
		i := parseItem(key)
		if i.surface == "" || hasKey(next, key) {
			continue
		}
		name, onSurface := i.name, i.name+":"+string(i.surface)
		spellings := []string{name, onSurface}
		switch {
		case !next.hasSurface(i.surface):
			// One name covers a surface and all that was on it.
			for _, spelling := range spellings {
				used[spelling] = true
			}
			name, spellings = string(i.surface), surfaceSpellings(i.surface, drop)
		case next.hasAnywhere(i):
			name = onSurface
		}
		allowed := false
		for _, spelling := range spellings {
			used[spelling] = true
			allowed = allowed || slices.Contains(drop, spelling)
		}
		if allowed {
			dropped = appendNew(dropped, name)
		} else {
			refusal.Lost = appendNew(refusal.Lost, name)
		}
	}
	refusal.Unused = slices.DeleteFunc(slices.Clone(drop), func(name string) bool { return used[name] })
	return dropped, refusal
}

// surfaceSpellings returns a surface's name, and the names in drop of its modes if all are there.
func surfaceSpellings(surface Surface, drop []string) []string {
	names := []string{string(surface)}
	missing := slices.DeleteFunc(Modes(), func(m Mode) bool { return m.Surface() != surface })
	for _, name := range drop {
		if mode, err := ParseMode(name); err == nil && mode.Surface() == surface {
			names, missing = append(names, name), slices.DeleteFunc(missing, func(m Mode) bool { return m == mode })
		}
	}
	if len(missing) > 0 {
		return names[:1]
	}
	return names
}

func appendNew(list []string, text string) []string {
	if slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

// changes words what differs in next.
func (inv inventory) changes(next inventory) []string {
	if len(inv) == 0 {
		return []string{"first freeze"}
	}
	var parts, files []string
	for _, key := range keysOfBoth(inv, next) {
		was, before := inv[key]
		now, after := next[key]
		i := parseItem(key)
		var text string
		switch {
		case before && after && was == now:
			continue
		case before && after:
			text = " changed"
		case after && inv.hasAnywhere(i):
			text = " added to " + string(i.surface)
		case after:
			text = " added"
		case next.hasAnywhere(i):
			text = " removed from " + string(i.surface)
		default:
			text = " removed"
		}
		if i.surface == "" {
			files = append(files, i.name+text)
		} else {
			parts = appendNew(parts, i.kind+" "+i.name+text)
		}
	}
	return append(parts, files...)
}
