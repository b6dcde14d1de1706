package sale

// A Redemption is a merchant's request to use an order's unit.
type Redemption struct {
	Ref    string // the merchant's name for this use, which makes it safe to repeat
	DryRun bool
}

// Redeem marks a paid order as used, once.
func (l *Ledger) Redeem(orderID string, r Redemption) (Order, error) {
	order, err := l.orderWithVoucher(orderID)
	if err != nil {
		return Order{}, err
	}
	switch until := l.Vouchers[order.VoucherID].RedeemUntil; {
	case order.RedemptionRef != nil && *order.RedemptionRef == r.Ref:
		return order, nil
	case order.RedeemedAt != nil:
		return Order{}, order.Refuse(ErrAlreadyRedeemed)
	case order.Status != Paid:
		return Order{}, order.Refuse(ErrOrderNotPaid)
	case until != nil && !l.Now.Before(*until):
		return Order{}, order.Refuse(ErrRedemptionEnded)
	case r.DryRun:
		return order, nil
	}
	order.RedeemedAt, order.RedemptionRef = new(l.Now), &r.Ref
	return l.record(OrderRedeemed, order, Kept), nil
}
