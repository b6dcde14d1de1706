package feed

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/sale"
)

// A memoryStore lets time be faked, and counts what it is asked.
type memoryStore struct {
	committed, published, calls, readerCalls atomic.Int64
}

func cursorAt(position int64) sale.Cursor { return sale.Cursor{Position: position} }

func (s *memoryStore) FeedState(context.Context) (sale.FeedState, error) {
	s.calls.Add(1)
	state := sale.FeedState{Now: time.Now(), Published: cursorAt(s.published.Load())}
	if s.committed.Load() > state.Published.Position {
		state.Unpublished = state.Now
	}
	return state, nil
}

func (s *memoryStore) FeedMarks(ctx context.Context) (sale.FeedState, error) { return s.FeedState(ctx) }

func (s *memoryStore) Publish(context.Context) (bool, error) {
	s.calls.Add(1)
	s.published.Store(min(s.committed.Load(), s.published.Load()+5000))
	return s.published.Load() < s.committed.Load(), nil
}

func (s *memoryStore) ReadFeed(ctx context.Context, after *sale.Cursor, limit int) (sale.FeedPage, error) {
	s.readerCalls.Add(1)
	return s.ReadFeedForJob(ctx, *after, limit)
}

func (s *memoryStore) ReadFeedForJob(_ context.Context, after sale.Cursor, limit int) (sale.FeedPage, error) {
	s.calls.Add(1)
	page := sale.FeedPage{After: after}
	for n := after.Position + 1; n <= s.published.Load() && len(page.Entries) < limit; n++ {
		page.Entries = append(page.Entries, sale.FeedEntry{Cursor: cursorAt(n), JSON: []byte("{}")})
	}
	return page, nil
}

type noObserver struct{}

func (noObserver) FeedLagged(time.Duration) {}

func run(t *testing.T) (*Feed, *memoryStore) {
	store := &memoryStore{}
	f := New(store, noObserver{}, slog.New(slog.DiscardHandler), false)
	go f.Run(t.Context())
	return f, store
}

func TestAThousandWaitingReadersCostWhatOneDoes(t *testing.T) {
	cost := map[int]int64{}
	for _, readers := range []int{1, 1000} {
		synctest.Test(t, func(t *testing.T) {
			f, store := run(t)
			var reading sync.WaitGroup
			for range readers {
				reading.Go(func() {
					for after := cursorAt(0); after.Position < 5; {
						page, err := f.Read(t.Context(), sale.FeedQuery{After: &after, Limit: 100, Wait: time.Minute})
						if !assert.NoError(t, err) || !assert.Len(t, page.Entries, 1) {
							return
						}
						after = page.Next()
					}
				})
			}
			time.Sleep(interval / 2)
			for range 5 {
				time.Sleep(time.Second)
				store.committed.Add(1)
			}
			reading.Wait()
			cost[readers] = store.calls.Load()
			assert.Zero(t, store.readerCalls.Load())
		})
	}
	assert.Equal(t, cost[1], cost[1000])
}

func TestAReadSeesWhatWasConfirmedBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, store := run(t)
		store.committed.Store(3)
		page, err := f.Read(t.Context(), sale.FeedQuery{After: &sale.Cursor{}, Limit: 10})
		require.NoError(t, err)
		assert.Len(t, page.Entries, 3)
	})
}

func TestAWaitEndsOnTimeOrWhenTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, _ := run(t)
		stop := make(chan struct{})
		time.AfterFunc(5*time.Second, func() { close(stop) })
		began := time.Now()
		for wait, until := range []time.Duration{3 * time.Second, 5 * time.Second} {
			page, err := f.Read(t.Context(), sale.FeedQuery{Limit: 1, Wait: time.Duration(3+wait*20) * time.Second, StopWaiting: stop})
			require.NoError(t, err)
			assert.Empty(t, page.Entries)
			assert.InDelta(t, until, time.Since(began), float64(interval))
		}
	})
}

func TestTheTailIsBoundedAndAReaderBehindItLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, store := run(t)
		for range 4 {
			after := cursorAt(store.committed.Load())
			store.committed.Add(maxTailEvents / 2)
			_, err := f.Read(t.Context(), sale.FeedQuery{After: &after, Limit: 1})
			require.NoError(t, err)
		}
		assert.Len(t, f.last.Load().tail.Entries, maxTailEvents)

		page, err := f.Read(t.Context(), sale.FeedQuery{After: new(cursorAt(7)), Limit: 1})
		require.NoError(t, err)
		assert.Equal(t, cursorAt(8), page.Next())
	})
}

func TestRoundsAreFewOnlyWhileNobodyListens(t *testing.T) {
	for hasWebhook, between := range map[bool]time.Duration{false: idleInterval, true: interval} {
		synctest.Test(t, func(t *testing.T) {
			store := &memoryStore{}
			f := New(store, noObserver{}, slog.New(slog.DiscardHandler), hasWebhook)
			go f.Run(t.Context())
			time.Sleep(time.Minute + 3*interval/2)
			assert.InDelta(t, float64(time.Minute/between), store.calls.Load(), 1)

			store.committed.Store(12_000)
			asked := time.Now()
			end, err := f.End(t.Context())
			require.NoError(t, err)
			assert.Equal(t, cursorAt(12_000), end)
			assert.Less(t, time.Since(asked), interval)
		})
	}
}
