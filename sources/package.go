package sources

import (
	"context"
	"fmt"

	"github.com/Masterminds/semver/v3"

	"webmcp-watcher/sources/npm"
)

// PackageOptions names an npm package. Kind is KindSDK or KindPolyfill.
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
	if o.Kind != KindSDK && o.Kind != KindPolyfill {
		return nil, fmt.Errorf("an npm package is an %s or a %s, not %q", KindSDK, KindPolyfill, o.Kind)
	}
	if err := npm.CheckName(o.Name); err != nil {
		return nil, err
	}
	return &npmPackage{ID(o), registry}, nil
}

func (p *npmPackage) ID() ID { return p.id }

func (p *npmPackage) Read(ctx context.Context, last Reading) (Reading, *Change, error) {
	latest, err := p.registry.Latest(ctx, p.id.Name, npm.Release{Version: last.Version, ETag: last.ETag})
	if err != nil {
		return Reading{}, nil, err
	}
	now := Reading{Version: latest.Version, ETag: latest.ETag}
	change := changeBetween(p.id, last, now)
	if change == nil {
		return now, nil, nil
	}
	// Whatever "latest" names is what `npm install` gives, so every move of it counts.
	change.Notable = true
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
