// Package chrome reads Chrome's release feeds, and fetches the builds of Chrome for Testing.
package chrome

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Google's feeds. An empty address in this package means its default.
const (
	defaultHistoryURL  = "https://versionhistory.googleapis.com/"
	defaultBuildsURL   = "https://googlechromelabs.github.io/chrome-for-testing/"
	defaultScheduleURL = "https://chromiumdash.appspot.com/"
)

// A version names a folder in the cache, so nothing else may pass for one.
var versionPattern = regexp.MustCompile(`^\d{1,6}(\.\d{1,6}){3}$`)

// Milestone is the first number of a version, or 0 if it has none.
func Milestone(version string) int { return numbers(version)[0] }

// Compare orders two versions by their four numbers.
func Compare(a, b string) int { return slices.Compare(numbers(a), numbers(b)) }

func numbers(version string) []int {
	parts := strings.Split(version, ".")
	values := make([]int, len(parts))
	for i, part := range parts {
		if n, err := strconv.ParseUint(part, 10, 31); err == nil {
			values[i] = int(n)
		}
	}
	return values
}
