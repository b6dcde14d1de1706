package voucher

import (
	"context"
	"fmt"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/internal/batch"
	"github.com/seckill/seckill/internal/sale"
)

const (
	// pageSize is what is read for any smaller limit, so that all limits share a page.
	pageSize = 100

	// Anyone can make up a cursor or a name. Past these bounds, a miss is refused at once.
	maxPagesLoading = 16
	maxLaterWaiting = 1000
	pageLoadsAtOnce = 2
)

type shelfLimits struct {
	pages, pagesLoading, waiting, loadsPerSecond int
}

var (
	firstPageLimits = shelfLimits{100, maxPagesLoading, maxLoadWaiting, loadsPerSecond}
	laterPageLimits = shelfLimits{100, maxPagesLoading, maxLaterWaiting, loadsPerSecond}
	// A storefront may look up each of its products. An index finds them, so such a load is cheap.
	namedPageLimits = shelfLimits{1000, 250, maxLaterWaiting, 10 * loadsPerSecond}
)

// A shelf caches pages of the list, with a queue and a pace of its own.
type shelf struct {
	reader    Reader
	timeout   time.Duration
	pages     *otter.Cache[sale.VoucherQuery, page]
	forgotten cutoff
	waiting   chan struct{} // a semaphore
	loads     *batch.Group[sale.VoucherQuery, struct{}, page]
	listPace  *rate.Limiter
}

type page struct {
	sale.Page[sale.Voucher]
	began, arrived time.Time
}

func newShelf(reader Reader, timeout time.Duration, limits shelfLimits) *shelf {
	s := &shelf{
		reader: reader, timeout: timeout,
		pages:    shortLived[sale.VoucherQuery, page](limits.pages),
		waiting:  make(chan struct{}, limits.waiting),
		listPace: rate.NewLimiter(rate.Limit(limits.loadsPerSecond), loadBurst),
	}
	s.loads = batch.New(batch.Limits{
		MaxSize: limits.waiting, MaxWaiting: limits.waiting, MaxKeys: limits.pagesLoading, MaxRunning: pageLoadsAtOnce, Timeout: timeout,
	}, s.load)
	return s
}

func (s *shelf) close() {
	s.loads.Close()
	s.pages.StopAllGoroutines()
}

// List returns one page of vouchers, less than a second old. The first page, of all or
// of a state, shares nothing with the others, so no flood of cursors or names can delay
// or evict it. What staff see is not kept.
func (c *Cache) List(ctx context.Context, q sale.VoucherQuery) (sale.Page[sale.Voucher], error) {
	if q.ForStaff {
		return c.reader.ListVouchers(ctx, q)
	}
	from, shared := c.firstPage, q
	switch {
	case q.BeforeID != 0:
		from = c.laterPages
	case q.Campaign != "" || q.ExternalRef != "":
		from = c.namedPages
	}
	shared.Limit = max(q.Limit, pageSize)
	whole, err := from.get(ctx, shared)
	part := sale.Page[sale.Voucher]{More: whole.More || len(whole.Items) > q.Limit}
	for _, v := range whole.Items[:min(q.Limit, len(whole.Items))] {
		part.Items = append(part.Items, (&entry{voucher: v, arrived: whole.arrived}).now())
	}
	return part, err
}

func (s *shelf) cached(q sale.VoucherQuery) (page, bool) {
	p, ok := s.pages.GetIfPresent(q)
	return p, ok && s.forgotten.admits(p.began)
}

func (s *shelf) get(ctx context.Context, q sale.VoucherQuery) (page, error) {
	if p, ok := s.cached(q); ok {
		return p, nil
	}
	select {
	case s.waiting <- struct{}{}:
		defer func() { <-s.waiting }()
	default:
		return page{}, sale.ErrOverloaded
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	p, err := s.loads.Do(ctx, q, struct{}{})
	return p, fromQueue(err)
}

// load never runs twice at once for a page, so an older read cannot land last.
func (s *shelf) load(ctx context.Context, q sale.VoucherQuery, callers []struct{}) []batch.Result[page] {
	p, ok := s.cached(q) // the previous load may have fetched it
	if !ok {
		var err error
		if p, err = s.read(ctx, q); err != nil {
			return batch.Fail[page](len(callers), err)
		}
		s.pages.Set(q, p)
	}
	results := make([]batch.Result[page], len(callers))
	for i := range results {
		results[i].Value = p
	}
	return results
}

func (s *shelf) read(ctx context.Context, q sale.VoucherQuery) (page, error) {
	if err := s.listPace.Wait(ctx); err != nil {
		return page{}, fmt.Errorf("%w: %w", sale.ErrOverloaded, err)
	}
	began := time.Now()
	loaded, err := s.reader.ListVouchers(ctx, q)
	return page{Page: loaded, began: began, arrived: time.Now()}, err
}
