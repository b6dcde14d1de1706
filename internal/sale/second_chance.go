package sale

import "time"

// Reinstate makes a cancelled or expired order unpaid again, on its own price and with
// a new deadline. seen is the version that the caller saw.
func (l *Ledger) Reinstate(orderID string, seen int64, byStaff bool) (Order, error) {
	order, err := l.orderWithVoucher(orderID)
	voucher := l.Vouchers[order.VoucherID]
	switch {
	case err != nil:
		return Order{}, err
	case order.hasChangedSince(seen, OrderReinstated):
		return Order{}, order.Refuse(ErrOrderChanged)
	case order.Status == Unpaid:
		return order, nil
	case !order.canReopen():
		return Order{}, order.Refuse(ErrOrderClosed)
	case !byStaff && order.Attempts >= voucher.MaxAttempts:
		return Order{}, order.Refuse(ErrNoAttemptsLeft)
	case !byStaff && !voucher.IsPublic():
		return Order{}, ErrHidden
	case !byStaff && voucher.State() != Open:
		return Order{}, voucher.State().Refusal()
	}
	if err := l.retakeUnit(&order); err != nil {
		return Order{}, err
	}
	order.Status, order.ExpiresAt = Unpaid, voucher.deadline()
	return l.record(OrderReinstated, order, Retaken), nil
}

// Extend gives an unpaid order a later deadline.
func (l *Ledger) Extend(orderID string, deadline time.Time) (Order, error) {
	order, found := l.Orders[orderID]
	switch {
	case !found:
		return Order{}, ErrOrderNotFound
	case order.Status != Unpaid:
		return Order{}, order.Refuse(ErrOrderClosed)
	case order.ExpiresAt == nil:
		return Order{}, Invalid("expires_at", "cannot be made later, since this order never expires")
	case deadline.Equal(*order.ExpiresAt):
		return order, nil
	case deadline.Before(*order.ExpiresAt):
		return Order{}, Invalid("expires_at", "must be after the present deadline, which is "+order.ExpiresAt.Format(time.RFC3339Nano))
	case !deadline.After(l.Now):
		return Order{}, Invalid("expires_at", "must be in the future")
	}
	order.ExpiresAt = new(deadline.UTC())
	return l.record(OrderExtended, order, Kept), nil
}

// retakeUnit gives a closed order a unit that is on sale and that nobody waits for, or changes nothing.
func (l *Ledger) retakeUnit(order *Order) error {
	voucher := l.Vouchers[order.VoucherID]
	if voucher.Stock <= 0 || voucher.hasWaiters() {
		return ErrSoldOut
	}
	if err := l.takeSeats(order.ID, voucher.campaignSeats(*order)); err != nil {
		return err
	}
	voucher.Stock--
	order.Attempts++
	return nil
}

// canReopen is false of an order that the first release closed, which left LastChange
// alone. It kept no record of the payments that it refused, so one could be accepted now.
func (o Order) canReopen() bool {
	return o.LastChange == OrderCancelled || o.LastChange == OrderExpired
}

// hasChangedSince overlooks the one change that the caller may be repeating.
func (o Order) hasChangedSince(seen int64, own EventType) bool {
	isRepeat := o.Version == seen+1 && o.LastChange == own
	return o.Version != seen && !isRepeat
}
