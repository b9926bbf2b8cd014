// Package npm reads an npm registry, and fetches a polyfill's browser bundle from it.
package npm

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const (
	maxName    = 214
	maxVersion = 128
)

// Names and versions end up in addresses, file names and commands, so neither may start with a dot or a dash.
var namePattern = regexp.MustCompile(`^(@[a-z0-9][\w.-]*/)?[a-zA-Z0-9][\w.-]*$`)

// Spec is one exact release of a package.
type Spec struct{ Name, Version string }

func (s Spec) String() string { return s.Name + "@" + s.Version }

// ParseSpec reads "name@1.2.3" or "@scope/name@1.2.3". Ranges and tags are refused.
func ParseSpec(text string) (Spec, error) {
	at := strings.LastIndex(text, "@")
	if at <= 0 {
		return Spec{}, fmt.Errorf("%q has no version: want name@1.2.3", text)
	}
	s := Spec{text[:at], text[at+1:]}
	if err := s.check(); err != nil {
		return Spec{}, err
	}
	return s, nil
}

func (s Spec) check() error {
	if err := CheckName(s.Name); err != nil {
		return err
	}
	return checkVersion(s.Version)
}

// CheckName refuses what is not a package's name.
func CheckName(name string) error {
	if len(name) > maxName || !namePattern.MatchString(name) {
		return fmt.Errorf("%.80q is not the name of an npm package", name)
	}
	return nil
}

var versionCharacters = regexp.MustCompile(`^\d([0-9A-Za-z.+-]*[0-9A-Za-z])?$`)

// checkVersion refuses what is not one exact version.
func checkVersion(version string) error {
	if _, err := semver.StrictNewVersion(version); err != nil || len(version) > maxVersion || !versionCharacters.MatchString(version) {
		return fmt.Errorf("%.80q is not an exact version, such as 1.2.3", version)
	}
	return nil
}
