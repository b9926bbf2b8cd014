package config

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"webmcp-watcher/internal/secret"
	"webmcp-watcher/sources"
	"webmcp-watcher/watcher"
)

// formerDigest is the digest that database format 1 holds, by which an upgrade knows that a config
// has not changed. Its types are copies of those of that time, and must stay as they are.
func formerDigest(dir string, site watcher.Site) (string, error) {
	type masked = map[string]secret.String
	type reset struct {
		Command  []string
		Dir, URL string
		Headers  masked
	}
	type target struct {
		URL                       string
		Files                     *string
		Start                     string
		Headers, Cookies, Secrets masked
		Effects                   bool
		Reset                     *reset
		Parallel                  bool
		Timeout, Settle           time.Duration
		TrialKey                  []byte
	}
	type server struct {
		Command []string
		Dir     string
		Env     masked
		URL     string
		Headers masked
		Err     error
	}
	type upgrade struct {
		SDK        sources.ID
		Command    []string
		Env        masked
		Unconfined bool
	}

	t := site.Target
	page := target{t.URL, nil, t.Start, t.Headers, t.Cookies, t.Secrets, t.Effects, nil, t.Parallel, t.Timeout, t.Settle, t.TrialKey}
	if dir != "" {
		page.Files = &dir
	}
	if r := t.Reset; r != nil {
		page.Reset = &reset{r.Command, r.Dir, r.URL, r.Headers}
	}
	parts := []any{page, nil, nil}
	if s := site.Server; s != nil {
		parts[1] = server{s.Command, s.Dir, s.Env, s.URL, s.Headers, nil}
	}
	if u := site.Upgrade; u != nil {
		parts[2] = upgrade{u.SDK, u.Command, u.Env, u.Unconfined}
	}
	text, err := json.Marshal(parts)
	return fmt.Sprintf("%.8x", sha256.Sum256(text)), err
}
