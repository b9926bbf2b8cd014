package npm

import (
	"context"
	"crypto/sha1"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"webmcp-watcher/internal/httprule"
	"webmcp-watcher/sources/internal/web"
)

const maxTarball = 32 * web.MB

// ErrNotPublished means that the registry has no such package or version.
var ErrNotPublished = errors.New("not in the npm registry")

// Bundle is the script of a package that a page can load as it is.
type Bundle struct {
	Spec
	// File is its path in the package.
	File   string
	Script []byte
}

// Fetch returns the browser bundle of one release, checked against the registry's hash.
// A release that is cached needs neither the network nor npm.
func (r *Registry) Fetch(ctx context.Context, name, version string) (Bundle, error) {
	spec := Spec{name, version}
	if err := spec.check(); err != nil {
		return Bundle{}, err
	}
	// Sites run side by side, and most pin the same release.
	bundle, err, _ := r.fetches.Do(spec.String(), func() (any, error) { return r.fetch(ctx, spec) })
	return bundle.(Bundle), err
}

func (r *Registry) fetch(ctx context.Context, spec Spec) (Bundle, error) {
	if bundle, ok := r.cached(spec); ok {
		return bundle, nil
	}
	tarball, err := r.download(ctx, spec)
	if err != nil {
		return Bundle{}, fmt.Errorf("fetch %s: %w", spec, err)
	}
	bundle := Bundle{Spec: spec}
	if bundle.File, bundle.Script, err = findBundle(tarball); err != nil {
		return Bundle{}, fmt.Errorf("%s: %w", spec, err)
	}
	if err := r.store(bundle); err != nil {
		return Bundle{}, fmt.Errorf("cache %s: %w", spec, err)
	}
	return bundle, nil
}

func (r *Registry) download(ctx context.Context, spec Spec) ([]byte, error) {
	meta, from, err := r.metadata(ctx, spec.Name, "")
	if web.Status(err) == http.StatusNotFound {
		return nil, ErrNotPublished
	}
	if err != nil {
		return nil, err
	}
	release, ok := meta.Versions[spec.Version]
	if !ok {
		return nil, ErrNotPublished
	}
	addresses, err := r.tarballAddresses(ctx, spec.Name, release.Dist.Tarball, from.URL)
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, address := range addresses {
		reply, err := web.Get(ctx, web.Request{URL: address, Header: http.Header{"Accept-Encoding": {"identity"}}, Limit: maxTarball})
		if err == nil {
			err = release.verify(reply.Body)
		}
		if err == nil {
			return reply.Body, nil
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

// tarballAddresses lists where to look, in order. Some mirrors pass on the address at the registry behind
// them, which this machine may not reach, so the same file is first asked of the mirror.
func (r *Registry) tarballAddresses(ctx context.Context, name, listed string, listedAt *url.URL) ([]string, error) {
	address, err := web.Parse(listed)
	if err != nil {
		return nil, fmt.Errorf("its tarball: %w", err)
	}
	if httprule.SameOrigin(address, listedAt) {
		address.User = listedAt.User
		return []string{address.String()}, nil
	}
	registry, err := r.URL(ctx, name)
	if err != nil {
		return nil, err
	}
	return []string{web.Join(registry, name+"/-/"+url.PathEscape(path.Base(address.Path))), listed}, nil
}

// verify takes SHA-1 only where there is nothing better, as for releases from before 2017.
func (p published) verify(tarball []byte) error {
	var matches bool
	switch {
	case strings.Contains(p.Dist.Integrity, "sha512-"):
		matches = slices.Contains(strings.Fields(p.Dist.Integrity), integrity(tarball))
	case p.Dist.Shasum != "":
		sum := sha1.Sum(tarball)
		matches = strings.EqualFold(p.Dist.Shasum, hex.EncodeToString(sum[:]))
	default:
		return errors.New("the registry gives no hash to check its integrity by")
	}
	if !matches {
		return errors.New("the tarball fails the registry's integrity check")
	}
	return nil
}

func integrity(data []byte) string {
	sum := sha512.Sum512(data)
	return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}

// cacheEntry carries its own hash, so that a damaged one is fetched again.
type cacheEntry struct {
	File      string `json:"file"`
	Integrity string `json:"integrity"`
	Script    []byte `json:"script"`
}

func (r *Registry) cachePath(spec Spec) string {
	return filepath.Join(r.options.CacheDir, url.PathEscape(spec.String())+".json")
}

func (r *Registry) cached(spec Spec) (Bundle, bool) {
	if r.options.CacheDir == "" {
		return Bundle{}, false
	}
	var entry cacheEntry
	data, err := os.ReadFile(r.cachePath(spec))
	if err != nil || json.Unmarshal(data, &entry) != nil || entry.Integrity != integrity(entry.Script) {
		return Bundle{}, false
	}
	return Bundle{spec, entry.File, entry.Script}, true
}

func (r *Registry) store(b Bundle) error {
	if r.options.CacheDir == "" {
		return nil
	}
	data, err := json.Marshal(cacheEntry{b.File, integrity(b.Script), b.Script})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(r.options.CacheDir, 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(r.cachePath(b.Spec), data, 0o644, renameio.WithTempDir(r.options.CacheDir))
}
