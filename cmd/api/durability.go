package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/seckill/seckill/internal/repo"
)

// safeguardInterval lets the watch follow a failover, or a change by hand.
const safeguardInterval = 10 * time.Second

// A durabilityWatch tells the operator of MySQL settings that weaken "201 means
// committed". They are the operator's to choose, so the service runs regardless.
type durabilityWatch struct {
	read    func(context.Context) ([]repo.Safeguard, error)
	publish func(setting string, weak bool)
	logger  *slog.Logger
}

// run warns once each time that a setting turns weak, until ctx ends.
func (w durabilityWatch) run(ctx context.Context) {
	ticker := time.NewTicker(safeguardInterval)
	defer ticker.Stop()
	wasWeak := map[string]bool{}
	for {
		safeguards, err := w.read(ctx)
		if err != nil && ctx.Err() == nil {
			w.logger.Warn("cannot read MySQL's durability settings", "error", err)
		}
		for _, s := range safeguards {
			w.publish(s.Setting, s.Weak)
			if s.Weak && !wasWeak[s.Setting] {
				w.logger.Warn("a MySQL setting weakens durability", "setting", s.Setting, "value", s.Value, "risk", s.Risk)
			}
			wasWeak[s.Setting] = s.Weak
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
