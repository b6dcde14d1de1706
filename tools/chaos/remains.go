package main

import (
	"context"
	"errors"

	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/chaos/judge"
	"github.com/seckill/seckill/tools/harness"
)

// baseline is what each instance uses once it has sold, and before any fault.
func (s *stage) baseline(ctx context.Context) ([]history.Usage, error) {
	for _, i := range s.instances {
		s.crowd.Send(history.Request{Op: history.Order, Instance: i.name, User: "first-on-" + i.name, Voucher: s.crowd.Plenty})
	}
	return s.usage(ctx)
}

// settledRemains gives leases and clean-up their time, and returns the first
// clean look or else the last. A leak is there at every look.
func (s *stage) settledRemains(ctx context.Context, before []history.Usage) (remains history.Remains, err error) {
	err = await(ctx, waitLimit, func() (clean bool, err error) {
		remains, err = s.remains(ctx, before)
		return len(judge.Leftovers(remains)) == 0, err
	})
	return remains, err
}

func (s *stage) remains(ctx context.Context, before []history.Usage) (r history.Remains, err error) {
	after, err := s.usage(ctx)
	if err != nil {
		return r, err
	}
	for n, i := range s.instances {
		r.Instances = append(r.Instances, history.InstanceRemains{Name: i.name, Before: before[n], After: after[n]})
	}
	r.LockInMySQL = s.lockInMySQL
	if r.Locks, err = s.heldLocks(ctx); err != nil {
		return r, err
	}
	if s.vitess != nil {
		r.Sessions, r.Transactions, err = s.openInVitess(ctx)
		return r, err
	}
	r.Sessions, err = s.count(ctx, "SELECT COUNT(*) FROM information_schema.processlist WHERE user LIKE ?", serviceUsers)
	if err != nil {
		return r, err
	}
	r.Transactions, err = s.count(ctx, "SELECT COUNT(*) "+fromOpenTransactions)
	return r, err
}

func (s *stage) usage(ctx context.Context) ([]history.Usage, error) {
	s.crowd.HangUp()
	all := make([]history.Usage, len(s.instances))
	for n, i := range s.instances {
		m, err := harness.Scrape(ctx, i.PrivateURL)
		read := func(name string) int {
			value, missing := m.Sum(name)
			err = errors.Join(err, missing)
			return value
		}
		descriptors, _ := m.Sum("process_open_fds") // not every system reports them
		all[n] = history.Usage{
			Goroutines:       read("go_goroutines"),
			LocksHeld:        read("seckill_locks_held"),
			Connections:      read("go_sql_open_connections"),
			ConnectionsInUse: read("go_sql_in_use_connections"),
			Descriptors:      descriptors,
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}
