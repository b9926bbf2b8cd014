package sources

import (
	"context"

	"webmcp-watcher/sources/chrome"
)

// ChannelOptions names a Chrome channel: stable, beta, dev or canary.
type ChannelOptions struct {
	Channel    string
	HistoryURL string
	BuildsURL  string
}

type channel struct {
	name  string
	feeds chrome.Channels
}

// NewChannel watches the version that a Chrome channel serves.
func NewChannel(o ChannelOptions) (Source, error) {
	if err := chrome.CheckChannel(o.Channel); err != nil {
		return nil, err
	}
	return &channel{o.Channel, chrome.Channels{HistoryURL: o.HistoryURL, BuildsURL: o.BuildsURL}}, nil
}

func (c *channel) ID() ID { return ID{KindChrome, c.name} }

func (c *channel) Read(ctx context.Context, last Reading) (Reading, *Change, error) {
	release, err := c.feeds.Serving(ctx, c.name, chrome.Release{Version: last.Version, ETag: last.ETag})
	if err != nil {
		return Reading{}, nil, err
	}
	now := Reading{Version: release.Version, ETag: release.ETag}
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
