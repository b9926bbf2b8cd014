package httprule

import (
	"net/http"
	"strconv"
	"time"
)

// RetryAfter reads that header in both its forms: seconds, or a date by the server's clock.
// The wait is cut to longest.
func RetryAfter(h http.Header, longest time.Duration) (wait time.Duration, given bool) {
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil {
		return time.Duration(min(seconds, uint64(longest/time.Second))) * time.Second, true
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(until.Sub(now), 0), longest), true
}
