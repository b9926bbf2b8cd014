package sources

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"webmcp-watcher/sources/npm"
)

// PackageOptions names an npm package. Kind is KindSDK, KindPolyfill or KindDependency.
type PackageOptions struct {
	Kind Kind
	Name string
}

type npmPackage struct {
	id       ID
	registry *npm.Registry
}

// NewPackage watches the version that npm's "latest" tag names.
func NewPackage(registry *npm.Registry, o PackageOptions) (Source, error) {
	if !slices.Contains([]Kind{KindSDK, KindPolyfill, KindDependency}, o.Kind) {
		return nil, fmt.Errorf("an npm package is an %s, a %s or a %s, not %q", KindSDK, KindPolyfill, KindDependency, o.Kind)
	}
	if err := npm.CheckName(o.Name); err != nil {
		return nil, err
	}
	return &npmPackage{ID(o), registry}, nil
}

func (p *npmPackage) ID() ID { return p.id }

// Release is what is known of a package's latest release beyond its version. Either field may be empty.
type Release struct {
	// Previous is the release just below it.
	Previous string `json:"previous,omitempty"`
	// URL tells what changed in it.
	URL string `json:"url,omitempty"`
}

// ReleaseOf is for the reading of a package.
func ReleaseOf(r Reading) Release {
	release, _ := dataOf[Release](r)
	return release
}

// describe looks for a link only where an alert will need one, since that takes the package's whole metadata.
func (p *npmPackage) describe(ctx context.Context, latest npm.Release, last string) Release {
	release := Release{Previous: latest.Previous}
	if p.id.Kind == KindDependency {
		release.URL = p.registry.ChangesURL(ctx, p.id.Name, cmp.Or(last, latest.Previous), latest.Version)
	}
	return release
}

func (p *npmPackage) Read(ctx context.Context, last Reading) (Reading, *Change, error) {
	latest, err := p.registry.Latest(ctx, p.id.Name, npm.Release{Version: last.Version, ETag: last.ETag})
	if err != nil {
		return Reading{}, nil, err
	}
	now := Reading{Version: latest.Version, ETag: latest.ETag, Data: last.Data}
	if now.Version != last.Version {
		if now.Data, err = json.Marshal(p.describe(ctx, latest, last.Version)); err != nil {
			return Reading{}, nil, err
		}
	}
	change := changeBetween(p.id, last, now)
	if change == nil {
		return now, nil, nil
	}
	// Whatever "latest" names is what `npm install` gives, so every move of it counts.
	change.Notable, change.URL = true, ReleaseOf(now).URL
	if to, err := semver.StrictNewVersion(now.Version); err == nil {
		if from, err := semver.StrictNewVersion(last.Version); err == nil && to.LessThan(from) {
			change.Notes = append(change.Notes, `"latest" went back to an earlier version`)
		}
		if to.Prerelease() != "" {
			change.Notes = append(change.Notes, `"latest" names a pre-release`)
		}
	}
	if latest.Deprecated != "" {
		change.Notes = append(change.Notes, "deprecated: "+firstLine(latest.Deprecated))
	}
	return now, change, nil
}
