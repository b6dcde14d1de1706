package sale

import (
	"cmp"
	"strconv"
)

// A Seat is a place that only one order can have. With a LimitBy, an order takes its
// person's seat at the voucher, for good. In a campaign it takes their seat there, while it is live.
type Seat struct {
	Slot   int64
	Scope  string
	Person string
}

// seatsOf lists the seats that a live order has. A plain voucher's has none.
func (v *Voucher) seatsOf(order Order) (seats []Seat) {
	if order.Person != "" {
		seats = append(seats, Seat{Slot: SlotOf(v.ID), Scope: "voucher " + strconv.FormatInt(v.ID, 10), Person: order.Person})
	}
	if v.Campaign != "" {
		seats = append(seats, v.campaignSeat(order))
	}
	return seats
}

func (v *Voucher) campaignSeat(order Order) Seat {
	return Seat{Slot: SlotOf(v.ID), Scope: "campaign " + v.Campaign, Person: cmp.Or(order.Person, order.UserID)}
}

// SeatsAtStake lists the seats that the buyers, or the ledger's orders, could take or leave.
func (l *Ledger) SeatsAtStake(buyers []Buyer) (seats []Seat) {
	for _, buyer := range buyers {
		if voucher := l.Vouchers[buyer.VoucherID]; voucher != nil {
			if person, err := voucher.personOf(buyer); err == nil { // any other will be refused
				seats = append(seats, voucher.seatsOf(Order{UserID: buyer.UserID, Person: person})...)
			}
		}
	}
	for _, order := range l.Orders {
		if voucher := l.Vouchers[order.VoucherID]; voucher != nil {
			seats = append(seats, voucher.seatsOf(order)...)
		}
	}
	return seats
}

// takeSeats gives an order all of its seats, or none if another order has one of them.
func (l *Ledger) takeSeats(voucher *Voucher, order Order) error {
	seats := voucher.seatsOf(order)
	for _, seat := range seats {
		if holder, taken := l.Seats[seat]; taken && holder != order.ID {
			return ErrLimitReached
		}
	}
	for _, seat := range seats {
		if _, taken := l.Seats[seat]; !taken {
			if l.Changes.Seated == nil {
				l.Changes.Seated = map[Seat]string{}
			}
			l.Seats[seat], l.Changes.Seated[seat] = order.ID, order.ID
		}
	}
	return nil
}

// leaveCampaign frees the person of an order that is no longer live to buy another of its vouchers.
func (l *Ledger) leaveCampaign(voucher *Voucher, order Order) {
	seat := voucher.campaignSeat(order)
	if l.Seats[seat] != order.ID {
		return
	}
	delete(l.Seats, seat)
	if _, unsaved := l.Changes.Seated[seat]; unsaved {
		delete(l.Changes.Seated, seat)
	} else {
		l.Changes.Vacated = append(l.Changes.Vacated, seat)
	}
}
