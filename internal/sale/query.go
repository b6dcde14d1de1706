package sale

import "time"

// An OrderQuery asks for one page of orders, newest first. A zero field does
// not filter.
type OrderQuery struct {
	VoucherID   int64
	UserID      string
	Status      Status
	PaymentRef  string
	CreatedFrom time.Time
	CreatedTo   time.Time // the first instant that is left out
	BeforeID    string    // the last order of the previous page
	Limit       int
}

// A VoucherQuery asks for one page of vouchers, newest first. A zero field does not filter.
type VoucherQuery struct {
	ForStaff    bool // with those that are not public
	State       State
	Campaign    string
	ExternalRef string
	BeforeID    int64 // the last voucher of the previous page
	Limit       int
}

// A DrawQuery asks for one page of the entries that were in a draw, by rank.
type DrawQuery struct {
	VoucherID int64
	FromPlace int64
	Limit     int
}

// A Page is part of a list.
type Page[T any] struct {
	Items []T
	More  bool
}
