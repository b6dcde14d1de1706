package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/voucher"
)

var stampede = experiment{
	name:  "stampede",
	title: "A hot cache entry expires",
	lesson: `A cache that loads on a miss protects the database until its hottest entry expires.
		Then every request misses until the first load returns, and the slower the database
		gets, the more of them pile in. Let one request load, and the rest wait for its answer.`,
	needs: needsMySQL,
	mistakes: []trial{
		{"every miss loads for itself", func(s *scene) finding {
			return expireUnderLoad(s, func(r voucher.Reader) cache { return &naiveCache{reader: r} })
		}},
	},
	fixes: []trial{
		{"misses share one load", func(s *scene) finding {
			return expireUnderLoad(s, func(r voucher.Reader) cache {
				shared := voucher.NewCache(r, patience)
				s.atEnd(func() error { shared.Close(); return nil })
				return shared
			})
		}},
	},
}

const (
	crowd     = 50
	entryLife = 500 * time.Millisecond // the same in both caches
)

type cache interface {
	Get(ctx context.Context, id int64) (sale.Voucher, error)
	Remember(sale.Voucher)
}

type naiveCache struct {
	reader  voucher.Reader
	mu      sync.Mutex
	entry   sale.Voucher
	expires time.Time
}

func (c *naiveCache) Get(ctx context.Context, id int64) (sale.Voucher, error) {
	c.mu.Lock()
	entry, fresh := c.entry, time.Now().Before(c.expires)
	c.mu.Unlock()
	if fresh {
		return entry, nil
	}
	loaded, err := c.reader.Vouchers(ctx, []int64{id}) // the mistake: so does everybody else
	if err != nil {
		return sale.Voucher{}, err
	}
	c.Remember(loaded[0])
	return loaded[0], nil
}

func (c *naiveCache) Remember(v sale.Voucher) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entry, c.expires = v, time.Now().Add(entryLife)
}

func expireUnderLoad(s *scene, newCache func(voucher.Reader) cache) finding {
	shop := s.openShop(productTables, 10)
	database := slowReader{Reader: s.store, answer: newFlag()}
	defer database.answer.fire()
	cache := newCache(database)
	cache.Remember(sale.Voucher{ID: shop.VoucherID})
	s.note("Cache", "has the voucher, for %v", entryLife)
	s.sleep("the entry to expire", entryLife*3/2)

	before := s.rowsRead()
	var waiting atomic.Int64
	var requests []<-chan struct{}
	for range crowd {
		requests = append(requests, s.spawn(func() {
			got, err := cache.Get(onWait{s.ctx, sync.OnceFunc(func() { waiting.Add(1) })}, shop.VoucherID)
			s.must(err)
			if got.Stock != int64(shop.Units) {
				s.must(errors.New("a request got the expired entry"))
			}
		}))
	}
	s.until("every request to miss", func() bool { return waiting.Load() == crowd })
	s.note("Cache", "has expired it: %d requests miss before any load returns", crowd)

	answered := time.Now()
	database.answer.fire()
	for _, done := range requests {
		s.await("an answer", done)
	}
	lifetimes := int(time.Since(answered) / entryLife)
	reads := s.rowsRead() - before
	s.note("MySQL", "counts %s of the voucher's row", count(reads, "read"))
	s.note("Cache", "has answered all %d", crowd)
	if reads > 1 && reads <= 1+lifetimes {
		s.must(fmt.Errorf("the new entry expired too: %w", errStalled))
	}
	return finding{harm: reads > 1, text: fmt.Sprintf("%s for %d requests", count(reads, "read"), crowd)}
}

// rowsRead is MySQL's own count. Its count of SELECTs would include the pool's
// checks of each connection, which read no table.
func (s *scene) rowsRead() (n int) {
	var name string
	s.must(s.db.QueryRowContext(s.ctx, "SHOW GLOBAL STATUS LIKE 'Innodb_rows_read'").Scan(&name, &n))
	return n
}

// A slowReader is the real store behind a barrier.
type slowReader struct {
	voucher.Reader
	answer *flag
}

func (r slowReader) Vouchers(ctx context.Context, ids []int64) ([]sale.Voucher, error) {
	select {
	case <-r.answer.fired:
		return r.Reader.Vouchers(ctx, ids)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// onWait reveals a miss in either cache: only code that is about to wait asks its
// context for Done.
type onWait struct {
	context.Context
	notify func()
}

func (c onWait) Done() <-chan struct{} {
	c.notify()
	return c.Context.Done()
}
