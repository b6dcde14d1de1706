package sale

import (
	"cmp"
	"strconv"
)

// A Seat is a place that has one holder. With a LimitBy, a person's order or entry takes their
// seat at the voucher, for good. In a campaign their order takes their seat there, while it is live.
type Seat struct {
	Slot   int64
	Scope  string
	Person string
}

// seatsOf lists the seats that a live order has. A plain voucher's has none.
func (v *Voucher) seatsOf(order Order) []Seat {
	return append(v.personSeats(order.Person), v.campaignSeats(order)...)
}

func (v *Voucher) personSeats(person string) []Seat {
	if person == "" {
		return nil
	}
	return []Seat{{Slot: SlotOf(v.ID), Scope: "voucher " + strconv.FormatInt(v.ID, 10), Person: person}}
}

func (v *Voucher) campaignSeats(order Order) []Seat {
	if v.Campaign == "" {
		return nil
	}
	return []Seat{{Slot: SlotOf(v.ID), Scope: "campaign " + v.Campaign, Person: cmp.Or(order.Person, order.UserID)}}
}

// seatsNeeded leaves out the seat that a new order's owner already has by their entry.
func (l *Ledger) seatsNeeded(voucher *Voucher, order Order) []Seat {
	if order.Person != "" && order.Person == l.Entries[order.Owner()].Person {
		return voucher.campaignSeats(order)
	}
	return voucher.seatsOf(order)
}

// SeatsAtStake lists the seats that the buyers, or the ledger's orders and heads of lines, could take or leave.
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
			seats = append(seats, voucher.campaignSeats(order)...)
		}
	}
	for voucherID, heads := range l.Heads {
		for _, entry := range heads {
			seats = append(seats, l.Vouchers[voucherID].campaignSeats(Order{UserID: entry.UserID, Person: entry.Person})...)
		}
	}
	return seats
}

// takeSeats gives an order or an entry all of the seats, or none if one of them is taken.
func (l *Ledger) takeSeats(holderID string, seats []Seat) error {
	for _, seat := range seats {
		if holder, taken := l.Seats[seat]; taken && holder != holderID {
			return ErrLimitReached
		}
	}
	for _, seat := range seats {
		if _, taken := l.Seats[seat]; !taken {
			if l.Changes.Seated == nil {
				l.Changes.Seated = map[Seat]string{}
			}
			l.Seats[seat], l.Changes.Seated[seat] = holderID, holderID
		}
	}
	return nil
}

// leaveCampaign frees the person of an order that is no longer live to buy another of its vouchers.
func (l *Ledger) leaveCampaign(voucher *Voucher, order Order) {
	seat := voucher.campaignSeats(order)[0]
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
