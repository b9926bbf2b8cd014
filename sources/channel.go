package sources

import (
	"context"
	"encoding/json"

	"webmcp-watcher/sources/chrome"
)

// ChannelOptions names a Chrome channel: stable, beta, dev or canary.
type ChannelOptions struct {
	Channel    string
	HistoryURL string
	BuildsURL  string
	// AwaitBuild also asks, until there is one, whether the version has a build of its own. See ExactBuildPublished.
	AwaitBuild bool
}

type channel struct {
	name       string
	feeds      chrome.Channels
	awaitBuild bool
}

type channelData struct {
	ExactBuild bool `json:"exact_build"`
}

// ExactBuildPublished reports whether Chrome for Testing has the very version of a channel's reading.
// That may come hours after the version itself, and is worth another run.
func ExactBuildPublished(r Reading) bool {
	data, _ := dataOf[channelData](r)
	return data.ExactBuild
}

// NewChannel watches the version that a Chrome channel serves.
func NewChannel(o ChannelOptions) (Source, error) {
	if err := chrome.CheckChannel(o.Channel); err != nil {
		return nil, err
	}
	return &channel{o.Channel, chrome.Channels{HistoryURL: o.HistoryURL, BuildsURL: o.BuildsURL}, o.AwaitBuild}, nil
}

func (c *channel) ID() ID { return ID{KindChrome, c.name} }

func (c *channel) Read(ctx context.Context, last Reading) (Reading, *Change, error) {
	release, err := c.feeds.Serving(ctx, c.name, chrome.Release{Version: last.Version, ETag: last.ETag})
	if err != nil {
		return Reading{}, nil, err
	}
	now := Reading{Version: release.Version, ETag: release.ETag}
	if c.awaitBuild && c.hasExactBuild(ctx, last, now.Version) {
		now.Data, _ = json.Marshal(channelData{ExactBuild: true}) // a boolean always encodes
	}
	change := changeBetween(c.ID(), last, now)
	if change == nil {
		return now, nil, nil
	}
	if Milestone(now.Version) != Milestone(last.Version) {
		change.Notable = true
		change.URL = defaultStatusURL + "roadmap"
	}
	if chrome.Compare(now.Version, last.Version) < 0 {
		change.Notes = []string{"the channel went back to an earlier version"}
	}
	return now, change, nil
}

func (c *channel) hasExactBuild(ctx context.Context, last Reading, version string) bool {
	if last.Version == version && ExactBuildPublished(last) {
		return true
	}
	// A failure here must not hide the channel's news, and the next poll asks again.
	published, _ := chrome.Builds{BuildsURL: c.feeds.BuildsURL}.Published(ctx, version)
	return published
}
