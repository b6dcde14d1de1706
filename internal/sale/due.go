package sale

import "time"

// A DueQuery asks for one page of the unpaid orders that were due by some time,
// oldest first.
type DueQuery struct {
	By             time.Time
	After          DueOrder // the last order of the previous page, or zero
	ExceptVouchers []int64
	Limit          int
}

// A DueOrder is an unpaid order whose deadline has passed.
type DueOrder struct {
	ID        string
	VoucherID int64
	ExpiresAt time.Time
}

// An ExpiryReport says what became of some due orders.
type ExpiryReport struct {
	Expired        int64
	FailedVouchers []int64 // whose orders were all left, since the row was held or the write failed
	HeldOrder      string  // one of the orders that were left because their own row was held
}
