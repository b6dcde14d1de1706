package sale

import "time"

// A LineStage says how far a line has come. A plain waitlist begins at the last.
//
//	entering ──► ranking ──► awarding ──► queueing
type LineStage string

// The stages of a line. A voucher has none until it has a draw or an entry.
const (
	Entering LineStage = "entering" // entries go into the draw, and the seed is secret
	Ranking  LineStage = "ranking"  // the draw has closed, and its entries are being numbered
	Awarding LineStage = "awarding" // its winners are being given their orders
	Queueing LineStage = "queueing" // whoever is first gets the next free unit
)

// A Line is what a voucher's row keeps of its entries. Each step of a draw commits
// with it, so any instance can go on from there.
type Line struct {
	Stage   LineStage
	Entries int64 // ever made
	Waiting int64
	Ranked  int64 // by the draw, so far
	Next    int64 // the stage's work goes on from this place
}

// IsDrawing reports whether the line has a draw that has yet to finish.
func (l Line) IsDrawing() bool { return l.Stage != "" && l.Stage != Queueing }

// IsRanked reports whether the order of the line is known, so that its head can be served.
func (l Line) IsRanked() bool { return l.Stage == Awarding || l.Stage == Queueing }

// A LineChange is what one transaction does to a line.
type LineChange struct{ Before, After Line }

func (l *Ledger) setLine(voucher *Voucher, line Line) {
	change, found := l.Changes.Lines[voucher.ID]
	if !found {
		change.Before = voucher.Line
	}
	if l.Changes.Lines == nil {
		l.Changes.Lines = map[int64]LineChange{}
	}
	change.After, voucher.Line = line, line
	l.Changes.Lines[voucher.ID] = change
}

// Advance takes a line one step on, as far as the ledger holds its entries. It
// reports whether another step would find work.
func (l *Ledger) Advance(voucherID int64) (more bool) {
	voucher := l.Vouchers[voucherID]
	before := voucher.Line
	switch before.Stage {
	case Entering:
		l.closeDrawIfDue(voucher)
	case Ranking:
		l.rank(voucher)
	case Awarding:
		l.serve(voucher)
		l.finishDrawIfDone(voucher)
	case Queueing:
		l.serve(voucher)
	}
	return voucher.Line != before && (voucher.Line.IsDrawing() || voucher.CanServeLine())
}

// CanServeLine reports whether a unit should go to the head of the line at AsOf.
func (v *Voucher) CanServeLine() bool {
	return v.Line.IsRanked() && v.Line.Waiting > 0 && v.Stock > 0 && v.closure() == nil
}

// hasWaiters reports whether free units are kept for the line. After the end, nobody waits.
func (v *Voucher) hasWaiters() bool { return v.Line.Waiting > 0 && v.State() != Ended }

// serve gives each free unit to the first in line who can take one.
func (l *Ledger) serve(voucher *Voucher) {
	for _, entry := range l.Heads[voucher.ID] {
		if !voucher.CanServeLine() {
			return
		}
		l.offer(voucher, entry)
	}
}

// offer gives a free unit to the head of the line, or passes them over.
func (l *Ledger) offer(voucher *Voucher, entry Entry) Entry {
	l.Actor = System
	order := voucher.newOrder(NewOrderID(time.Now(), voucher.ID), entry.UserID, entry.Person)
	if _, owns := l.Owned[entry.Owner()]; owns || l.takeSeats(order.ID, voucher.campaignSeats(order)) != nil {
		entry.Status = PassedOver
	} else {
		entry.Status, entry.OrderID = Won, order.ID
		l.sell(voucher, order)
	}
	l.endWait(voucher, entry)

	line := voucher.Line
	line.Next = entry.Place + 1
	l.setLine(voucher, line)
	return entry
}
