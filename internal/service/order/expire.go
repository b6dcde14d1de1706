package order

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
)

// maxWaitForTurn is how long held vouchers may line up for their brief waits. Those
// that get no turn are left, so that no number of them delays the next page for long.
const maxWaitForTurn = 400 * time.Millisecond

// Expire ends those of the given orders that are still unpaid and overdue. It is
// safe beside payments, cancellations and other calls of itself.
//
// All vouchers whose rows are free share one transaction. The report is valid
// even with an error, which is that of the first voucher that failed.
func (s *Service) Expire(ctx context.Context, due []sale.DueOrder) (sale.ExpiryReport, error) {
	vouchers := groupByVoucher(due)
	s.expireTogether(ctx, vouchers, repo.Rows{IfHeld: repo.Skip})

	// A voucher in a rush is nearly always held, so it must be waited for. One that is
	// stuck has the oldest orders, and so comes last.
	var waits errgroup.Group
	waits.SetLimit(maxRunningWaits)
	began := time.Now()
	for _, group := range slices.Backward(s.skippedByRow(vouchers)) {
		waits.Go(func() error {
			if time.Since(began) < maxWaitForTurn {
				s.expireTogether(ctx, group.vouchers, group.locking)
			}
			return nil
		})
	}
	_ = waits.Wait() // each voucher keeps its own error
	return summarise(vouchers)
}

// A dueGroup is the vouchers that need one wait: a plain voucher, or those of a campaign.
type dueGroup struct {
	vouchers []*dueVoucher
	locking  repo.Rows
}

func (s *Service) skippedByRow(vouchers []*dueVoucher) (groups []*dueGroup) {
	byCampaign := map[string]*dueGroup{}
	for _, voucher := range vouchers {
		if !errors.Is(voucher.err, repo.ErrHeld) {
			continue
		}
		campaign := s.cache.CampaignOf(voucher.id)
		group, found := byCampaign[campaign]
		if !found {
			group = &dueGroup{locking: repo.Rows{IfHeld: repo.WaitBriefly}}
			groups = append(groups, group)
		}
		if campaign != "" {
			byCampaign[campaign], group.locking = group, repo.Rows{IfHeld: repo.Skip, Within: campaign, IfWithinHeld: repo.WaitBriefly}
		}
		group.vouchers = append(group.vouchers, voucher)
	}
	return groups
}

// A dueVoucher is one voucher's overdue orders, and what became of them.
type dueVoucher struct {
	id       int64
	orderIDs []string

	expired   int64
	heldOrder string
	err       error
}

// groupByVoucher keeps the vouchers in the order of their first orders.
func groupByVoucher(due []sale.DueOrder) (vouchers []*dueVoucher) {
	byID := map[int64]*dueVoucher{}
	for _, order := range due {
		voucher, found := byID[order.VoucherID]
		if !found {
			voucher = &dueVoucher{id: order.VoucherID}
			byID[voucher.id], vouchers = voucher, append(vouchers, voucher)
		}
		voucher.orderIDs = append(voucher.orderIDs, order.ID)
	}
	return vouchers
}

func (s *Service) expireTogether(ctx context.Context, vouchers []*dueVoucher, locking repo.Rows) {
	steps := make([]step, len(vouchers))
	for i, voucher := range vouchers {
		steps[i] = step{voucherID: voucher.id, orderIDs: voucher.orderIDs, actor: sale.System, apply: voucher.expire}
	}
	for i, result := range s.commit(ctx, steps, locking) {
		vouchers[i].err = result.Err
		if locking.IfHeld == repo.Skip && errors.Is(result.Err, sale.ErrVoucherNotFound) {
			vouchers[i].err = repo.ErrHeld
		}
	}
}

func (v *dueVoucher) expire(ledger *sale.Ledger) (sale.Order, error) {
	v.expired, v.heldOrder = 0, ""
	for _, id := range v.orderIDs {
		if _, locked := ledger.Orders[id]; !locked {
			v.heldOrder = id
		} else if ledger.Expire(id) {
			v.expired++
		}
	}
	return sale.Order{}, nil
}

func summarise(vouchers []*dueVoucher) (report sale.ExpiryReport, err error) {
	for _, voucher := range vouchers {
		if voucher.err != nil {
			report.FailedVouchers, err = append(report.FailedVouchers, voucher.id), cmp.Or(err, voucher.err)
			continue
		}
		report.Expired += voucher.expired
		report.HeldOrder = cmp.Or(report.HeldOrder, voucher.heldOrder)
	}
	if err != nil {
		return report, fmt.Errorf("vouchers %v: %w", report.FailedVouchers, err)
	}
	return report, nil
}
