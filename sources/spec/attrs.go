package spec

import (
	"slices"
	"strings"

	"webmcp-watcher/sources/spec/internal/webidl"
)

// withExposure adds to a member's extended attributes those of its container that say where it exists.
func withExposure(own, container []webidl.Attr) []webidl.Attr {
	for _, name := range []string{"Exposed", "SecureContext", "CrossOriginIsolated"} {
		named := func(a webidl.Attr) bool { return a.Name == name }
		if i := slices.IndexFunc(container, named); i >= 0 && !slices.ContainsFunc(own, named) {
			own = append(slices.Clip(own), container[i])
		}
	}
	return own
}

func attrKey(a webidl.Attr) string {
	if a.Name == "Exposed" || a.Name == "Global" || a.Name == "LegacyWindowAlias" {
		a.Values = slices.Sorted(slices.Values(a.Values))
	}
	return a.String()
}

func attrKeys(attrs []webidl.Attr) []string {
	keys := make([]string, len(attrs))
	for i, a := range attrs {
		keys[i] = attrKey(a)
	}
	slices.Sort(keys)
	return keys
}

// compareAttrs reports changed extended attributes. One that it does not know counts as breaking.
func compareAttrs(v *verdict, prefix string, before, after []webidl.Attr) {
	lost, gained := unmatched(before, after, attrKey)
	exposed := func(a webidl.Attr) bool { return a.Name == "Exposed" }
	if i, j := slices.IndexFunc(lost, exposed), slices.IndexFunc(gained, exposed); i >= 0 && j >= 0 {
		v.add(narrows(lost[i].Values, gained[j].Values), "%s%s is now %s", prefix, lost[i], gained[j])
		lost, gained = slices.Delete(lost, i, i+1), slices.Delete(gained, j, j+1)
	}
	for _, a := range lost {
		v.add(!safeToDrop(a), "%s%s dropped", prefix, a)
	}
	for _, a := range gained {
		v.add(!safeToAdd(a), "%s%s added", prefix, a)
	}
}

func narrows(before, after []string) bool {
	lost, _ := unmatched(before, after, strings.Clone)
	return len(lost) > 0 && !slices.Contains(after, "*")
}

func safeToDrop(a webidl.Attr) bool {
	switch a.Name {
	case "Exposed", "SecureContext", "CrossOriginIsolated", "SameObject", "NewObject", "EnforceRange", "CEReactions",
		"LegacyNoInterfaceObject", "LegacyUnforgeable":
		return true
	}
	return false
}

func safeToAdd(a webidl.Attr) bool {
	switch a.Name {
	case "Exposed":
		return !narrows([]string{"Window"}, a.Values)
	case "SameObject", "NewObject", "CEReactions", "Serializable", "Transferable", "AllowShared", "AllowResizable",
		"PutForwards", "Replaceable", "Default", "Unscopable", "LegacyWindowAlias", "LegacyFactoryFunction":
		return true
	}
	return strings.HasPrefix(a.Name, "Reflect")
}
