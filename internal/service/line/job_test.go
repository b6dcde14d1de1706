package line_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/seckill/seckill/internal/service/line"
)

const stuck, draw, waitlist = 1, 2, 3

// A fakeShop's lines each have some steps left, which take 50 ms. The stuck one costs half a second more, and fails.
type fakeShop struct {
	mu       sync.Mutex
	left     map[int64]int
	failures int
}

func (s *fakeShop) due(ids ...int64) ([]int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(ids, func(id int64) bool { return s.left[id] == 0 }), nil
}

func (s *fakeShop) DueDraws(context.Context, int) ([]int64, error) { return s.due(stuck, draw) }
func (s *fakeShop) DueLines(context.Context, int) ([]int64, error) { return s.due(waitlist) }

func (s *fakeShop) AdvanceLines(_ context.Context, ids []int64) (unfinished []int64, err error) {
	if time.Sleep(50 * time.Millisecond); slices.Contains(ids, stuck) {
		time.Sleep(500 * time.Millisecond)
		err = errors.New("held")
	}
	s.change(func() {
		for _, id := range ids {
			if id != stuck {
				if s.left[id]--; s.left[id] > 0 {
					unfinished = append(unfinished, id)
				}
			}
		}
	})
	return unfinished, err
}

func (s *fakeShop) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func TestAStuckLineAtMostHalvesADrawAndNeitherDelaysAWaitlist(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shop := &fakeShop{left: map[int64]int{stuck: 1, draw: 200}}
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() {
			line.Job{Store: shop, Orders: shop, OnFailure: func() { shop.change(func() { shop.failures++ }) }, Logger: slog.New(slog.DiscardHandler)}.Run(ctx)
		})

		time.Sleep(3 * time.Second)
		shop.change(func() { shop.left[waitlist] = 1 })
		time.Sleep(560 * time.Millisecond)
		shop.change(func() { assert.Zero(t, shop.left[waitlist]) })

		time.Sleep(17 * time.Second)
		stop()
		running.Wait()
		assert.Zero(t, shop.left[draw], "ten seconds of work, in twenty")
		assert.Positive(t, shop.failures)
	})
}
