// Package sale holds the vocabulary of a flash sale: vouchers, orders, entries, the rules
// that move them between states, and the reasons for refusing a request.
// It does no I/O and imports no other package of this module.
package sale

import "errors"

// Refusals. A request that gets one changed no order and no stock.
var (
	ErrVoucherNotFound      = errors.New("voucher not found")
	ErrOrderNotFound        = errors.New("order not found")
	ErrAlreadyOrdered       = errors.New("already ordered")
	ErrSoldOut              = errors.New("sold out")
	ErrNotStarted           = errors.New("sale has not started")
	ErrEnded                = errors.New("sale has ended")
	ErrPaused               = errors.New("sale is paused")
	ErrOrderInProgress      = errors.New("order in progress")
	ErrOrderClosed          = errors.New("order is closed")
	ErrOrderNotPaid         = errors.New("order is not paid")
	ErrOrderChanged         = errors.New("order has changed")
	ErrHidden               = errors.New("voucher is hidden") // its caller must be told ErrVoucherNotFound
	ErrNotEligible          = errors.New("not eligible")
	ErrLimitReached         = errors.New("limit reached")
	ErrNoAttemptsLeft       = errors.New("no attempts left")
	ErrAmountMismatch       = errors.New("amount is not the price")
	ErrCodeNotFound         = errors.New("code not found")
	ErrAlreadyRedeemed      = errors.New("already redeemed")
	ErrRedemptionEnded      = errors.New("redemption has ended")
	ErrDrawPending          = errors.New("the draw has yet to finish")
	ErrNoLine               = errors.New("voucher has no line")
	ErrNoDraw               = errors.New("voucher has no draw")
	ErrEntryNotFound        = errors.New("entry not found")
	ErrVoucherInUse         = errors.New("voucher has orders or entries")
	ErrTotalBelowLiveOrders = errors.New("total is below the number of live orders")
	ErrCursorExpired        = errors.New("the feed does not have the cursor's place")
	ErrOverloaded           = errors.New("overloaded")
	ErrUnavailable          = errors.New("unavailable")
)

// ErrOutcomeUnknown means that a write may or may not have committed.
var ErrOutcomeUnknown = errors.New("outcome unknown")

// An OrderError is a refusal that an existing order explains.
type OrderError struct {
	Err     error
	OrderID string
	Status  Status
}

func (e *OrderError) Error() string { return e.Err.Error() }
func (e *OrderError) Unwrap() error { return e.Err }

// An InvalidError names a field of the input and what is wrong with it.
type InvalidError struct {
	Field string
	Cause string // reads on from the field's name, and is safe to show
}

func (e *InvalidError) Error() string { return e.Field + " " + e.Cause }

// Invalid returns an [InvalidError].
func Invalid(field, cause string) error {
	return &InvalidError{Field: field, Cause: cause}
}
