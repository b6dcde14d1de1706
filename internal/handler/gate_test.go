package handler

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"
)

func TestAFullGateRefusesAtOnceButSlowsAStormOfRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := newGate(1), time.Now()
		require.True(t, g.enter(1))
		for range 1000 {
			require.False(t, g.enter(1))
		}
		assert.Zero(t, time.Since(began))

		admitted := make(chan bool)
		for range 2 {
			go func() { admitted <- g.enter(1) }()
		}
		synctest.Wait()
		g.leave(1)
		assert.True(t, <-admitted)
		assert.False(t, <-admitted)
		assert.Equal(t, time.Second, time.Since(began))
	})
}

// fill takes every place that a share is given at once.
func fill(g *gate, id shareID) (held int) {
	for g.enter(id) {
		held++
	}
	return held
}

func TestALoneShareGetsMaxShare(t *testing.T) {
	for size := range 100 {
		assert.Equal(t, MaxShare(size), fill(newGate(size), 1), "a gate of %d", size)
	}
	assert.Equal(t, 1500, MaxShare(2000))
}

func TestStuckSharesSettleAtLeavingRoom(t *testing.T) {
	g := newGate(1000)
	g.refusals = rate.NewLimiter(rate.Inf, 0)
	for range 1000 { // in each round, one request of each share times out
		for id := range shareID(3) {
			fill(g, id)
			g.leave(id)
		}
	}
	assert.InDelta(t, 1000/(3*3+1), g.free, 3)
}

func TestAFreedPlaceGoesToAWaiterWhoseShareMayHaveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const stuck, other = 1, 2
		g, began := newGate(8), time.Now()
		require.Equal(t, 6, fill(g, stuck))
		require.Equal(t, 2, fill(g, other))
		g.refusals = rate.NewLimiter(0, 0)
		admitted := make(chan shareID, 3)
		for _, id := range []shareID{stuck, stuck, other} {
			go func() {
				if g.enter(id) {
					admitted <- id
				}
			}()
			synctest.Wait()
		}

		g.leave(other)
		assert.EqualValues(t, other, <-admitted, "although it came last")
		g.leave(other)
		g.leave(other)
		synctest.Wait()
		assert.Empty(t, admitted, "the two free places are not for the stuck share")
		g.leave(stuck)
		assert.EqualValues(t, stuck, <-admitted)
		assert.Zero(t, time.Since(began))

		time.Sleep(maxGateWait)
		synctest.Wait()
		assert.Empty(t, admitted)
		assert.Empty(t, g.waiting)
	})
}

func TestAGateLosesNoPlaceAndRemembersNoShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(20)
		g.refusals = rate.NewLimiter(0, 0)
		var inside, refused atomic.Int64
		var callers sync.WaitGroup
		for range 200 {
			callers.Go(func() {
				for range 20 {
					id := shareID(rand.IntN(1 + rand.IntN(30)))
					if !g.enter(id) {
						refused.Add(1)
						continue
					}
					assert.LessOrEqual(t, inside.Add(1), int64(20))
					time.Sleep(rand.N(maxGateWait).Truncate(maxGateWait / 4)) // so places are freed just as waits end
					inside.Add(-1)
					g.leave(id)
				}
			})
		}
		callers.Wait()
		assert.Positive(t, refused.Load())
		assert.Equal(t, 20, g.free)
		assert.Empty(t, g.shares)
		assert.Empty(t, g.waiting)
	})
}
