package expiry

import (
	"cmp"
	"context"
	"time"

	"github.com/seckill/seckill/internal/sale"
)

const (
	// pageSize bounds how long expiry keeps vouchers' rows from their buyers.
	pageSize = 1000
	// maxSetAside bounds the list of vouchers in a query.
	maxSetAside = 1000
)

// A sweep passes once over the orders that were due when it began. What it cannot
// expire is left behind for the next one, so it cannot fill every page.
type sweep struct {
	store  Store
	orders Orders
	next   sale.DueQuery

	done      bool
	heldOrder string // one that was left because its row was held
}

func newSweep(store Store, orders Orders, now time.Time) *sweep {
	return &sweep{store: store, orders: orders, next: sale.DueQuery{By: now, Limit: pageSize}}
}

// nextPage expires one page. A voucher that fails is set aside for the rest of the
// sweep, or it would cost as much again on each page.
func (s *sweep) nextPage(ctx context.Context) (expired int64, err error) {
	due, findErr := s.store.DueOrders(ctx, s.next)
	s.done = len(due) < pageSize
	if len(due) == 0 {
		return 0, findErr
	}
	report, err := s.orders.Expire(ctx, due)

	s.next.After = due[len(due)-1]
	if len(s.next.ExceptVouchers) < maxSetAside {
		s.next.ExceptVouchers = append(s.next.ExceptVouchers, report.FailedVouchers...)
	}
	s.heldOrder = cmp.Or(s.heldOrder, report.HeldOrder)
	return report.Expired, cmp.Or(findErr, err)
}
