package sale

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
		return Order{}, order.Refuse(ErrOrderClosed)
	}
	order.Status, order.PaymentRef, order.PaidAt = Paid, &paymentRef, new(l.Now)
	return l.record(order, Kept), nil
}

// Cancel ends an unpaid order and puts its unit back on sale.
func (l *Ledger) Cancel(orderID string) (Order, error) {
	return l.end(orderID, Unpaid, Cancelled, Restocked, ErrOrderClosed)
}

// Refund ends a paid order. Its unit goes back on sale, or out of the total.
func (l *Ledger) Refund(orderID string, restock bool) (Order, error) {
	unit := WrittenOff
	if restock {
		unit = Restocked
	}
	return l.end(orderID, Paid, Refunded, unit, ErrOrderNotPaid)
}

// Expire ends an order if it is still unpaid and past its deadline, and reports
// whether it did.
func (l *Ledger) Expire(orderID string) bool {
	order := l.Orders[orderID]
	if order.Status != Unpaid || order.ExpiresAt == nil || order.ExpiresAt.After(l.Now) {
		return false
	}
	_, err := l.end(orderID, Unpaid, Expired, Restocked, ErrOrderClosed)
	return err == nil
}

// end takes an order to a status in which it holds no unit.
func (l *Ledger) end(orderID string, from, to Status, unit UnitFate, otherwise error) (Order, error) {
	order, found := l.Orders[orderID]
	voucher := l.Vouchers[order.VoucherID]
	switch {
	case !found:
		return Order{}, ErrOrderNotFound
	case voucher == nil:
		return Order{}, ErrVoucherNotFound
	case order.Status == to:
		return order, nil
	case order.Status != from:
		return Order{}, order.Refuse(otherwise)
	}
	if unit == Restocked {
		voucher.Stock++
	} else {
		voucher.Total--
	}
	order.Status = to
	return l.record(order, unit), nil
}

// record makes order the next version of itself.
func (l *Ledger) record(order Order, unit UnitFate) Order {
	order.Version++
	order.UpdatedAt = l.Now
	l.Changes.Moved = append(l.Changes.Moved, Move{Before: l.Orders[order.ID], After: order, Unit: unit})
	l.Orders[order.ID], l.Owned[order.Buyer()] = order, order
	return order
}
