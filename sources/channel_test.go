package sources_test

import (
	"testing"

	fake "webmcp-watcher/internal/fakeupstream"
	"webmcp-watcher/sources"
)

func TestABuildThatIsPublishedLateIsNoticed(t *testing.T) {
	up := fake.New(t)
	dev, err := sources.NewChannel(sources.ChannelOptions{Channel: "dev", HistoryURL: up.History.URL, BuildsURL: up.Builds.URL, AwaitBuild: true})
	if err != nil {
		t.Fatal(err)
	}
	var last sources.Reading
	for _, step := range []struct {
		name               string
		happen             func()
		published, changed bool
	}{
		{"no build yet", func() {}, false, false},
		{"the build appears", func() { up.Builds.Publish(fake.Dev, "/bin/false") }, true, false},
		{"the index is down", func() { up.Builds.Fail(fake.ServerError) }, true, false},
		{"the channel moves on", func() { up.SetChannel("dev", "158.0.8210.2") }, false, true},
	} {
		step.happen()
		now, change, err := dev.Read(t.Context(), last)
		if err != nil || sources.ExactBuildPublished(now) != step.published || (change != nil) != step.changed {
			t.Errorf("%s: got %s, %v, %v", step.name, now.Data, change, err)
		}
		last = now
	}
}
