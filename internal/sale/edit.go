package sale

import (
	"cmp"
	"reflect"
	"time"
)

// A Change is a field's new value. Its zero value leaves the field alone.
type Change[T any] struct {
	Value T
	Set   bool
}

// To returns the change that sets a field to value.
func To[T any](value T) Change[T] { return Change[T]{Value: value, Set: true} }

func (c Change[T]) applyTo(field *T) {
	if c.Set {
		*field = c.Value
	}
}

// An Edit changes a voucher's terms. Existing orders keep theirs.
type Edit struct {
	Title            Change[string]
	PriceCents       Change[int64]
	BeginTime        Change[time.Time]
	EndTime          Change[*time.Time]
	PayWithinSeconds Change[*int64]
	Paused           Change[bool]
	Total            Change[int64] // absolute, so repeating the edit is harmless
	Metadata         Change[map[string]string]
	MaxAttempts      Change[int64]
	RedeemUntil      Change[*time.Time]
	Hidden           Change[bool]
	PublishAt        Change[*time.Time]
	Requires         Change[map[string][]string]
	Waitlist         Change[bool]
	DrawTime         Change[*time.Time]

	// These are fixed once the voucher is made.
	Currency    Change[string]
	AutoConfirm Change[bool]
	LimitBy     Change[string]
	Campaign    Change[string]
}

// Edit changes a voucher's terms, unless they are already those.
func (l *Ledger) Edit(voucherID int64, edit Edit) (Voucher, error) {
	voucher, found := l.Vouchers[voucherID]
	if !found {
		return Voucher{}, ErrVoucherNotFound
	}
	edited, err := edit.applyTo(*voucher)
	if err == nil {
		err = checkDrawEdit(*voucher, edited)
	}
	if err = cmp.Or(edit.checkFixed(*voucher), err); err != nil || reflect.DeepEqual(edited, *voucher) {
		return edited, err
	}
	edited.UpdatedAt = l.Now
	l.Changes.Edited = append(l.Changes.Edited, Revision{Before: *voucher, After: edited})
	l.tell(Event{Type: VoucherEdited, Voucher: &edited, VoucherBefore: new(*voucher)})
	*voucher = edited
	return edited, nil
}

// checkFixed refuses to change what existing orders rely on.
func (e Edit) checkFixed(v Voucher) error {
	return cmp.Or(
		fixed("currency", e.Currency, v.Currency),
		fixed("auto_confirm", e.AutoConfirm, v.AutoConfirm),
		fixed("limit_by", e.LimitBy, v.LimitBy),
		fixed("campaign", e.Campaign, v.Campaign),
	)
}

func fixed[T comparable](field string, change Change[T], current T) error {
	if change.Set && change.Value != current {
		return Invalid(field, "is fixed when the voucher is made; delete it and make another")
	}
	return nil
}

// applyTo returns v with the edit made.
func (e Edit) applyTo(v Voucher) (Voucher, error) {
	e.Title.applyTo(&v.Title)
	e.PriceCents.applyTo(&v.PriceCents)
	e.BeginTime.applyTo(&v.BeginTime)
	e.EndTime.applyTo(&v.EndTime)
	e.PayWithinSeconds.applyTo(&v.PayWithinSeconds)
	e.Paused.applyTo(&v.Paused)
	e.Metadata.applyTo(&v.Metadata)
	e.MaxAttempts.applyTo(&v.MaxAttempts)
	e.RedeemUntil.applyTo(&v.RedeemUntil)
	e.Hidden.applyTo(&v.Hidden)
	e.PublishAt.applyTo(&v.PublishAt)
	e.Requires.applyTo(&v.Requires)
	e.Waitlist.applyTo(&v.Waitlist)
	e.DrawTime.applyTo(&v.DrawTime)
	e.Currency.applyTo(&v.Currency)
	e.AutoConfirm.applyTo(&v.AutoConfirm)
	e.LimitBy.applyTo(&v.LimitBy)
	e.Campaign.applyTo(&v.Campaign)
	if e.Total.Set {
		if err := checkRange("total", e.Total.Value, 0, MaxStock); err != nil {
			return Voucher{}, err
		}
		live := v.Total - v.Stock
		if e.Total.Value < live {
			return Voucher{}, ErrTotalBelowLiveOrders
		}
		v.Total, v.Stock = e.Total.Value, e.Total.Value-live
	}
	// What means the same must compare as the same.
	v.BeginTime, v.EndTime = v.BeginTime.UTC(), inUTC(v.EndTime)
	v.PublishAt, v.RedeemUntil, v.DrawTime = inUTC(v.PublishAt), inUTC(v.RedeemUntil), inUTC(v.DrawTime)
	v.Metadata, v.Requires = nilIfEmpty(v.Metadata), nilIfEmpty(v.Requires)
	return v, v.Check()
}

func inUTC(t *time.Time) *time.Time {
	if t == nil {
		return nil
	}
	return new(t.UTC())
}

func nilIfEmpty[V any](byName map[string]V) map[string]V {
	if len(byName) == 0 {
		return nil
	}
	return byName
}
