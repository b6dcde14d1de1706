package sale

import "fmt"

// An Audit sets a voucher's stock beside its orders, all from one snapshot.
type Audit struct {
	Voucher        Voucher
	OrdersByStatus map[Status]int64
	PaidCents      int64 // the price of all orders that are paid now
	DuplicateUsers int64 // users with more than one order

	// SharedPaymentRefs counts its orders' payments that also paid another order, of any voucher.
	SharedPaymentRefs int64

	EntriesByStatus map[EntryStatus]int64 // as they are stored; nil if there is no line
	WonOutOfTurn    bool                  // someone waits ahead of a winner
}

// Orders counts the orders in every status.
func (a Audit) Orders() (n int64) {
	for _, count := range a.OrdersByStatus {
		n += count
	}
	return n
}

// LiveOrders counts the orders that hold a unit.
func (a Audit) LiveOrders() (n int64) {
	for status, count := range a.OrdersByStatus {
		if status.Live() {
			n += count
		}
	}
	return n
}

// Violations describes each broken promise. It is empty for a sound sale.
func (a Audit) Violations() []string {
	found := []string{}
	stock, live, total := a.Voucher.Stock, a.LiveOrders(), a.Voucher.Total
	if stock < 0 {
		found = append(found, fmt.Sprintf("stock is %d", stock))
	}
	if stock+live != total {
		found = append(found, fmt.Sprintf("stock %d and %d live orders do not add up to the total, %d", stock, live, total))
	}
	if a.DuplicateUsers > 0 {
		found = append(found, fmt.Sprintf("%d users have more than one order", a.DuplicateUsers))
	}
	if waiting := a.EntriesByStatus[Waiting]; waiting != a.Voucher.Line.Waiting {
		found = append(found, fmt.Sprintf("%d entries are waiting, and the voucher counts %d", waiting, a.Voucher.Line.Waiting))
	}
	if a.WonOutOfTurn {
		found = append(found, "an entry has won ahead of its turn")
	}
	return found
}
