// Package words spells counts and versions alike in messages, pages and the terminal.
package words

import (
	"fmt"
	"regexp"
)

// Count reads "1 check" or "3 checks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

var longHash = regexp.MustCompile(`(^|[ @:])([0-9a-f]{7})[0-9a-f]{5,}$`)

// Short abbreviates the hash that ends a version as git does, and leaves any other version whole.
func Short(version string) string { return longHash.ReplaceAllString(version, "$1$2") }
