package chromium

import (
	"testing"

	"github.com/go-rod/rod/lib/cdp"

	"webmcp-watcher/battery/internal/connection"
)

func TestTheBrowsersAdviceOnStyleIsNotPassedOn(t *testing.T) {
	for level, want := range map[string]bool{"verbose": false, "info": true, "warning": true, "error": true} {
		heard := false
		p := &page{listen: func(connection.Event) { heard = true }}
		p.handle(&cdp.Event{Method: "Log.entryAdded", Params: []byte(`{"entry": {"level": "` + level + `", "text": "a message"}}`)})
		if heard != want {
			t.Errorf("%s: passed on is %v", level, heard)
		}
	}
}
