package sale

import "github.com/bojanz/currency"

// A Draft is a voucher that has yet to be created.
type Draft struct {
	ID          int64 // zero leaves the choice to the database
	Stock       int64
	ExternalRef *string
	Terms       Edit // made to a free, public sale that opens at once and never ends
}

// Create opens the draft's sale, unless the ledger holds a voucher with its ID or
// external reference. That one is returned even if the draft's end has passed
// since it was made, so a late retry still finds it.
func (l *Ledger) Create(draft Draft) (*Voucher, error) {
	for _, voucher := range l.Vouchers {
		sameRef := draft.ExternalRef != nil && voucher.ExternalRef != nil && *draft.ExternalRef == *voucher.ExternalRef
		if sameRef || voucher.ID == draft.ID {
			return voucher, nil
		}
	}
	voucher, err := draft.Terms.applyTo(Voucher{
		ID: draft.ID, Stock: draft.Stock, Total: draft.Stock, ExternalRef: draft.ExternalRef, MaxAttempts: 1,
		BeginTime: l.Now, CreatedAt: l.Now, UpdatedAt: l.Now, AsOf: l.Now,
	})
	if err != nil {
		return nil, err
	}
	// An edit does not check this, since a currency can be withdrawn.
	if voucher.Currency != "" && !currency.IsValid(voucher.Currency) {
		return nil, Invalid("currency", "must be an ISO 4217 code, such as EUR")
	}
	if voucher.DrawTime != nil {
		if err := voucher.checkDrawTime(); err != nil {
			return nil, err
		}
		voucher.DrawSeed, voucher.Line.Stage = newSeed(), Entering
	}
	if err := l.join(voucher); err != nil {
		return nil, err
	}
	l.Changes.Created = &voucher
	l.tell(Event{Type: VoucherCreated, Voucher: &voucher})
	return &voucher, nil
}

// Delete removes a voucher that has never had an order or an entry.
func (l *Ledger) Delete(voucherID int64) error {
	voucher, found := l.Vouchers[voucherID]
	switch {
	case !found:
		return ErrVoucherNotFound
	case voucher.LastOrderAt != nil || voucher.Stock != voucher.Total || voucher.Line.Entries > 0:
		return ErrVoucherInUse
	}
	delete(l.Vouchers, voucherID)
	l.Changes.Deleted = voucher
	l.tell(Event{Type: VoucherDeleted, Voucher: voucher})
	return nil
}
