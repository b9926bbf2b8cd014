package sources

import (
	"context"
	"slices"

	"github.com/Masterminds/semver/v3"
)

// Released is a source whose past releases can be listed: a package, or a repo's tags.
type Released interface {
	Source
	// Versions lists them, the lowest first.
	Versions(ctx context.Context) ([]string, error)
	// ChangesURL links to what changed between two of them, or is empty.
	ChangesURL(ctx context.Context, from, to string) string
}

// IsPrerelease reports a version such as 2.0.0-beta.1.
func IsPrerelease(version string) bool {
	parsed, err := semver.NewVersion(version)
	return err == nil && parsed.Prerelease() != ""
}

func (p *npmPackage) Versions(ctx context.Context) ([]string, error) {
	return p.registry.Versions(ctx, p.id.Name)
}

func (p *npmPackage) ChangesURL(ctx context.Context, from, to string) string {
	return p.registry.ChangesURL(ctx, p.id.Name, from, to)
}

func (t *tags) Versions(ctx context.Context) ([]string, error) {
	names, _, err := t.list(ctx, "")
	names = slices.DeleteFunc(names, func(name string) bool { return releaseNumbers(name) == nil })
	slices.Sort(names)
	order := func(a, b string) int { return slices.Compare(releaseNumbers(a), releaseNumbers(b)) }
	slices.SortStableFunc(names, order)
	return slices.CompactFunc(names, func(a, b string) bool { return order(a, b) == 0 }), err
}

func (t *tags) ChangesURL(_ context.Context, from, to string) string {
	return t.gh.page(t.repo, "compare/"+from+"..."+to)
}
