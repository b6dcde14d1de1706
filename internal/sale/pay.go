package sale

import "time"

// A Payment is money that the payment system has taken for an order.
type Payment struct {
	OrderID    string
	PaymentRef string
}

// A RefusedPayment is one whose money is to be returned.
type RefusedPayment struct {
	Payment
	VoucherID int64
	Code      string
	RefusedAt time.Time
}

// Pay marks an unpaid order as paid. A payment is accepted until the order's
// expiry has committed, so the deadline is not looked at.
func (l *Ledger) Pay(orderID, paymentRef string) (Order, error) {
	order, found := l.Orders[orderID]
	switch {
	case !found:
		return Order{}, ErrOrderNotFound
	case order.PaymentRef != nil && *order.PaymentRef == paymentRef:
		// Even after a refund: a refusal would have the money returned twice.
		return order, nil
	case order.Status != Unpaid:
		return Order{}, l.refusePayment(order, paymentRef)
	}
	order.Status, order.PaymentRef, order.PaidAt = Paid, &paymentRef, new(l.Now)
	return l.record(OrderPaid, order, Kept), nil
}

// refusePayment tells the shop to return the money, and does so only once.
func (l *Ledger) refusePayment(order Order, paymentRef string) error {
	payment := Payment{OrderID: order.ID, PaymentRef: paymentRef}
	if _, told := l.Refused[payment]; !told {
		refused := RefusedPayment{Payment: payment, VoucherID: order.VoucherID, Code: "order_closed", RefusedAt: l.Now}
		l.Refused[payment] = refused
		l.Changes.Refused = append(l.Changes.Refused, refused)
		l.tell(Event{Type: PaymentRefused, Order: &order, Refused: &refused})
	}
	return order.Refuse(ErrOrderClosed)
}
