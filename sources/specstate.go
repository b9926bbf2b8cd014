package sources

import (
	"slices"
	"time"
)

// SpecState is what a reading of the spec holds.
type SpecState struct {
	// Repo and Path are where the file is now, after any renames.
	Repo string `json:"repo"`
	Path string `json:"path"`
	Text string `json:"text"`
	// ChangedAt is the date of the last commit that touched the file.
	ChangedAt time.Time `json:"changed_at"`
	// Recent are up to 100 commits that touched it, newest first.
	Recent []Revision `json:"recent"`
}

// Revision is a commit that touched the spec.
type Revision struct {
	SHA  string    `json:"sha"`
	Date time.Time `json:"date"`
}

// SpecOf is the state held in a reading of the spec source.
func SpecOf(r Reading) (SpecState, bool) {
	data, ok := dataOf[specData](r)
	return data.SpecState, ok && data.Head != ""
}

// Behind says how far a contract's spec date lags: the commits made after that day (UTC), counted up
// to 100, and the days from it to the last of them.
func (s SpecState) Behind(date time.Time) (commits, days int) {
	const day = 24 * time.Hour
	date = date.Truncate(day)
	for _, revision := range s.Recent {
		if revision.Date.Truncate(day).After(date) {
			commits++
		}
	}
	return commits, max(0, int(s.ChangedAt.Truncate(day).Sub(date)/day))
}

func (s SpecState) knows(sha string) bool {
	return slices.ContainsFunc(s.Recent, func(r Revision) bool { return r.SHA == sha })
}

type specData struct {
	SpecState
	// Watched is the branch and path of the config. A reading made under others is not compared with.
	Watched string `json:"watched"`
	// Head is the branch's tip, which moves more often than the file does.
	Head string `json:"head"`
}
