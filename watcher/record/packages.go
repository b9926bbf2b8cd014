package record

import (
	"slices"
	"strings"
)

// Package is one of an app's dependencies, as a build had it.
type Package struct {
	Name string `json:"name"`
	// Locked is the version in the app's source, and Version the one that was installed in its place.
	Locked  string `json:"locked,omitempty"`
	Version string `json:"version,omitempty"`
}

// Packages are those that a build was told to install.
type Packages []Package

// Names reads "a, b".
func (p Packages) Names() string {
	return p.join(func(pkg Package) string { return pkg.Name })
}

// Named keeps those in a list that Names made.
func (p Packages) Named(names string) Packages {
	return slices.DeleteFunc(slices.Clone(p), func(pkg Package) bool { return !slices.Contains(strings.Split(names, ", "), pkg.Name) })
}

// Releases reads "a@2.0.0, b@1.1.0".
func (p Packages) Releases() string {
	return p.join(func(pkg Package) string { return pkg.Name + "@" + pkg.Version })
}

// Moves reads "a 1.0.0 → 2.0.0, b 1.0.0 → 1.1.0".
func (p Packages) Moves() string {
	return p.join(func(pkg Package) string { return pkg.Name + " " + pkg.Locked + " → " + pkg.Version })
}

func (p Packages) join(word func(Package) string) string {
	words := make([]string, len(p))
	for i, pkg := range p {
		words[i] = word(pkg)
	}
	return strings.Join(words, ", ")
}

// HoldingBack returns them all, with those of held at their locked versions.
func (p Packages) HoldingBack(held Packages) Packages {
	all := slices.Clone(p)
	for i, pkg := range all {
		if slices.Contains(held, pkg) {
			all[i].Version = pkg.Locked
		}
	}
	return all
}

// Span is the versions of something between which a check began to fail.
type Span struct {
	// Name is a package's, a repo's, or ChromeName.
	Name string `json:"name"`
	Good string `json:"good"`
	Bad  string `json:"bad"`
	// InFirefox says that this is where it failed.
	InFirefox bool `json:"in_firefox,omitempty"`
}

// ChromeName stands for the browser where a package's name may.
const ChromeName = "chrome"
