package chrome

import (
	"context"
	"fmt"
	"slices"
)

// Versions lists every build that Chrome for Testing has for this machine, the oldest first.
func (b Builds) Versions(ctx context.Context) ([]string, error) {
	var list struct{ Versions []indexEntry }
	if err := b.index().get(ctx, "known-good-versions-with-downloads.json", &list); err != nil {
		return nil, fmt.Errorf("list the builds of Chrome for Testing: %w", err)
	}
	var versions []string
	for _, entry := range list.Versions {
		if _, err := b.index().download(entry, entry.Version); err == nil {
			versions = append(versions, entry.Version)
		}
	}
	slices.SortFunc(versions, Compare)
	return versions, nil
}

// ChangesURL links to the commits that one version has and an earlier one has not.
func ChangesURL(from, to string) string {
	return "https://chromium.googlesource.com/chromium/src/+log/" + from + ".." + to
}
