package voucher

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/internal/batch"
	"github.com/seckill/seckill/internal/sale"
)

const (
	maxVouchers = 10_000
	// Vouchers share this many cutoffs by ID. Sharing one costs at most an early load.
	cutoffs = 4096

	// Misses of any kind cost MySQL at most this many reads a second: for single
	// vouchers, for the first page, and for the other pages. Unknown IDs need no
	// place in the cache.
	loadsPerSecond = 50
	loadBurst      = 10

	maxLoadSize    = 1000
	maxLoadWaiting = 20_000
)

// A Reader is where a [Cache] gets its vouchers.
type Reader interface {
	Vouchers(ctx context.Context, ids []int64) ([]sale.Voucher, error)
	ListVouchers(ctx context.Context, q sale.VoucherQuery) (sale.Page[sale.Voucher], error)
}

// A Cache answers reads of vouchers from memory. Concurrent misses share one
// load, whichever vouchers they are for, which begins after they arrived.
type Cache struct {
	reader    Reader
	timeout   time.Duration
	vouchers  *otter.Cache[int64, *entry]
	campaigns *otter.Cache[int64, string] // which never change, and so are kept longer
	forgotten [cutoffs]cutoff
	loads     *batch.Group[struct{}, int64, sale.Voucher]
	loadPace  *rate.Limiter

	firstPage, laterPages, namedPages *shelf
}

// NewCache returns a cache that the caller must close. timeout bounds one load.
func NewCache(reader Reader, timeout time.Duration) *Cache {
	c := &Cache{
		reader:     reader,
		timeout:    timeout,
		vouchers:   shortLived[int64, *entry](maxVouchers),
		campaigns:  otter.Must(&otter.Options[int64, string]{MaximumSize: maxVouchers}),
		loadPace:   rate.NewLimiter(loadsPerSecond, loadBurst),
		firstPage:  newShelf(reader, timeout, firstPageLimits),
		laterPages: newShelf(reader, timeout, laterPageLimits),
		namedPages: newShelf(reader, timeout, namedPageLimits),
	}
	c.loads = batch.New(batch.Limits{MaxSize: maxLoadSize, MaxWaiting: maxLoadWaiting, Timeout: timeout}, c.load)
	return c
}

// shortLived expires entries only to free their memory. A [cutoff] judges their age.
func shortLived[K comparable, V any](size int) *otter.Cache[K, V] {
	return otter.Must(&otter.Options[K, V]{MaximumSize: size, ExpiryCalculator: otter.ExpiryWriting[K, V](maxAge)})
}

// Close stops the cache's goroutines.
func (c *Cache) Close() {
	c.loads.Close()
	c.vouchers.StopAllGoroutines()
	c.campaigns.StopAllGoroutines()
	c.firstPage.close()
	c.laterPages.close()
	c.namedPages.close()
}

// Get returns a voucher whose stock and terms are less than a second old.
func (c *Cache) Get(ctx context.Context, id int64) (sale.Voucher, error) {
	if cached, ok := c.cached(id); ok {
		return cached.now(), nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	voucher, err := c.loads.Do(ctx, struct{}{}, id)
	return voucher, fromQueue(err)
}

// CampaignOf returns the campaign of a voucher that the cache has seen, or else "".
func (c *Cache) CampaignOf(id int64) string {
	campaign, _ := c.campaigns.GetIfPresent(id)
	return campaign
}

// Remember stores a voucher that is true at this moment.
func (c *Cache) Remember(v sale.Voucher) { c.RememberRead(v, time.Now()) }

// RememberRead stores a voucher from a read that began then, unless the cache
// knows better by now. Calls may come late, and in any order.
func (c *Cache) RememberRead(v sale.Voucher, began time.Time) {
	if v.Campaign != "" {
		c.campaigns.SetIfAbsent(v.ID, v.Campaign)
	}
	read, cutoff := &entry{voucher: v, began: began, arrived: time.Now()}, c.cutoffOf(v.ID)
	c.vouchers.Compute(v.ID, func(kept *entry, found bool) (*entry, otter.ComputeOp) {
		if !cutoff.admits(began) || found && cutoff.admits(kept.began) && !read.newerThan(kept) {
			return kept, otter.CancelOp
		}
		return read, otter.WriteOp
	})
}

// Forget keeps later callers from any read of the voucher that has already begun.
func (c *Cache) Forget(id int64) {
	c.cutoffOf(id).advance()
	c.firstPage.forgotten.advance()
	c.laterPages.forgotten.advance()
	c.namedPages.forgotten.advance()
}

func (c *Cache) cutoffOf(id int64) *cutoff { return &c.forgotten[uint64(id)%cutoffs] }

func (c *Cache) cached(id int64) (*entry, bool) {
	e, ok := c.vouchers.GetIfPresent(id)
	return e, ok && c.cutoffOf(id).admits(e.began)
}

func (c *Cache) load(ctx context.Context, _ struct{}, ids []int64) []batch.Result[sale.Voucher] {
	// The previous load may have fetched what these callers queued for.
	found := map[int64]sale.Voucher{}
	var missing []int64
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if cached, ok := c.cached(id); ok {
			found[id] = cached.now()
		} else {
			missing = append(missing, id)
		}
	}
	vouchers, err := c.read(ctx, missing)
	for _, v := range vouchers {
		found[v.ID] = v
	}

	if err == nil {
		err = sale.ErrVoucherNotFound
	}
	results := batch.Fail[sale.Voucher](len(ids), err)
	for i, id := range ids {
		if v, ok := found[id]; ok {
			results[i] = batch.Result[sale.Voucher]{Value: v}
		}
	}
	return results
}

func (c *Cache) read(ctx context.Context, ids []int64) ([]sale.Voucher, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	if err := c.loadPace.Wait(ctx); err != nil {
		return nil, fmt.Errorf("%w: %w", sale.ErrOverloaded, err)
	}
	began := time.Now()
	vouchers, err := c.reader.Vouchers(ctx, ids)
	for _, v := range vouchers {
		c.RememberRead(v, began)
	}
	return vouchers, err
}

// fromQueue says what a failure to get through a queue means for a caller.
func fromQueue(err error) error {
	switch {
	case errors.Is(err, batch.ErrFull):
		return sale.ErrOverloaded
	case errors.Is(err, batch.ErrWithdrawn), errors.Is(err, batch.ErrAbandoned), errors.Is(err, batch.ErrClosed):
		return fmt.Errorf("%w: %w", sale.ErrUnavailable, err)
	default:
		return err
	}
}
