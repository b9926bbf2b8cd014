package fakeupstream

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// History is Chrome's VersionHistory, for Linux.
type History struct {
	*Server
	releases map[string][]release
}

type release struct {
	version  string
	fraction float64
	ended    bool
}

func newHistory(t testing.TB) *History {
	h := &History{newServer(t), map[string][]release{"stable": nil, "beta": nil, "dev": nil}}
	h.mux.HandleFunc("GET /v1/chrome/platforms/linux/channels/{channel}/versions/all/releases", h.list)
	return h
}

// Serve ends a channel's releases and starts one for everyone; with version "", none.
func (h *History) Serve(channel, version string) {
	defer h.lock()()
	for i := range h.releases[channel] {
		h.releases[channel][i].ended = true
	}
	if version != "" {
		h.releases[channel] = append(h.releases[channel], release{version: version, fraction: 1})
	}
}

// RollOut starts a release for a fraction of a channel, beside those that are live.
func (h *History) RollOut(channel, version string, fraction float64) {
	defer h.lock()()
	h.releases[channel] = append(h.releases[channel], release{version: version, fraction: fraction})
}

// list answers oldest first whatever the order asked for, so that nothing comes to rely on it.
func (h *History) list(w http.ResponseWriter, r *http.Request) {
	channel := r.PathValue("channel")
	releases, ok := h.releases[channel]
	if !ok {
		refuse(w, http.StatusBadRequest, "Request contains an invalid argument.")
		return
	}
	releases = slices.Clone(releases)
	for term := range strings.SplitSeq(r.URL.Query().Get("filter"), ",") {
		least, err := strconv.ParseFloat(strings.TrimPrefix(term, "fraction>="), 64)
		if err != nil && term != "endtime=none" && term != "" {
			refuse(w, http.StatusBadRequest, "Invalid filter: "+term)
			return
		}
		releases = slices.DeleteFunc(releases, func(r release) bool { return r.fraction < least || (r.ended && term == "endtime=none") })
	}
	list := []object{}
	for _, release := range releases {
		serving := object{"startTime": "2026-12-01T18:00:00.123456Z"}
		if release.ended {
			serving["endTime"] = "2026-12-08T18:00:00.123456Z"
		}
		list = append(list, object{
			"name":    fmt.Sprintf("chrome/platforms/linux/channels/%s/versions/%s/releases/1796148000", channel, release.version),
			"serving": serving, "fraction": release.fraction, "version": release.version, "fractionGroup": "1",
		})
	}
	h.reply(w, r, object{"releases": list, "nextPageToken": ""})
}

// Schedule is Chromium Dash. Milestones up to 170 come two weeks apart, with 158 on 2026-11-17.
type Schedule struct {
	*Server
	dates map[int]time.Time
}

func newSchedule(t testing.TB) *Schedule {
	s := &Schedule{newServer(t), map[int]time.Time{}}
	for milestone := 140; milestone <= 170; milestone++ {
		s.dates[milestone] = time.Date(2026, 11, 17+14*(milestone-158), 0, 0, 0, 0, time.UTC)
	}
	s.mux.HandleFunc("GET /fetch_milestone_schedule", func(w http.ResponseWriter, r *http.Request) {
		milestone, err := strconv.Atoi(r.URL.Query().Get("mstone"))
		if err != nil {
			refuse(w, http.StatusBadRequest, "Invalid mstone")
			return
		}
		list := []object{}
		if date, ok := s.dates[milestone]; ok {
			const zoneless = "2006-01-02T15:04:05"
			entry := object{"mstone": milestone}
			if !date.IsZero() {
				entry["stable_date"], entry["early_stable"] = date.Format(zoneless), date.AddDate(0, 0, -13).Format(zoneless)
			}
			list = append(list, entry)
		}
		s.reply(w, r, object{"mstones": list})
	})
	return s
}

// Set dates a milestone's Stable release. A zero date lists the milestone without one.
func (s *Schedule) Set(milestone int, date time.Time) {
	defer s.lock()()
	s.dates[milestone] = date
}

// Status is Chrome Status, with WebMCP's entry. It sends no ETag, and the entry's other fields change with every request.
type Status struct {
	*Server
	feature Feature
}

// Feature is WebMCP's entry. A milestone of 0 is not set.
type Feature struct {
	Text                  string
	TrialFirst, TrialLast int
	// ExtendedTo is an extension in force, and RequestedTo one that is waiting.
	ExtendedTo, RequestedTo int
	Ships                   int
}

func newStatus(t testing.TB) *Status {
	s := &Status{Server: newServer(t)}
	s.mux.HandleFunc("GET /api/v0/features/5117755740913664", func(w http.ResponseWriter, _ *http.Request) {
		f := s.feature
		extensions := []object{}
		if f.ExtendedTo > 0 {
			extensions = append(extensions, stage(151, 0, f.ExtendedTo))
		}
		if f.RequestedTo > 0 {
			waiting := stage(151, 0, f.RequestedTo)
			waiting["ot_action_requested"] = true
			extensions = append(extensions, waiting)
		}
		trial := stage(150, f.TrialFirst, f.TrialLast)
		trial["extensions"], trial["origin_trial_id"] = extensions, "4163014905550602241"
		fmt.Fprintln(w, ")]}'")
		_ = json.NewEncoder(w).Encode(object{ // It fails only when the client has gone.
			"id": 5117755740913664, "name": "WebMCP", "star_count": s.requests,
			"browsers": object{"chrome": object{"status": object{"text": f.Text}}},
			"stages":   []object{stage(110, 0, 0), stage(130, 146, 0), trial, stage(160, f.Ships, 0)},
		})
	})
	return s
}

// Set replaces the entry.
func (s *Status) Set(f Feature) {
	defer s.lock()()
	s.feature = f
}

func stage(kind, first, last int) object {
	orNull := func(milestone int) any {
		if milestone == 0 {
			return nil
		}
		return milestone
	}
	return object{"id": 6000000000000000 + kind, "stage_type": kind, "desktop_first": orNull(first), "desktop_last": orNull(last), "ot_action_requested": false}
}
