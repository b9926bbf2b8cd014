package npm

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"

	"webmcp-watcher/sources/internal/web"
)

const (
	maxMetadata = 32 * web.MB
	// abbreviated asks for the short form of a package's metadata, as npm does; the full one can pass 10 MB.
	abbreviated = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*"
)

// Options says where packages come from and where they are kept.
type Options struct {
	// URL is the registry. If empty, npm is asked for its own when one is first needed.
	URL string
	// Err says why a URL that was given cannot be read. No other registry is then asked in its place.
	Err error
	// CacheDir keeps fetched packages. If empty, nothing is kept.
	CacheDir string
}

// Registry is an npm registry. It is safe for concurrent use.
type Registry struct {
	options Options
	fetches singleflight.Group

	mu         sync.Mutex
	registries map[string]string // npm's "registry" and "@scope:registry" settings
}

// New makes a Registry. It runs and sends nothing.
func New(o Options) *Registry { return &Registry{options: o} }

// Release is what a package's "latest" tag names, with the ETag of the reply that said so.
type Release struct {
	Version, ETag string
	// Deprecated is the publisher's message, if any.
	Deprecated string
	// Previous is the release just below it, if any.
	Previous string
}

// Latest makes one request for a package's latest release. It returns last, which may be zero, if
// the package has not moved since.
func (r *Registry) Latest(ctx context.Context, name string, last Release) (Release, error) {
	meta, reply, err := r.metadata(ctx, name, last.ETag)
	if err != nil || reply.NotModified {
		return last, err
	}
	version := meta.Tags.Latest
	if err := checkVersion(version); err != nil {
		return Release{}, fmt.Errorf(`the "latest" tag of %s: %w`, name, err)
	}
	return Release{Version: version, ETag: reply.ETag, Deprecated: meta.Versions[version].deprecation(), Previous: meta.releaseBefore(version)}, nil
}

type metadata struct {
	Tags     struct{ Latest string } `json:"dist-tags"`
	Versions map[string]published
}

type published struct {
	Dist       struct{ Tarball, Integrity, Shasum string }
	Deprecated json.RawMessage // A message, but booleans occur.
}

func (p published) deprecation() string {
	var message string
	if json.Unmarshal(p.Deprecated, &message) != nil && string(p.Deprecated) == "true" {
		return "no reason given"
	}
	return message
}

func (r *Registry) metadata(ctx context.Context, name, etag string) (metadata, web.Reply, error) {
	var meta metadata
	if err := CheckName(name); err != nil {
		return meta, web.Reply{}, err
	}
	base, err := r.URL(ctx, name)
	if err != nil {
		return meta, web.Reply{}, err
	}
	reply, err := web.GetJSON(ctx, web.Request{
		URL:    web.Join(base, strings.Replace(name, "/", "%2f", 1)),
		Header: http.Header{"Accept": {abbreviated}},
		ETag:   etag,
		Limit:  maxMetadata,
	}, &meta)
	return meta, reply, err
}
