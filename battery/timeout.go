package battery

import (
	"fmt"
	"time"
)

const longestTimeout = time.Hour

// Timeout is a length of time, written with its unit.
type Timeout time.Duration

// UnmarshalText reads a time such as 30s.
func (t *Timeout) UnmarshalText(text []byte) error {
	d, err := time.ParseDuration(string(text))
	if err != nil || d <= 0 || d > longestTimeout {
		return fmt.Errorf("want a length of time with its unit, such as 30s or 2m, of up to %gh", longestTimeout.Hours())
	}
	*t = Timeout(d)
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (t Timeout) MarshalText() ([]byte, error) { return []byte(time.Duration(t).String()), nil }
