package sale

import "time"

// A State says whether a voucher can be bought, and if not, why.
type State string

// The states of a voucher.
const (
	NotStarted State = "not_started"
	Drawing    State = "drawing"
	Open       State = "open"
	Paused     State = "paused"
	SoldOut    State = "sold_out"
	Ended      State = "ended"
)

// States lists every state.
func States() []State { return []State{Ended, Paused, NotStarted, Drawing, SoldOut, Open} }

// Refusal is the error that a new buyer gets in this state, or nil if it is open.
func (s State) Refusal() error {
	switch s {
	case NotStarted:
		return ErrNotStarted
	case Paused:
		return ErrPaused
	case Drawing:
		return ErrDrawPending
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
	Currency         string
	Metadata         map[string]string `gorm:"serializer:json"`
	AutoConfirm      bool
	MaxAttempts      int64
	RedeemUntil      *time.Time

	// Who may buy it. The zero values let anyone.
	Hidden    bool
	PublishAt *time.Time
	Requires  map[string][]string `gorm:"serializer:json"` // the accepted values of each claim
	LimitBy   string              // the claim that names the person behind a user
	Campaign  string

	Waitlist bool
	DrawTime *time.Time
	DrawSeed string // show only [Voucher.RevealedSeed]
	Line     Line   `gorm:"embedded;embeddedPrefix:line_"`

	LastOrderAt *time.Time // nil: it has had no order
	CreatedAt   time.Time
	UpdatedAt   time.Time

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
	case v.Line.IsDrawing():
		return Drawing
	case v.Stock <= 0, v.Line.Waiting > 0:
		return SoldOut
	default:
		return Open
	}
}

// closure is the refusal of a state in which nobody is given a unit, in line or not, or else nil.
func (v *Voucher) closure() error {
	if state := v.State(); state == Ended || state == Paused || state == NotStarted {
		return state.Refusal()
	}
	return nil
}

// LastOrderTime is LastOrderAt, or the zero time if there has been no order.
func (v Voucher) LastOrderTime() time.Time {
	if v.LastOrderAt == nil {
		return time.Time{}
	}
	return *v.LastOrderAt
}

// IsPublic reports whether others than staff may know of the voucher at AsOf.
func (v *Voucher) IsPublic() bool {
	return !v.Hidden && (v.PublishAt == nil || !v.AsOf.Before(*v.PublishAt))
}

// deadline is when an order that takes a unit at AsOf must be paid by, or nil.
func (v *Voucher) deadline() *time.Time {
	if v.PayWithinSeconds == nil {
		return nil
	}
	return new(v.AsOf.Add(time.Duration(*v.PayWithinSeconds) * time.Second))
}
