package order

import (
	"context"
	"hash/maphash"
	"slices"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

const (
	// minLookups is the smallest refused crowd that is worth a filter.
	minLookups = 2000
	// maxOwners bounds one filter, and the wait while its owners are read.
	maxOwners = 64_000

	maxFilters   = 32
	maxFilterAge = time.Minute
)

// An ownerFilter tells the few users who may have an order for a closed voucher
// from the crowd who have none. It holds until the voucher's LastOrderAt changes.
//
// Only its voucher's refusal batches use it, and they run one at a time.
type ownerFilter struct {
	lastOrderAt time.Time
	ready       bool
	hashes      []uint64 // sorted; a collision only costs a lookup

	lookups int // users looked up without it
	limit   int // owners to ask for, once there have been as many lookups
}

var ownerSeed = maphash.MakeSeed()

func newFilterCache() *otter.Cache[int64, *ownerFilter] {
	return otter.Must(&otter.Options[int64, *ownerFilter]{
		MaximumSize:      maxFilters,
		ExpiryCalculator: otter.ExpiryWriting[int64, *ownerFilter](maxFilterAge),
	})
}

// readThroughFilter reads a voucher, unless it is held, and the users' orders for it.
// With a filter it looks up only the possible owners, and the same read shows
// whether the filter still held.
func (s *Service) readThroughFilter(ctx context.Context, voucherID int64, buyers []sale.Buyer) (*sale.Ledger, error) {
	filter, found := s.filters.GetIfPresent(voucherID)
	if found && filter.isWorthFilling() {
		if err := s.fill(ctx, voucherID, filter); err != nil {
			return nil, err
		}
	}
	if found && filter.ready {
		ledger, err := s.readBuyers(ctx, voucherID, filter.possibleOwners(buyers), repo.Skip)
		if err != nil || filter.holdsFor(*ledger.Vouchers[voucherID]) {
			return ledger, err
		}
	}

	ledger, err := s.readBuyers(ctx, voucherID, buyers, repo.Skip)
	if err != nil {
		return nil, err
	}
	if voucher := *ledger.Vouchers[voucherID]; !found || !filter.holdsFor(voucher) {
		filter = &ownerFilter{lastOrderAt: voucher.LastOrderTime(), limit: minLookups}
		s.filters.Set(voucherID, filter)
	}
	filter.lookups += len(buyers)
	return ledger, nil
}

// fill runs after lastOrderAt was read, so it misses no order placed until then.
func (s *Service) fill(ctx context.Context, voucherID int64, f *ownerFilter) error {
	userIDs, err := s.store.Owners(ctx, voucherID, f.limit+1)
	if err != nil || len(userIDs) > f.limit {
		f.limit *= 2
		return err
	}
	for _, userID := range userIDs {
		f.hashes = append(f.hashes, maphash.String(ownerSeed, userID))
	}
	slices.Sort(f.hashes)
	f.ready = true
	return nil
}

// isWorthFilling waits until the crowd has cost as much as reading the owners can.
// So a sale that keeps reopening, and dropping its filter, loses little by it.
func (f *ownerFilter) isWorthFilling() bool {
	return !f.ready && f.lookups >= f.limit && f.limit <= maxOwners
}

func (f *ownerFilter) holdsFor(v sale.Voucher) bool { return f.lastOrderAt.Equal(v.LastOrderTime()) }

func (f *ownerFilter) possibleOwners(buyers []sale.Buyer) (owners []sale.Buyer) {
	for _, buyer := range buyers {
		if _, found := slices.BinarySearch(f.hashes, maphash.String(ownerSeed, buyer.UserID)); found {
			owners = append(owners, buyer)
		}
	}
	return owners
}
