package main

import (
	"context"
	"time"

	"github.com/seckill/seckill/tools/chaos/judge"
)

// catchUpLimit outlasts a dead instance's claim on the webhook, and the longest pause after a failure.
const catchUpLimit = 45 * time.Second

// followEvents starts the reader, unless --binary is the first release.
func (s *stage) followEvents(ctx context.Context) (stop func()) {
	if !s.isCurrent {
		return func() {}
	}
	var urls []string
	for _, i := range s.instances {
		urls = append(urls, i.URL)
	}
	return s.follower.Follow(ctx, urls)
}

// awaitEvents lets the reader and the receiver hear of a sale that is over.
func (s *stage) awaitEvents(ctx context.Context) error {
	over := time.Now()
	return await(ctx, catchUpLimit, func() (bool, error) {
		// A sabotage may leave them stuck, and then there is nothing to wait for.
		told := s.follower.Told()
		return !s.isCurrent || len(told.Refusals) > 0 || s.follower.CaughtUp(over), nil
	})
}

func (s *stage) readTables(ctx context.Context) (judge.Tables, error) {
	tables, err := judge.ReadTables(ctx, s.db)
	if err == nil && s.isCurrent {
		s.history.Told = s.follower.Told()
		tables.States, err = judge.ReadStates(ctx, s.db)
	}
	if err == nil && s.hasLines() {
		tables.Entries, err = judge.ReadEntries(ctx, s.db)
	}
	return tables, err
}
