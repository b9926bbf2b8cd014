package browser

import (
	"context"
	"errors"
	"slices"

	"webmcp-watcher/battery"
	"webmcp-watcher/battery/internal/connection"
)

// Audit adds to a listing what the browser itself has to say of those tools.
func (t *Tab) Audit(ctx context.Context, listing Listing) (battery.AgentView, error) {
	view := battery.AgentView{Tools: listing.Tools, Framed: listing.Framed}
	auditor, can := t.page.(connection.Auditor)
	if !can {
		return view, errors.New("this browser has no list of its own")
	}
	limited, cancel := t.within(ctx, t.options.Timeout)
	defer cancel()
	audit, err := auditor.Audit(limited)
	if err != nil {
		return view, err
	}
	for _, issue := range audit.FormIssues {
		view.FormIssues = append(view.FormIssues, battery.FormIssue(issue))
	}
	// The browser replays only the top document's tools.
	seen := slices.Concat(audit.Tools, listing.Framed)
	unseen := slices.DeleteFunc(listing.Names(), func(name string) bool { return slices.Contains(seen, name) })
	if len(unseen) == 0 {
		return view, nil
	}
	// A tool may simply have gone since it was listed.
	now, err := t.List(ctx)
	view.PageOnly = slices.DeleteFunc(unseen, func(name string) bool { return !slices.Contains(now.Names(), name) })
	return view, err
}
