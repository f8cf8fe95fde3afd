package spansieveprocessor

import "time"

const (
	// Calls come at least once a second. After a longer gap than this, the process was not running.
	maxStep = 5 * time.Second

	// A wall clock that is being slewed differs from the time that has passed by far less.
	maxDrift = 50 * time.Millisecond
)

var processStart = time.Now()

// readClocks returns the wall clock, which may jump, and a monotonic one, which does not.
var readClocks = func() (wall time.Time, monotonic time.Duration) {
	now := time.Now()
	return now.Round(0), now.Sub(processStart)
}

// waitClock works out how much of the wall clock's movement counts toward a trace's wait: only time
// that has really passed, and in which the rest of the trace could have come in.
type waitClock struct {
	wall      time.Time
	monotonic time.Duration
	wasPaused bool
}

// read returns the wall clock. If not all of its step counts, the part that does began at `from`.
func (c *waitClock) read(isPaused bool) (now, from time.Time) {
	now, monotonic := readClocks()
	counted := min(monotonic-c.monotonic, maxStep)
	if isPaused || c.wasPaused || c.wall.IsZero() {
		from = now
	} else if (now.Sub(c.wall) - counted).Abs() > maxDrift {
		from = now.Add(-counted)
	}
	*c = waitClock{now, monotonic, isPaused}
	return now, from
}
