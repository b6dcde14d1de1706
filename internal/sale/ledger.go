package sale

import "time"

// A Ledger holds the rows that one transaction has locked. Its methods apply the
// rules of a sale to them in memory, and record in Changes what is to be saved.
//
// A method that refuses changes no order and no voucher. One that finds its work
// already done records nothing, which makes every request safe to repeat.
type Ledger struct {
	Now      time.Time // the database's clock, after the last wait for a row
	Vouchers map[int64]*Voucher
	Orders   map[string]Order
	Owned    map[Buyer]Order            // what the transaction's buyers already have; not locked
	Refused  map[Payment]RefusedPayment // those of the locked orders that were asked about

	Actor   Actor // of the next change
	Changes Changes
}

// Changes is everything that one transaction does.
type Changes struct {
	Placed  []Order
	Moved   []Move
	Created *Voucher // saving it fills in its ID
	Edited  []Revision
	Refused []RefusedPayment
	Events  []Event // one for each of the above, in the order in which they were made
}

// A Move is one step in an order's life.
type Move struct {
	Before, After Order
	Unit          UnitFate
}

// A UnitFate says what a [Move] does with the order's unit.
type UnitFate int

// The fates of a unit.
const (
	Kept       UnitFate = iota // it stays with the order
	Restocked                  // it goes back on sale
	WrittenOff                 // it leaves the total
)

// A Revision is an edit that made a difference to a voucher.
type Revision struct{ Before, After Voucher }

// Refusal returns what a buyer would be told, or nil if they can buy. An owner
// hears of their order whatever the state of the sale.
func (l *Ledger) Refusal(buyer Buyer) error {
	voucher, found := l.Vouchers[buyer.VoucherID]
	if !found {
		return ErrVoucherNotFound
	}
	if order, found := l.Owned[buyer]; found {
		return order.Refuse(ErrAlreadyOrdered)
	}
	return voucher.State().Refusal()
}

// Place takes one unit for a new order, on the voucher's present terms.
func (l *Ledger) Place(buyer Buyer, orderID string) (Order, error) {
	if err := l.Refusal(buyer); err != nil {
		return Order{}, err
	}
	voucher := l.Vouchers[buyer.VoucherID]
	voucher.Stock-- // for the next buyer; what is saved is the list of new orders
	voucher.LastOrderAt = new(l.Now)

	order := Order{
		ID: orderID, UserID: buyer.UserID, VoucherID: voucher.ID, Status: Unpaid, Version: 1,
		PriceCents: voucher.PriceCents, CreatedAt: l.Now, UpdatedAt: l.Now,
	}
	if voucher.PayWithinSeconds != nil {
		order.ExpiresAt = new(l.Now.Add(time.Duration(*voucher.PayWithinSeconds) * time.Second))
	}
	l.Owned[buyer] = order
	l.Changes.Placed = append(l.Changes.Placed, order)
	l.tell(Event{Type: OrderPlaced, Order: &order})
	return order, nil
}
