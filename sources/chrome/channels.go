package chrome

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"webmcp-watcher/sources/internal/web"
)

const (
	maxFeedReply = 4 * web.MB
	// A release counts once half of its group has it; an early Stable starts at 0.5%.
	minFraction = 0.5
)

// CheckChannel refuses anything but stable, beta, dev and canary.
func CheckChannel(name string) error {
	if !slices.Contains([]string{"stable", "beta", "dev", "canary"}, name) {
		return fmt.Errorf("%q is not a Chrome channel: want stable, beta, dev or canary", name)
	}
	return nil
}

// Channels says which version each release channel serves.
type Channels struct{ HistoryURL, BuildsURL string }

// Release is a channel's version, with the ETag of the reply that named it.
type Release struct{ Version, ETag string }

// Serving makes one request for the version that a channel serves. It returns last, which may be
// zero, if the feed has not moved since.
func (c Channels) Serving(ctx context.Context, channel string, last Release) (Release, error) {
	if err := CheckChannel(channel); err != nil {
		return Release{}, err
	}
	if channel == "canary" {
		return c.canary(ctx, last)
	}
	// Chrome for Testing's "Stable" follows the early rollout, two weeks ahead of what people run.
	query := url.Values{"filter": {fmt.Sprintf("endtime=none,fraction>=%g", minFraction)}, "order_by": {"version desc"}}
	address := web.Join(cmp.Or(c.HistoryURL, defaultHistoryURL), "v1/chrome/platforms/linux/channels/"+channel+"/versions/all/releases?"+query.Encode())
	var history struct {
		Releases []struct {
			Version  string
			Fraction float64
			Serving  struct{ EndTime string }
		}
	}
	reply, err := web.GetJSON(ctx, web.Request{URL: address, ETag: last.ETag, Limit: maxFeedReply}, &history)
	if err != nil || reply.NotModified {
		return last, err
	}
	now := Release{ETag: reply.ETag}
	for _, r := range history.Releases {
		live := r.Serving.EndTime == "" && r.Fraction >= minFraction
		if live && versionPattern.MatchString(r.Version) && Compare(r.Version, now.Version) > 0 {
			now.Version = r.Version
		}
	}
	if now.Version == "" {
		return Release{}, fmt.Errorf("VersionHistory lists no live release of %s", channel)
	}
	return now, nil
}

// canary asks Chrome for Testing, since VersionHistory does not promise a Canary for Linux.
func (c Channels) canary(ctx context.Context, last Release) (Release, error) {
	var index struct {
		Channels struct{ Canary struct{ Version string } }
	}
	address := web.Join(cmp.Or(c.BuildsURL, defaultBuildsURL), "last-known-good-versions-with-downloads.json")
	reply, err := web.GetJSON(ctx, web.Request{URL: address, ETag: last.ETag, Limit: maxFeedReply}, &index)
	if err != nil || reply.NotModified {
		return last, err
	}
	if !versionPattern.MatchString(index.Channels.Canary.Version) {
		return Release{}, errors.New("the index of Chrome for Testing has no version for Canary")
	}
	return Release{index.Channels.Canary.Version, reply.ETag}, nil
}
