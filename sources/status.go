package sources

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"webmcp-watcher/sources/internal/web"
)

const (
	webMCPFeature  = "5117755740913664"
	maxStatusReply = 2 * web.MB
)

// StatusOptions says where Chrome Status is.
type StatusOptions struct{ URL string }

// featureStatus is WebMCP's entry on Chrome Status. Milestones are for desktop, and 0 where none is set.
type featureStatus struct {
	Text       string
	TrialFirst int
	// TrialLast counts the extensions that are not waiting to be applied.
	TrialLast int
	// TrialRequested is the end of a longer extension that is waiting.
	TrialRequested int
	Ships          int
}

// String is the entry in one line, and its reading's Version.
func (s featureStatus) String() string {
	text := s.Text
	if s.TrialLast > 0 {
		text += fmt.Sprintf(", trial %d to %d", s.TrialFirst, s.TrialLast)
	} else if s.TrialFirst > 0 {
		text += fmt.Sprintf(", trial from %d", s.TrialFirst)
	}
	if s.TrialRequested > 0 {
		text += fmt.Sprintf(", extension to %d requested", s.TrialRequested)
	}
	if s.Ships > 0 {
		text += fmt.Sprintf(", ships in %d", s.Ships)
	}
	return text
}

type chromeStatus struct{ base string }

// NewChromeStatus watches WebMCP's status, origin trial and shipping milestone.
func NewChromeStatus(o StatusOptions) (Source, error) {
	base := cmp.Or(o.URL, defaultStatusURL)
	if _, err := web.Parse(base); err != nil {
		return nil, fmt.Errorf("the address of Chrome Status: %w", err)
	}
	return &chromeStatus{base}, nil
}

func (*chromeStatus) ID() ID { return ID{KindChromeStatus, "webmcp"} }

func (c *chromeStatus) Read(ctx context.Context, last Reading) (Reading, *Change, error) {
	address := web.Join(c.base, "api/v0/features/"+webMCPFeature)
	reply, err := web.Get(ctx, web.Request{URL: address, ETag: last.ETag, Limit: maxStatusReply})
	if err != nil {
		return Reading{}, nil, err
	}
	if reply.NotModified {
		return last, nil, nil
	}
	var entry feature
	if err := json.Unmarshal(bytes.TrimPrefix(reply.Body, []byte(")]}'")), &entry); err != nil {
		return Reading{}, nil, fmt.Errorf("GET %s: the reply is not the JSON expected: %w", web.Display(address), err)
	}
	status := entry.status()
	if status.Text == "" || entry.Stages == nil {
		return Reading{}, nil, fmt.Errorf("GET %s: the reply has no status or no stages", web.Display(address))
	}
	now := Reading{Version: status.String(), ETag: reply.ETag}
	change := changeBetween(c.ID(), last, now)
	if change != nil {
		change.Notable = true
		change.URL = web.Display(web.Join(c.base, "feature/"+webMCPFeature))
	}
	return now, change, nil
}

type feature struct {
	Browsers struct {
		Chrome struct {
			Status struct{ Text string }
		}
	}
	Stages []stage
}

type stage struct {
	Type       int  `json:"stage_type"`
	First      int  `json:"desktop_first"`
	Last       int  `json:"desktop_last"`
	Waiting    bool `json:"ot_action_requested"`
	Extensions []stage
}

// status reads the stages, since the status text is set by hand and has said "Proposed" in mid-trial.
func (f feature) status() featureStatus {
	s := featureStatus{Text: firstLine(f.Browsers.Chrome.Status.Text)}
	for _, st := range f.Stages {
		switch {
		case slices.Contains([]int{150, 250, 450}, st.Type): // An origin trial, for each kind of feature.
			s.TrialFirst = earliest(s.TrialFirst, st.First)
			s.TrialLast = max(s.TrialLast, st.Last)
			// Extending a trial leaves its own last milestone as it was.
			for _, extension := range st.Extensions {
				if extension.Waiting {
					s.TrialRequested = max(s.TrialRequested, extension.Last)
				} else {
					s.TrialLast = max(s.TrialLast, extension.Last)
				}
			}
		case slices.Contains([]int{160, 260, 360, 460}, st.Type): // Shipping.
			s.Ships = earliest(s.Ships, st.First)
		}
	}
	if s.TrialRequested <= s.TrialLast {
		s.TrialRequested = 0
	}
	return s
}

// earliest is the lower of two milestones, where 0 is none.
func earliest(a, b int) int { return cmp.Or(min(a, b), max(a, b)) }
