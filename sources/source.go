// Package sources reads upstream and says what changed. It stores nothing: the caller keeps each
// source's Reading and hands it back on the next poll.
package sources

import (
	"context"
	"encoding/json"

	"webmcp-watcher/sources/spec"
)

// Kind is the sort of thing that a source reads.
type Kind string

// The kinds of source.
const (
	KindSpec         Kind = "spec"
	KindChrome       Kind = "chrome"
	KindChromeStatus Kind = "chrome_status"
	KindSDK          Kind = "sdk"
	KindPolyfill     Kind = "polyfill"
	KindDependency   Kind = "dependency"
	KindMCPProtocol  Kind = "mcp_protocol"
	KindSite         Kind = "site"
	KindBattery      Kind = "battery"
)

// ID names a source. Name is a repo, a channel, a package or a site.
type ID struct {
	Kind Kind   `json:"source"`
	Name string `json:"name"`
}

func (id ID) String() string { return string(id.Kind) + ":" + id.Name }

// Reading is what a source last saw. The zero value means that it was never read.
type Reading struct {
	Version string `json:"version"`
	ETag    string `json:"etag,omitempty"`
	// Data is the source's own; SpecOf, ReleaseOf and DeploysUnseen read it.
	Data json.RawMessage `json:"data,omitempty"`
}

// IsZero reports whether the source was never read.
func (r Reading) IsZero() bool { return r.Version == "" }

// Change is the difference between two readings. All its text comes from upstream and is not escaped.
type Change struct {
	Source Kind   `json:"source"`
	Name   string `json:"name"`
	From   string `json:"from"`
	To     string `json:"to"`
	URL    string `json:"url,omitempty"`
	// Commits are those that touch the spec, newest first.
	Commits []Commit `json:"commits,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Notable is false for an editorial commit, a Chrome patch build and a deploy.
	Notable bool `json:"notable"`
	// Spec is nil for other kinds, and where the two texts could not be compared.
	Spec *spec.Diff `json:"spec,omitempty"`
}

// ID names the source that changed.
func (c Change) ID() ID { return ID{c.Source, c.Name} }

// Commit is one commit of the spec repo.
type Commit struct {
	SHA   string `json:"sha"`
	Title string `json:"title"`
	URL   string `json:"url,omitempty"`
}

// Source is something upstream that can be read.
type Source interface {
	ID() ID
	// Read returns the present reading, and a change if it differs from last. A first reading is no
	// change. Store the reading even when there is no change: its ETag and Data may have moved.
	// With an error, the reading and the change mean nothing.
	Read(ctx context.Context, last Reading) (Reading, *Change, error)
}

// changeBetween is the change from one version to another: nil for a first reading or the same version.
func changeBetween(id ID, last, now Reading) *Change {
	if last.IsZero() || last.Version == now.Version {
		return nil
	}
	return &Change{Source: id.Kind, Name: id.Name, From: last.Version, To: now.Version}
}

// dataOf decodes a reading's Data. It reports false where there is none that can be used.
func dataOf[T any](r Reading) (T, bool) {
	var data T
	if r.IsZero() || json.Unmarshal(r.Data, &data) != nil {
		return *new(T), false
	}
	return data, true
}
