package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/tools/chaos/crowd"
	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/chaos/judge"
)

// stallLength gives a pool time to replace each of its connections several times.
const stallLength = 3 * orderTimeout

// preparePayments places orders, and returns the action that pays them over
// stallLength. While commits are stalled, orders soon queue for their vouchers'
// rows. Payments share none, so each could leave a session behind in COMMIT, and
// the victim gets twice as many as it may have sessions.
func (k *strike) preparePayments(ctx context.Context) action {
	const atOnce = 8
	payments := make([]history.Request, 2*k.history.MaxSessions)
	var ordering sync.WaitGroup
	for first := range atOnce {
		ordering.Go(func() {
			for n := first; n < len(payments); n += atOnce {
				payments[n] = k.crowd.PlaceUnpaid(ctx)
				payments[n].Instance = k.victim.name
			}
		})
	}
	ordering.Wait()
	payments = slices.DeleteFunc(payments, func(r history.Request) bool { return r.OrderID == "" })
	k.saw("payments more than the bound", len(payments)-k.history.MaxSessions)

	pay := func(n int) {
		if n < len(payments) {
			k.crowd.Send(payments[n])
		}
	}
	return func() error {
		return alongside(ctx, stallLength/time.Duration(len(payments)+1), pay, k.lasting(ctx, stallLength))
	}
}

// countingSessions has a server count each instance's sessions all through do.
func (s *stage) countingSessions(ctx context.Context, server *testenv.MySQL, do action) (counts []history.Census, err error) {
	db, err := sql.Open("mysql", server.DSN(""))
	if err != nil {
		return nil, err
	}
	during, stop := context.WithCancel(ctx)
	counted := make(chan error)
	go func() {
		var err error
		for more := true; more && err == nil; {
			more = crowd.Sleep(during, pollInterval) // so the last count comes after do
			var census history.Census
			census, err = s.census(ctx, db)
			counts = append(counts, census)
		}
		counted <- err
	}()
	err = do()
	stop()
	err = errors.Join(err, <-counted, db.Close())
	return counts, err
}

func (s *stage) census(ctx context.Context, db *sql.DB) (history.Census, error) {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	census := history.Census{At: s.recorder.Now()}
	var byInstance []byte
	err := db.QueryRowContext(ctx, `
		SELECT COALESCE(JSON_OBJECTAGG(instance, sessions), '{}') FROM (
			SELECT REPLACE(user, '`+userPrefix+`', '') AS instance, COUNT(*) AS sessions
			FROM performance_schema.processlist WHERE user LIKE '`+serviceUsers+`' GROUP BY user) AS counts`).Scan(&byInstance)
	if err == nil {
		err = json.Unmarshal(byInstance, &census.ByInstance)
	}
	return census, err
}

// watchingSessions runs a fault that stalls the primary, and records the sessions
// that the judge holds against their bound.
func (k *strike) watchingSessions(ctx context.Context, do action) (err error) {
	k.record.Sessions, err = k.countingSessions(ctx, k.primary(), do)
	most := 0
	for _, i := range k.instances {
		n, _ := judge.MostSessions(k.record.Sessions, i.name)
		most = max(most, n)
	}
	k.saw("sessions of one instance at most", most)
	return err
}
