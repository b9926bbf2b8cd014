package draft

import (
	"strings"
	"testing"

	"webmcp-watcher/battery/internal/match"
)

func TestContentIsDraftedWithoutCountingRepeatedParts(t *testing.T) {
	for kinds, want := range map[string]string{
		"":                                 "null",
		"text text":                        "null",
		"text image":                       `["text","image"]`,
		"text resource_link resource_link": `{"$contains":"resource_link"}`,
	} {
		if got := match.JSON(contentShape(strings.Fields(kinds))); got != want {
			t.Errorf("%q: got %s, want %s", kinds, got, want)
		}
	}
}
