package sale

import (
	"cmp"
	"time"
)

// A State says whether a voucher can be bought, and if not, why.
type State string

// The states of a voucher.
const (
	NotStarted State = "not_started"
	Open       State = "open"
	Paused     State = "paused"
	SoldOut    State = "sold_out"
	Ended      State = "ended"
)

// Refusal is the error that a new buyer gets in this state, or nil if it is open.
func (s State) Refusal() error {
	switch s {
	case NotStarted:
		return ErrNotStarted
	case Paused:
		return ErrPaused
	case SoldOut:
		return ErrSoldOut
	case Ended:
		return ErrEnded
	default:
		return nil
	}
}

// A Voucher is one sale, as it stood at the moment AsOf.
type Voucher struct {
	ID               int64
	Title            string
	Stock            int64 // units on sale now
	Total            int64 // Stock plus live orders
	PriceCents       int64
	ExternalRef      *string
	Paused           bool
	BeginTime        time.Time
	EndTime          *time.Time // nil: the sale never ends
	PayWithinSeconds *int64     // nil: orders never expire
	LastOrderAt      *time.Time // nil: it has had no order
	CreatedAt        time.Time
	UpdatedAt        time.Time

	// AsOf is on the database's clock, which alone opens and closes sales.
	AsOf time.Time
}

// State is the voucher's state at AsOf. A sale includes its begin time and
// excludes its end time.
func (v Voucher) State() State {
	switch {
	case v.EndTime != nil && !v.AsOf.Before(*v.EndTime):
		return Ended
	case v.Paused:
		return Paused
	case v.AsOf.Before(v.BeginTime):
		return NotStarted
	case v.Stock <= 0:
		return SoldOut
	default:
		return Open
	}
}

// LastOrderTime is LastOrderAt, or the zero time if there has been no order.
func (v Voucher) LastOrderTime() time.Time {
	if v.LastOrderAt == nil {
		return time.Time{}
	}
	return *v.LastOrderAt
}

// Check reports the first of the voucher's terms that is out of bounds.
func (v Voucher) Check() error {
	err := cmp.Or(
		checkTitle(v.Title),
		checkRange("stock", v.Stock, 0, MaxStock),
		checkRange("price_cents", v.PriceCents, 0, MaxPriceCents),
	)
	if v.ExternalRef != nil {
		err = cmp.Or(err, CheckReference("external_ref", *v.ExternalRef))
	}
	if v.PayWithinSeconds != nil {
		err = cmp.Or(err, checkRange("pay_within_seconds", *v.PayWithinSeconds, 1, MaxPayWithinSeconds))
	}
	if v.EndTime != nil && !v.EndTime.After(v.BeginTime) {
		err = cmp.Or(err, Invalid("end_time", "must be after begin_time, which is "+v.BeginTime.Format(time.RFC3339Nano)))
	}
	return err
}
