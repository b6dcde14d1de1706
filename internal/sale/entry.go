package sale

import (
	"cmp"
	"time"
)

// An EntryStatus says what has become of an [Entry]. Only a waiting one can change.
type EntryStatus string

// The statuses of an entry.
const (
	Waiting    EntryStatus = "waiting"
	Won        EntryStatus = "won"
	PassedOver EntryStatus = "passed_over"
	Withdrawn  EntryStatus = "withdrawn"
	Lost       EntryStatus = "lost" // never stored: see [Voucher.Show]
)

// An Entry is one user's place in a voucher's line.
type Entry struct {
	ID        string
	UserID    string
	Person    string // who is behind the user, if the voucher has a LimitBy
	VoucherID int64
	Status    EntryStatus
	Place     int64 // the lowest is first; it is shown to nobody, since it comes from the seed
	Rank      int64 `gorm:"column:line_rank"` // from 1; zero until it is known
	OrderID   string
	CreatedAt time.Time
}

// Ranked gives the entry at a place its rank.
type Ranked struct{ VoucherID, Place, Rank int64 }

// Owner returns whose entry it is.
func (e Entry) Owner() Owner { return Owner{UserID: e.UserID, VoucherID: e.VoucherID} }

// Show returns an entry as it reads at AsOf. One that the end has found waiting is
// lost, and would wait again if the end were moved.
func (v *Voucher) Show(entry Entry) Entry {
	if entry.Status == Waiting && v.State() == Ended {
		entry.Status = Lost
	}
	return entry
}

// EntryOrRefusal returns the entry that a buyer has, or why they may not enter. With neither, they may.
func (l *Ledger) EntryOrRefusal(buyer Buyer) (entry Entry, hasEntered bool, err error) {
	voucher, found := l.Vouchers[buyer.VoucherID]
	if !found {
		return Entry{}, false, ErrVoucherNotFound
	}
	if entry, found := l.Entries[buyer.Owner()]; found {
		return voucher.Show(entry), true, nil
	}
	if order, found := l.Owned[buyer.Owner()]; found {
		return Entry{}, false, order.Refuse(ErrAlreadyOrdered)
	}
	return Entry{}, false, voucher.AdmitToLine(buyer)
}

// Enter puts a buyer in a voucher's line, or returns the entry that they have.
func (l *Ledger) Enter(buyer Buyer) (entry Entry, isNew bool, err error) {
	if entry, hasEntered, err := l.EntryOrRefusal(buyer); hasEntered || err != nil {
		return entry, false, err
	}
	voucher := l.Vouchers[buyer.VoucherID]
	entry = Entry{ID: newEntryID(), UserID: buyer.UserID, VoucherID: voucher.ID, Status: Waiting, CreatedAt: l.Now}
	entry.Person, _ = voucher.personOf(buyer) // admitting them has checked it
	if err := l.takeSeats(entry.ID, voucher.personSeats(entry.Person)); err != nil {
		return Entry{}, false, err
	}
	l.closeDrawIfDue(voucher) // or a latecomer could slip in before the job does it

	line := voucher.Line
	line.Stage = cmp.Or(line.Stage, Queueing)
	line.Entries++
	line.Waiting++
	if line.Stage == Entering {
		entry.Place = drawnPlace(voucher.DrawSeed, entry.ID)
	} else {
		entry.Place, entry.Rank = EndOfDraw+line.Entries, line.Entries
		l.Changes.Ranked = append(l.Changes.Ranked, Ranked{VoucherID: voucher.ID, Place: entry.Place, Rank: entry.Rank})
	}
	l.setLine(voucher, line)
	l.Entries[buyer.Owner()] = entry
	l.Changes.Entered = append(l.Changes.Entered, entry)
	if line.Stage == Queueing && line.Waiting == 1 && voucher.CanServeLine() {
		entry = l.offer(voucher, entry) // or a well-stocked sale would look sold out until the job came
	}
	return entry, true, nil
}

// AdmitToLine returns why a newcomer may not enter, or nil.
func (v *Voucher) AdmitToLine(buyer Buyer) error {
	switch {
	case v.IsHiddenFrom(buyer):
		return ErrHidden
	case !v.Waitlist && v.DrawTime == nil:
		return ErrNoLine
	default:
		return cmp.Or(v.Admit(buyer), v.closure())
	}
}

// Withdraw takes a buyer out of the line. Their entry stays, so they cannot try for a better rank.
func (l *Ledger) Withdraw(buyer Buyer) (Entry, error) {
	voucher, found := l.Vouchers[buyer.VoucherID]
	entry, hasEntered := l.Entries[buyer.Owner()]
	switch {
	case !found:
		return Entry{}, ErrVoucherNotFound
	case !hasEntered:
		return Entry{}, voucher.NoEntry(buyer)
	case entry.Status == Won:
		return Entry{}, l.Owned[buyer.Owner()].Refuse(ErrAlreadyOrdered)
	case voucher.Show(entry).Status == Waiting:
		entry.Status = Withdrawn
		l.endWait(voucher, entry)
	}
	return voucher.Show(entry), nil
}

// NoEntry is what a buyer who has not entered is told.
func (v *Voucher) NoEntry(buyer Buyer) error {
	if v.IsHiddenFrom(buyer) {
		return ErrHidden
	}
	return ErrEntryNotFound
}

// endWait records the last status of an entry that was waiting.
func (l *Ledger) endWait(voucher *Voucher, entry Entry) {
	line := voucher.Line
	line.Waiting--
	l.setLine(voucher, line)
	l.Entries[entry.Owner()] = entry
	l.Changes.Left = append(l.Changes.Left, entry)
}
