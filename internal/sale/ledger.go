package sale

import (
	"cmp"
	"time"
)

// A Ledger holds the rows that one transaction has locked. Its methods apply the
// rules of a sale to them in memory, and record in Changes what is to be saved.
//
// A method that refuses changes no order and no voucher. One that finds its work
// already done records nothing, which makes every request safe to repeat.
type Ledger struct {
	Now       time.Time // the database's clock, after the last wait for a row
	Vouchers  map[int64]*Voucher
	Orders    map[string]Order
	Owned     map[Owner]Order            // what the transaction's buyers already have; not locked
	Refused   map[Payment]RefusedPayment // those of the locked orders that were asked about
	Campaigns map[string]Campaign        // of the vouchers
	Seats     map[Seat]string            // those at stake that are taken, each with its holder's ID

	Entries  map[Owner]Entry   // those of the transaction's buyers
	Heads    map[int64][]Entry // the first who wait in each line that is to be served, in order
	Unranked map[int64][]int64 // the next places of each draw that is to be ranked, in order

	Actor   Actor // of the next change
	Changes Changes
}

// Changes is everything that one transaction does.
type Changes struct {
	Placed  []Order
	Moved   []Move
	Created *Voucher // saving it fills in its ID
	Edited  []Revision
	Deleted *Voucher
	Refused []RefusedPayment
	Events  []Event // one for each of the above, in the order in which they were made

	// These make no event, but for the end of a draw.
	Entered []Entry
	Left    []Entry // that were waiting
	Ranked  []Ranked
	Lines   map[int64]LineChange

	// These follow from the others.
	Founded *Campaign
	Seated  map[Seat]string
	Vacated []Seat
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
	Retaken                    // the order had none, and takes one that was on sale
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
	if order, found := l.Owned[buyer.Owner()]; found {
		return order.Refuse(ErrAlreadyOrdered)
	}
	return cmp.Or(voucher.Admit(buyer), voucher.State().Refusal())
}

// Place takes one unit for a new order, on the voucher's present terms.
func (l *Ledger) Place(buyer Buyer, orderID string) (Order, error) {
	if err := l.Refusal(buyer); err != nil {
		return Order{}, err
	}
	voucher := l.Vouchers[buyer.VoucherID]
	person, _ := voucher.personOf(buyer) // admitting them has checked it
	order := voucher.newOrder(orderID, buyer.UserID, person)
	if err := l.takeSeats(order.ID, l.seatsNeeded(voucher, order)); err != nil {
		return Order{}, err
	}
	l.sell(voucher, order)
	return order, nil
}

// sell gives a free unit to a new order.
func (l *Ledger) sell(voucher *Voucher, order Order) {
	voucher.Stock-- // for the next buyer; what is saved is the list of new orders
	voucher.LastOrderAt = new(l.Now)
	l.Owned[order.Owner()] = order
	l.Changes.Placed = append(l.Changes.Placed, order)
	l.tell(Event{Type: OrderPlaced, Order: &order})
}

func (v *Voucher) newOrder(id, userID, person string) Order {
	order := Order{
		ID: id, UserID: userID, Person: person, VoucherID: v.ID, Status: Unpaid, Version: 1, Attempts: 1,
		PriceCents: v.PriceCents, Currency: v.Currency, ExpiresAt: v.deadline(), CreatedAt: v.AsOf, UpdatedAt: v.AsOf,
	}
	if v.AutoConfirm {
		order.Status, order.PaidAt, order.ExpiresAt = Paid, new(v.AsOf), nil
	}
	return order
}
