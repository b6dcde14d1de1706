package sale

// AnyVersion makes a cancellation apply to the order as it is.
const AnyVersion = 0

// Cancel ends an unpaid order and puts its unit back on sale. seen is the version
// that the caller saw.
func (l *Ledger) Cancel(orderID string, seen int64) (Order, error) {
	order, err := l.orderWithVoucher(orderID)
	switch {
	case err != nil:
		return Order{}, err
	case seen != AnyVersion && order.hasChangedSince(seen, OrderCancelled):
		return Order{}, order.Refuse(ErrOrderChanged)
	case order.Status == Cancelled:
		return order, nil
	case order.Status != Unpaid:
		return Order{}, order.Refuse(ErrOrderClosed)
	}
	return l.end(OrderCancelled, order, Cancelled, Restocked), nil
}

// RefundTerms say what a refund may do.
type RefundTerms struct {
	Restock bool // put the unit back on sale, unless it was redeemed
	Force   bool // refund although it was redeemed
}

// Refund ends a paid order. Its unit goes back on sale, or out of the total.
func (l *Ledger) Refund(orderID string, terms RefundTerms) (Order, error) {
	order, err := l.orderWithVoucher(orderID)
	switch {
	case err != nil:
		return Order{}, err
	case order.Status == Refunded:
		return order, nil
	case order.Status != Paid:
		return Order{}, order.Refuse(ErrOrderNotPaid)
	case order.RedeemedAt != nil && !terms.Force:
		return Order{}, order.Refuse(ErrAlreadyRedeemed)
	case terms.Restock && order.RedeemedAt == nil:
		return l.end(OrderRefunded, order, Refunded, Restocked), nil
	default:
		return l.end(OrderRefunded, order, Refunded, WrittenOff), nil
	}
}

// Expire ends an order if it is still unpaid and past its deadline, and reports
// whether it did.
func (l *Ledger) Expire(orderID string) bool {
	order, err := l.orderWithVoucher(orderID)
	isDue := err == nil && order.Status == Unpaid && order.ExpiresAt != nil && !order.ExpiresAt.After(l.Now)
	if isDue {
		l.end(OrderExpired, order, Expired, Restocked)
	}
	return isDue
}

// orderWithVoucher returns an order if the ledger has both it and its voucher.
func (l *Ledger) orderWithVoucher(orderID string) (Order, error) {
	order, found := l.Orders[orderID]
	switch {
	case !found:
		return Order{}, ErrOrderNotFound
	case l.Vouchers[order.VoucherID] == nil:
		return Order{}, ErrVoucherNotFound
	}
	return order, nil
}

// end takes an order to a status in which it holds no unit.
func (l *Ledger) end(event EventType, order Order, to Status, unit UnitFate) Order {
	voucher := l.Vouchers[order.VoucherID]
	if unit == Restocked {
		voucher.Stock++
	} else {
		voucher.Total--
	}
	if voucher.Campaign != "" {
		l.leaveCampaign(voucher, order)
	}
	order.Status = to
	return l.record(event, order, unit)
}

// record makes order the next version of itself.
func (l *Ledger) record(event EventType, order Order, unit UnitFate) Order {
	before := l.Orders[order.ID]
	order.Version++
	order.LastChange, order.UpdatedAt = event, l.Now
	l.Changes.Moved = append(l.Changes.Moved, Move{Before: before, After: order, Unit: unit})
	l.tell(Event{Type: event, Order: &order, OrderBefore: &before})
	l.Orders[order.ID], l.Owned[order.Owner()] = order, order
	return order
}
