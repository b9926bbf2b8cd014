package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"webmcp-watcher/sources"
	"webmcp-watcher/watcher/internal/lists"
	"webmcp-watcher/watcher/record"
	"webmcp-watcher/watcher/store"
)

// filter narrows history. A site, an environment and a time make the history of one incident.
type filter struct {
	Site, Env, Check string
	Since            time.Time
	// All includes the runs that had nothing to tell.
	All bool
}

func parseFilter(query url.Values) (filter, error) {
	f := filter{Site: query.Get("site"), Env: query.Get("env"), Check: query.Get("check"), All: query.Has("all")}
	if since := query.Get("since"); since != "" {
		var err error
		if f.Since, err = time.Parse(time.RFC3339, since); err != nil {
			return f, problem{http.StatusBadRequest, "Bad address", "“since” must be a time such as 2026-12-25T09:00:00Z."}
		}
	}
	return f, nil
}

func (f filter) query() url.Values {
	query := url.Values{}
	for name, value := range map[string]string{"site": f.Site, "env": f.Env, "check": f.Check} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if !f.Since.IsZero() {
		query.Set("since", f.Since.UTC().Format(time.RFC3339Nano))
	}
	if f.All {
		query.Set("all", "")
	}
	return query
}

// address is that of the timeline under this filter, starting below a run if before is set.
func (f filter) address(before int64) string {
	query := f.query()
	if before > 0 {
		query.Set("before", strconv.FormatInt(before, 10))
	}
	return withQuery("timeline", query)
}

func runAddress(id int64, query url.Values) string { return withQuery(fmt.Sprint("runs/", id), query) }

func withQuery(path string, query url.Values) string {
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

// history returns up to limit cycles that have something under the filter, each narrowed to that.
func (f filter) history(ctx context.Context, db *store.Store, before int64, limit int) ([]record.Cycle, error) {
	var found []record.Cycle
	for {
		cycles, err := db.History(ctx, store.Page{Before: before, Limit: limit, Eventful: !f.All})
		if err != nil || len(cycles) == 0 {
			return found, err
		}
		for _, cycle := range cycles {
			if !f.Since.IsZero() && cycle.StartedAt.Before(f.Since) && cycle.FinishedAt.Before(f.Since) {
				return found, nil
			}
			if narrowed, matches := f.apply(cycle); matches {
				if found = append(found, narrowed); len(found) == limit {
					return found, nil
				}
			}
			before = cycle.ID
		}
	}
}

func (f filter) apply(cycle record.Cycle) (narrowed record.Cycle, matches bool) {
	if f.Site != "" {
		if cycle, matches = forSite(cycle, f.Site); !matches {
			return cycle, false
		}
	}
	if f.Env != "" {
		cycle.Flips = lists.Filter(cycle.Flips, func(flip record.Flip) bool { return flip.Env == f.Env })
		cycle.Notices = lists.Filter(cycle.Notices, func(n record.Notice) bool { return n.Env == "" || n.Env == f.Env })
	}
	if f.Check != "" {
		cycle.Flips = lists.Filter(cycle.Flips, func(flip record.Flip) bool { return flip.ID == f.Check || flip.Tool == f.Check })
		cycle.Notices = nil
		return cycle, len(cycle.Flips) > 0
	}
	if f.All || f.Site == "" && f.Env == "" {
		return cycle, true
	}
	news := slices.ContainsFunc(cycle.Notices, func(n record.Notice) bool { return n.Kind != record.Remark })
	deployed := slices.ContainsFunc(cycle.Changes, func(c sources.Change) bool { return c.Source == sources.KindSite })
	return cycle, news || deployed || len(cycle.Flips) > 0
}
