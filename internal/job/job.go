// Package job runs the service's background work.
package job

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
)

// warnInterval keeps a job that fails many times a second from flooding the log.
const warnInterval = 5 * time.Second

// A Turn does a bounded piece of work, and reports whether more is waiting.
type Turn func(ctx context.Context) (more bool, err error)

// Repeat takes a turn at each interval, and at once after one that left more, until ctx ends.
func Repeat(ctx context.Context, name string, interval time.Duration, logger *slog.Logger, turn Turn) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	warnings := rate.Sometimes{Interval: warnInterval}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for ctx.Err() == nil {
			more, err := turn(ctx)
			if err != nil && ctx.Err() == nil {
				warnings.Do(func() { logger.Warn(name+" failed; it will be tried again", "error", err) })
			}
			if err != nil || !more {
				break
			}
		}
	}
}
