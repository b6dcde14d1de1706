package locktest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
)

// hostileNames holds them all at once, so any two that a back end confuses collide.
func (s *suite) hostileNames(t *testing.T) {
	a, b := s.open(t, longTTL), s.open(t, longTTL)
	base := newName()[:8]
	everyByte := make([]byte, 256)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	room := lock.MaxNameBytes - len(base)
	names := []string{"/" + base, " " + base, "../" + base, "{" + base + "}"}
	for _, ending := range []string{
		"", "/", "/b", "/b/", "//", "/.", "/..", "%2F", "%2Fb", "%", "_", "*", "?", "[a]", "{}", "{a}", ":", "-0000000001",
		" ", "  ", "\t", "\n", "\r\nDEL x\r\n", "\x00", "\x00\x00", "a", "A", "\u00e1", "a\u0301", "\U0001F39F", "\U0001F3AB",
		"\xff", "\xfe", "\ufffd", "'", `"`, `\`, `\\`, "'; DROP TABLE voucher; --",
		string(everyByte[:128]), string(everyByte[128:]),
		strings.Repeat("\xff", room), strings.Repeat("\xff", room-1) + "\xfe",
	} {
		names = append(names, base+ending)
	}

	// Several holders, because a back end may hold only so many locks for each.
	for first := 0; first < len(names); first += 16 {
		holder := s.open(t, longTTL)
		for _, name := range names[first:min(first+16, len(names))] {
			held, err := holder.TryLock(bounded(t), name)
			require.NoError(t, err, "%q", name)
			defer func() { assert.NoError(t, held.Unlock(), "%q", name) }()
		}
	}
	for _, name := range names {
		b.requireRefused(t, name)
	}
	for _, name := range []string{"", strings.Repeat("n", lock.MaxNameBytes+1)} {
		_, err := a.TryLock(t.Context(), name)
		require.ErrorIs(t, err, lock.ErrBadName)
	}
}

func (s *suite) reentry(t *testing.T) {
	a, b, name := s.open(t, longTTL), s.open(t, longTTL), newName()
	outer := a.take(t, name)
	a.requireRefused(t, name) // being the same process gives no right to enter

	inner, err := a.TryLock(outer.Context(), name)
	require.NoError(t, err)
	require.NoError(t, outer.Unlock())
	require.NoError(t, outer.Unlock(), "a repeat must not count as the other entry's")
	b.requireRefused(t, name)

	require.NoError(t, inner.Unlock())
	require.ErrorIs(t, inner.Context().Err(), context.Canceled)
	require.Zero(t, a.Held())
	b.take(t, name)
}

func (s *suite) tokensRise(t *testing.T) {
	name := newName()
	var last uint64
	for range 3 { // a new client knows nothing of the last
		c := s.open(t, longTTL)
		for range 3 {
			held := c.take(t, name)
			token, err := held.Fence(bounded(t))
			require.NoError(t, err)
			require.Greater(t, token, last)
			last = token
			require.NoError(t, held.Unlock())
			_, err = held.Fence(bounded(t))
			require.ErrorIs(t, err, lock.ErrLost)
		}
	}
}

func (s *suite) tokensRefused(t *testing.T) {
	_, err := s.open(t, longTTL).take(t, newName()).Fence(bounded(t))
	require.ErrorIs(t, err, lock.ErrNoFencing)
}

func (s *suite) arrivalOrder(t *testing.T) {
	clients, name := []*client{s.open(t, longTTL), s.open(t, longTTL)}, newName()
	first := clients[0].take(t, name)
	queued := s.records(t)

	const waiters, quitter = 8, 3
	served := make(chan int, waiters)
	var running sync.WaitGroup
	defer running.Wait()
	quitterCtx, quit := context.WithCancel(bounded(t))
	defer quit()
	for i := range waiters {
		ctx := bounded(t)
		if i == quitter {
			ctx = quitterCtx
		}
		running.Go(func() {
			if held, err := clients[i%2].Lock(ctx, name); err == nil {
				served <- i
				assert.NoError(t, held.Unlock())
			}
		})
		queued++
		s.awaitRecords(t, queued)
	}
	quit()
	s.awaitRecords(t, queued-1)
	require.Empty(t, served, "a waiter that leaves must not let the next one in")

	require.NoError(t, first.Unlock())
	running.Wait()
	close(served)
	var order []int
	for i := range served {
		order = append(order, i)
	}
	require.Equal(t, []int{0, 1, 2, 4, 5, 6, 7}, order)
}

func (s *suite) distinctErrors(t *testing.T) {
	a, b, name := s.open(t, longTTL), s.open(t, longTTL), newName()
	a.take(t, name)
	b.requireRefused(t, name)

	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(5*pollInterval, cancel).Stop()
	_, err := b.Lock(ctx, name)
	requireOnly(t, err, context.Canceled)
	_, err = b.TryLock(ctx, newName())
	requireOnly(t, err, context.Canceled)

	ctx, cancel = context.WithTimeout(t.Context(), 5*pollInterval)
	defer cancel()
	_, err = b.Lock(ctx, name)
	requireOnly(t, err, context.DeadlineExceeded)
}

// givingUp ends contexts at many moments of an acquisition, and then in a wait.
func (s *suite) givingUp(t *testing.T) {
	a, b := s.open(t, longTTL), s.open(t, longTTL)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 40 {
		name := newName()
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.Int64N(int64(20*time.Microsecond)<<(i%10))))
		held, err := a.Lock(ctx, name)
		cancel()
		if err == nil {
			require.NoError(t, held.Unlock(), "a lock outlives the context that took it")
		} else {
			requireOnly(t, err, context.DeadlineExceeded)
		}
		require.NoError(t, b.take(t, name).Unlock())
	}

	name := newName()
	held := b.take(t, name)
	ctx, cancel := context.WithTimeout(t.Context(), 10*pollInterval)
	defer cancel()
	_, err := a.Lock(ctx, name)
	requireOnly(t, err, context.DeadlineExceeded)
	require.NoError(t, held.Unlock())
	b.take(t, name)
	require.Zero(t, a.Held())
}

func (s *suite) records(t *testing.T) int {
	t.Helper()
	n, err := s.Records(bounded(t), s.site)
	require.NoError(t, err)
	return n
}

func (s *suite) awaitRecords(t *testing.T, want int) {
	t.Helper()
	got := s.records(t)
	for end := time.Now().Add(patience); got != want && time.Now().Before(end); got = s.records(t) {
		time.Sleep(pollInterval)
	}
	require.Equal(t, want, got, "keys, nodes or rows")
}

const distinctNames = 20000

func (s *suite) nothingLeftBehind(t *testing.T) {
	c := s.open(t, longTTL)
	before := s.records(t)
	held := c.take(t, newName())
	require.Greater(t, s.records(t), before, "Records must see a held lock, or it proves nothing")
	require.NoError(t, held.Unlock())

	// Only a process with nothing else to do can count its goroutines.
	churner := s.startChild(t, longTTL)
	require.Equal(t, "ok", churner.ask(t, "churn"))
	s.awaitRecords(t, before) // while the child, and so its session, still lives

	if !s.Offers.Processes { // the child's records were its own
		require.NoError(t, churn(t.Context(), c.Locker, distinctNames))
		s.awaitRecords(t, before)
	}
}

// churn locks and unlocks that many names, several at a time.
func churn(ctx context.Context, locker *lock.Locker, names int) error {
	const workers = 100
	prefix, errs := newName(), make([]error, workers)
	var running sync.WaitGroup
	for w := range workers {
		running.Go(func() {
			for i := w; i < names && errs[w] == nil; i += workers {
				var held *lock.Lock
				if held, errs[w] = locker.TryLock(ctx, fmt.Sprint(prefix, i)); errs[w] == nil {
					errs[w] = held.Unlock()
				}
			}
		})
	}
	running.Wait()
	return errors.Join(errs...)
}
