package sources

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/sources/internal/deploy"
)

// unseenVersion is the Version of a site whose deploys have never been seen.
const unseenVersion = "unknown"

// SiteOptions says how to tell one deploy of a site from the next.
type SiteOptions struct {
	Name string
	// URL is the page. Headers go to its origin and to no other.
	URL     string
	Headers map[string]secret.String
	// Dir or FS holds a site that has no URL, and Start is its page, such as "/shop/?q=1".
	Dir   string
	FS    fs.FS
	Start string
	// VersionURL names the deploy, through the jq expression VersionJQ if there is one.
	// Nothing else is then read.
	VersionURL string
	VersionJQ  string
	// Tools, if set, returns the MCP server's tool list as JSON.
	Tools func(context.Context) ([]byte, error)
}

type site struct {
	name    string
	version *deploy.Version
	page    *deploy.Page
	tools   func(context.Context) ([]byte, error)
	secrets []secret.String
}

type siteData struct {
	// Named says that Version came from the site's version URL.
	Named bool `json:"named,omitempty"`
	// Page is the last sight of the page, and nil until there has been one.
	Page   *deploy.Snapshot `json:"page,omitempty"`
	Tools  string           `json:"tools,omitempty"`
	Unseen string           `json:"unseen,omitempty"`
	// TurnedAway says that the page was not served at all. Unseen says how.
	TurnedAway bool `json:"turned_away,omitempty"`
}

// NewSite watches a site for deploys.
func NewSite(o SiteOptions) (Source, error) {
	s := &site{name: o.Name, tools: o.Tools, secrets: append(secret.Settings(o.Headers), secret.InURL(o.URL, o.VersionURL)...)}
	var err error
	switch {
	case o.VersionURL != "":
		s.version, err = deploy.NewVersion(o.VersionURL, o.VersionJQ, o.URL, o.Headers)
	case o.URL != "":
		s.page, err = deploy.RemotePage(o.URL, o.Headers)
	case o.FS != nil:
		s.page, err = deploy.LocalPage(o.FS, o.Start)
	case o.Dir != "":
		s.page, err = deploy.LocalPage(os.DirFS(o.Dir), o.Start)
	case o.Tools == nil:
		err = errors.New("it has no page, MCP server or version URL to read")
	}
	if err != nil {
		return nil, fmt.Errorf("site %s: %w", o.Name, err)
	}
	return s, nil
}

// DeploysUnseen says, for a reading of a site, why deploys of its page cannot be seen. It is "" if they can.
func DeploysUnseen(r Reading) string {
	data, _ := dataOf[siteData](r)
	return data.Unseen
}

// DeploysNamed reports whether a reading of a site came from its version URL.
func DeploysNamed(r Reading) bool {
	data, _ := dataOf[siteData](r)
	return data.Named
}

// TurnedAway says, for a reading of a site, what was answered in place of its page: a 401 or 403, or a
// redirect to a login or another origin. It is "" if the page was served. A site behind a login is
// always like that, so it is no error; but when it changes, only a run can tell how the site is.
func TurnedAway(r Reading) string {
	if data, _ := dataOf[siteData](r); data.TurnedAway {
		return data.Unseen
	}
	return ""
}

func (s *site) ID() ID { return ID{KindSite, s.name} }

// Read masks the site's headers in its error, which may quote a reply that repeats them.
func (s *site) Read(ctx context.Context, last Reading) (Reading, *Change, error) {
	reading, change, err := s.read(ctx, last)
	return reading, change, secret.RedactError(err, secret.Redactor(s.secrets...))
}

func (s *site) read(ctx context.Context, last Reading) (Reading, *Change, error) {
	old, ok := dataOf[siteData](last)
	if !ok || old.Named != (s.version != nil) {
		last, old = Reading{}, siteData{} // A name and a digest cannot be compared.
	}
	if s.version != nil {
		return s.readName(ctx, last)
	}
	now, notes, err := s.look(ctx, old)
	if err != nil {
		return Reading{}, nil, err
	}
	reading := Reading{Version: last.Version}
	if len(notes) > 0 || last.IsZero() || last.Version == unseenVersion {
		reading.Version = unseenVersion
		if now.Page != nil || now.Tools != "" {
			reading.Version = deploy.Digest(now.Page.Digest(), now.Tools)
		}
	}
	if reading.Data, err = json.Marshal(now); err != nil || len(notes) == 0 {
		return reading, nil, err
	}
	return reading, &Change{Source: KindSite, Name: s.name, From: last.Version, To: reading.Version, Notes: notes}, nil
}

func (s *site) readName(ctx context.Context, last Reading) (Reading, *Change, error) {
	name, etag, err := s.version.Read(ctx, last.Version, last.ETag)
	if err != nil {
		return Reading{}, nil, err
	}
	data, err := json.Marshal(siteData{Named: true})
	now := Reading{Version: name, ETag: etag, Data: data}
	return now, changeBetween(s.ID(), last, now), err
}

// look reads the page and the tool list. Its notes say what differs from old; a part seen for the
// first time, or not seen this time, does not.
func (s *site) look(ctx context.Context, old siteData) (now siteData, notes []string, err error) {
	if s.page != nil {
		seen, unseen, err := s.page.Look(ctx, old.Page)
		if away, ok := errors.AsType[deploy.TurnedAwayError](err); ok {
			now.TurnedAway, unseen = true, string(away)
		} else if err != nil {
			return now, nil, err
		}
		now.Page, now.Unseen = old.Page, unseen
		if seen != nil {
			now.Page, notes = seen, seen.Differences(old.Page)
		}
	}
	if s.tools == nil {
		return now, notes, nil
	}
	list, err := s.tools(ctx)
	if err == nil {
		now.Tools, err = digestTools(list)
	}
	switch {
	case err != nil && len(notes) == 0:
		return now, nil, fmt.Errorf("list the MCP server's tools: %w", err)
	case err != nil: // A deploy that kills the server is still a deploy.
		now.Tools = old.Tools
		notes = append(notes, "the MCP tool list could not be read")
	case old.Tools != "" && old.Tools != now.Tools:
		notes = append(notes, "the MCP tool list changed")
	}
	return now, notes, nil
}

// digestTools takes a tools/list result, its array, or an object by name, and ignores their order.
func digestTools(list []byte) (string, error) {
	var value any
	if err := json.Unmarshal(list, &value); err != nil {
		return "", err
	}
	if result, ok := value.(map[string]any); ok {
		if tools, ok := result["tools"].([]any); ok {
			value = tools
		}
	}
	tools, ok := value.([]any)
	if !ok {
		tools = []any{value}
	}
	texts := make([]string, len(tools))
	for i, tool := range tools {
		text, err := json.Marshal(tool) // Sorts the keys.
		if err != nil {
			return "", err
		}
		texts[i] = string(text)
	}
	slices.Sort(texts)
	return deploy.Digest(texts...), nil
}
