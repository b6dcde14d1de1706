package sale

import "time"

// A Status is a stage in an order's life:
//
//	unpaid ─┬──► paid ──► refunded
//	        ├◄─► cancelled
//	        └◄─► expired ──► paid
type Status string

// The statuses of an order.
const (
	Unpaid    Status = "unpaid"
	Paid      Status = "paid"
	Cancelled Status = "cancelled"
	Expired   Status = "expired"
	Refunded  Status = "refunded"
)

// Statuses lists every status.
func Statuses() []Status { return []Status{Unpaid, Paid, Cancelled, Expired, Refunded} }

// Live reports whether an order in this status holds a unit.
func (s Status) Live() bool { return s == Unpaid || s == Paid }

// An Order is one user's claim on one unit of a voucher.
type Order struct {
	ID            string
	UserID        string
	Person        string // who is behind the user, if the voucher has a LimitBy
	VoucherID     int64
	Status        Status
	Version       int64     // 1 when placed, and one more with each change
	LastChange    EventType // what made this version; empty for the first
	Attempts      int64     // how many times it has held a unit
	PriceCents    int64
	Currency      string
	PaymentRef    *string
	RedemptionRef *string
	ExpiresAt     *time.Time
	PaidAt        *time.Time
	RedeemedAt    *time.Time
	CreatedAt     time.Time
	UpdatedAt     time.Time
}

// An Owner is one user of one voucher. Each can have one order.
type Owner struct {
	UserID    string
	VoucherID int64
}

// Owner returns whose order it is.
func (o Order) Owner() Owner { return Owner{UserID: o.UserID, VoucherID: o.VoucherID} }

// Refuse returns reason as a refusal that points to this order.
func (o Order) Refuse(reason error) error {
	return &OrderError{Err: reason, OrderID: o.ID, Status: o.Status}
}
