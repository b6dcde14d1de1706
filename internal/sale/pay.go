package sale

import (
	"errors"
	"time"
)

// ErrNeedsVoucher means that a payment would revive its order, and must be made
// again with the voucher's row. It comes with the order.
var ErrNeedsVoucher = errors.New("a revival needs the voucher")

// A Payment names money that the payment system has taken for an order.
type Payment struct {
	OrderID    string
	PaymentRef string
}

// A Charge is a payment as the payment system reports it.
type Charge struct {
	Payment
	AmountCents *int64 // nil: not to be checked
	Revive      bool   // an expired order may take a unit again
}

// A RefusedPayment is one whose money is to be returned.
type RefusedPayment struct {
	Payment
	VoucherID int64
	Code      string
	RefusedAt time.Time
}

// The codes of a refused payment, as they are stored.
const (
	codeOrderClosed    = "order_closed"
	codeAmountMismatch = "amount_mismatch"
)

// Pay marks an order as paid. A payment is accepted until the order's expiry has
// committed, so the deadline is not looked at.
//
// Each payment's first answer stands for good. The shop has served the buyer or
// returned the money by it, and another answer would have it do both.
func (l *Ledger) Pay(charge Charge) (Order, error) {
	order, found := l.Orders[charge.OrderID]
	refused, wasRefused := l.Refused[charge.Payment]
	revives := charge.Revive && order.Status == Expired && order.canReopen()
	switch {
	case !found:
		return Order{}, ErrOrderNotFound
	case order.PaymentRef != nil && *order.PaymentRef == charge.PaymentRef:
		return order, nil
	case wasRefused:
		return Order{}, refused.refusal(order)
	case order.Status != Unpaid && !revives:
		return Order{}, l.refusePayment(order, charge.Payment, codeOrderClosed)
	case charge.AmountCents != nil && *charge.AmountCents != order.PriceCents:
		return Order{}, l.refusePayment(order, charge.Payment, codeAmountMismatch)
	}
	unit := Kept
	if revives {
		if l.Vouchers[order.VoucherID] == nil {
			return order, ErrNeedsVoucher
		}
		if l.retakeUnit(&order) != nil { // whatever the cause, the money must go back
			return Order{}, l.refusePayment(order, charge.Payment, codeOrderClosed)
		}
		unit = Retaken
	}
	order.Status, order.PaymentRef, order.PaidAt = Paid, &charge.PaymentRef, new(l.Now)
	return l.record(OrderPaid, order, unit), nil
}

// refusePayment tells the shop to return the money.
func (l *Ledger) refusePayment(order Order, payment Payment, code string) error {
	refused := RefusedPayment{Payment: payment, VoucherID: order.VoucherID, Code: code, RefusedAt: l.Now}
	l.Refused[payment] = refused
	l.Changes.Refused = append(l.Changes.Refused, refused)
	l.tell(Event{Type: PaymentRefused, Order: &order, Refused: &refused})
	return refused.refusal(order)
}

func (r RefusedPayment) refusal(order Order) error {
	if r.Code == codeAmountMismatch {
		return order.Refuse(ErrAmountMismatch)
	}
	return order.Refuse(ErrOrderClosed)
}
