package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/handler"
	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/sale"
)

func TestExcludingTheLockDoesNotWaitForItsProbe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &readiness{
			database: newDependency("database", func(context.Context) error { return nil }),
			lock: newDependency("lock", func(ctx context.Context) error {
				<-ctx.Done()
				return ctx.Err()
			}),
		}
		var plain sync.WaitGroup
		defer plain.Wait()
		plain.Go(func() { assert.ErrorIs(t, r.check(t.Context(), handler.ReadyQuery{}), sale.ErrUnavailable) })
		synctest.Wait()

		began := time.Now()
		require.NoError(t, r.check(t.Context(), handler.ReadyQuery{ExcludeLock: true}))
		assert.Zero(t, time.Since(began))
	})
}

func TestOnlyAStatedCauseIsShown(t *testing.T) {
	private := errors.New("access denied for root at db.internal")
	for want, err := range map[string]error{
		"The database is not ready: it is read-only.":                                fmt.Errorf("probe: %w", lock.Unavailable("it is read-only", private)),
		"The database is not ready: it cannot be reached or used; the log says why.": private,
	} {
		failed := newDependency("database", func(context.Context) error { return err }).check(t.Context())
		assert.Equal(t, want, failed.Cause())
		assert.ErrorContains(t, failed, private.Error())
	}
}

func TestAStopThatBeginsDuringAProbeIsReported(t *testing.T) {
	r := &readiness{}
	r.database = newDependency("database", func(context.Context) error {
		r.draining.Store(true)
		return nil
	})
	assert.ErrorContains(t, r.check(t.Context(), handler.ReadyQuery{}), "shutting down")
}
