package sale

import (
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
}

// Edit changes a voucher's terms, unless they are already those.
func (l *Ledger) Edit(voucherID int64, edit Edit) (Voucher, error) {
	voucher, found := l.Vouchers[voucherID]
	if !found {
		return Voucher{}, ErrVoucherNotFound
	}
	edited, err := edit.applyTo(*voucher)
	if err != nil || reflect.DeepEqual(edited, *voucher) {
		return edited, err
	}
	edited.UpdatedAt = l.Now
	l.Changes.Edited = append(l.Changes.Edited, Revision{Before: *voucher, After: edited})
	l.tell(Event{Type: VoucherEdited, Voucher: &edited, VoucherBefore: new(*voucher)})
	*voucher = edited
	return edited, nil
}

// applyTo returns v with the edit made.
func (e Edit) applyTo(v Voucher) (Voucher, error) {
	e.Title.applyTo(&v.Title)
	e.PriceCents.applyTo(&v.PriceCents)
	e.BeginTime.applyTo(&v.BeginTime)
	e.EndTime.applyTo(&v.EndTime)
	e.PayWithinSeconds.applyTo(&v.PayWithinSeconds)
	e.Paused.applyTo(&v.Paused)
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
	// The same instant must compare as the same, whatever zone it was given in.
	v.BeginTime = v.BeginTime.UTC()
	if v.EndTime != nil {
		v.EndTime = new(v.EndTime.UTC())
	}
	return v, v.Check()
}

// A Draft is a voucher that has yet to be created.
type Draft struct {
	ID          int64 // zero leaves the choice to the database
	Stock       int64
	ExternalRef *string
	Terms       Edit // made to a free sale that opens at once and never ends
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
		ID: draft.ID, Stock: draft.Stock, Total: draft.Stock, ExternalRef: draft.ExternalRef,
		BeginTime: l.Now, CreatedAt: l.Now, UpdatedAt: l.Now, AsOf: l.Now,
	})
	if err != nil {
		return nil, err
	}
	l.Changes.Created = &voucher
	l.tell(Event{Type: VoucherCreated, Voucher: &voucher})
	return &voucher, nil
}
