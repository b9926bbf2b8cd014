package battery

import (
	"testing"
	"time"
)

func TestATimeoutNeedsAUnitAndHasALimit(t *testing.T) {
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "1h": time.Hour, "30": 0, "0s": 0, "-1s": 0, "61m": 0} {
		var got Timeout
		if err := got.UnmarshalText([]byte(text)); time.Duration(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %v, %v", text, time.Duration(got), err)
		}
	}
}
