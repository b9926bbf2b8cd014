package watcher

import "time"

// SetClockStep moves the wall clock, which a fake one cannot do backwards.
func (w *Watcher) SetClockStep(step time.Duration) { w.clockStep.Store(int64(step)) }
