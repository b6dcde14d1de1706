package sale

// Cancel ends an unpaid order and puts its unit back on sale.
func (l *Ledger) Cancel(orderID string) (Order, error) {
	return l.end(OrderCancelled, orderID, Unpaid, Cancelled, Restocked, ErrOrderClosed)
}

// Refund ends a paid order. Its unit goes back on sale, or out of the total.
func (l *Ledger) Refund(orderID string, restock bool) (Order, error) {
	unit := WrittenOff
	if restock {
		unit = Restocked
	}
	return l.end(OrderRefunded, orderID, Paid, Refunded, unit, ErrOrderNotPaid)
}

// Expire ends an order if it is still unpaid and past its deadline, and reports
// whether it did.
func (l *Ledger) Expire(orderID string) bool {
	order := l.Orders[orderID]
	if order.Status != Unpaid || order.ExpiresAt == nil || order.ExpiresAt.After(l.Now) {
		return false
	}
	_, err := l.end(OrderExpired, orderID, Unpaid, Expired, Restocked, ErrOrderClosed)
	return err == nil
}

// end takes an order to a status in which it holds no unit.
func (l *Ledger) end(event EventType, orderID string, from, to Status, unit UnitFate, otherwise error) (Order, error) {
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
	return l.record(event, order, unit), nil
}

// record makes order the next version of itself.
func (l *Ledger) record(event EventType, order Order, unit UnitFate) Order {
	before := l.Orders[order.ID]
	order.Version++
	order.UpdatedAt = l.Now
	l.Changes.Moved = append(l.Changes.Moved, Move{Before: before, After: order, Unit: unit})
	l.tell(Event{Type: event, Order: &order, OrderBefore: &before})
	l.Orders[order.ID], l.Owned[order.Buyer()] = order, order
	return order
}
