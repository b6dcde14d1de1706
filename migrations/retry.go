package migrations

import (
	"context"
	"fmt"
	"time"
)

const (
	maxAttempts = 10

	// busyPause lets the buyers through who queued behind the last attempt.
	busyPause = 2 * time.Second
)

// retry repeats step while other sessions' locks defeat it, until ctx ends.
func retry(ctx context.Context, step func() error) error {
	for attempt := 1; ; attempt++ {
		err := step()
		var pause time.Duration
		switch {
		case is(err, deadlock): // see lockName
		case is(err, lockWaitTimeout):
			pause = busyPause
			err = fmt.Errorf("a long transaction or a backup is using the table: %w", err)
		default:
			return err
		}
		if attempt == maxAttempts {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
	}
}
