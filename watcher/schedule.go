package watcher

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // CRON_TZ has to work on a host with no zoneinfo

	"github.com/robfig/cron/v3"
)

// ParseSchedule reads five cron fields, or a descriptor such as "@every 30s". Times are UTC unless
// it starts with CRON_TZ=. It refuses what the library would accept and then never fire, or fire each second.
func ParseSchedule(text string) (schedule cron.Schedule, err error) {
	text = strings.Join(strings.Fields(text), " ")
	defer func() {
		// The parser panics on a time zone with nothing after it.
		if recover() != nil {
			schedule, err = nil, fmt.Errorf("%q is not a schedule: five cron fields must follow the time zone", text)
		}
	}()
	zoned := text
	if !strings.HasPrefix(text, "TZ=") && !strings.HasPrefix(text, "CRON_TZ=") {
		zoned = "CRON_TZ=UTC " + text
	}
	if schedule, err = cron.ParseStandard(zoned); err != nil {
		return nil, fmt.Errorf(`%q is not a schedule (such as "*/15 * * * *" or "@every 30m"): %w`, text, err)
	}
	if _, every, ok := strings.Cut(text, "@every "); ok {
		if gap, _ := time.ParseDuration(every); gap < time.Second {
			return nil, fmt.Errorf("%q fires too often: the shortest gap is 1s", text)
		}
	}
	if schedule.Next(time.Now()).IsZero() {
		return nil, fmt.Errorf("%q never fires", text)
	}
	return schedule, nil
}
