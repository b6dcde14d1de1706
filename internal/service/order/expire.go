package order

import (
	"cmp"
	"context"

	"github.com/seckill/seckill/internal/sale"
)

// Expire ends those of the given orders that are still unpaid and overdue. It is
// safe beside payments, cancellations and other calls of itself.
//
// The report is valid even with an error, which is that of the first voucher that failed.
func (s *Service) Expire(ctx context.Context, due []sale.DueOrder) (report sale.ExpiryReport, err error) {
	vouchers := groupByVoucher(due)
	chores := make([]*chore, len(vouchers))
	for i, voucher := range vouchers {
		chores[i] = &voucher.chore
	}
	report.FailedVouchers, err = s.commitChores(ctx, chores)
	for _, voucher := range vouchers {
		if voucher.err == nil {
			report.Expired += voucher.expired
			report.HeldOrder = cmp.Or(report.HeldOrder, voucher.heldOrder)
		}
	}
	return report, err
}

// A dueVoucher is one voucher's overdue orders, and what became of them.
type dueVoucher struct {
	chore
	expired   int64
	heldOrder string
}

// groupByVoucher keeps the vouchers in the order of their first orders.
func groupByVoucher(due []sale.DueOrder) (vouchers []*dueVoucher) {
	byID := map[int64]*dueVoucher{}
	for _, order := range due {
		voucher, found := byID[order.VoucherID]
		if !found {
			voucher = &dueVoucher{}
			voucher.step = step{voucherID: order.VoucherID, actor: sale.System, apply: voucher.expire}
			byID[order.VoucherID], vouchers = voucher, append(vouchers, voucher)
		}
		voucher.orderIDs = append(voucher.orderIDs, order.ID)
	}
	return vouchers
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
