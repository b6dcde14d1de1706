package sale

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"time"
)

// EndOfDraw is above every place in a draw, and below that of every later entry.
const EndOfDraw = 1 << 62

// drawnPlace is the first 62 bits of the hash by which entries rank. A line's places
// are unique, so their order is exactly that of the whole hashes.
func drawnPlace(seed, entryID string) int64 {
	hash := sha256.Sum256([]byte(seed + ":" + entryID))
	return int64(binary.BigEndian.Uint64(hash[:]) >> 2)
}

func newSeed() string {
	var seed [32]byte
	rand.Read(seed[:]) // it never fails
	return hex.EncodeToString(seed[:])
}

// DrawCommitment binds the shop to the seed without showing it. It is empty if there is no draw.
func (v *Voucher) DrawCommitment() string {
	if v.DrawTime == nil {
		return ""
	}
	hash := sha256.Sum256([]byte(v.DrawSeed))
	return hex.EncodeToString(hash[:])
}

// RevealedSeed is empty until the draw has closed. The clock alone would not do: an
// entry from before the draw's time may still be on its way into the database.
func (v *Voucher) RevealedSeed() string {
	if v.Line.Stage == Entering {
		return ""
	}
	return v.DrawSeed
}

// closeDrawIfDue fixes who is in the draw. Entries need the same row, so none is half in.
func (l *Ledger) closeDrawIfDue(voucher *Voucher) {
	if line := voucher.Line; line.Stage == Entering && !l.Now.Before(*voucher.DrawTime) {
		line.Stage = Ranking
		l.setLine(voucher, line)
	}
}

// rank numbers the next entries. Once none is left, it goes back to the first to serve them.
func (l *Ledger) rank(voucher *Voucher) {
	line := voucher.Line
	switch places, wereRead := l.Unranked[voucher.ID]; {
	case !wereRead:
		return
	case len(places) == 0:
		line.Stage, line.Next = Awarding, 0
	default:
		for _, place := range places {
			line.Ranked++
			l.Changes.Ranked = append(l.Changes.Ranked, Ranked{VoucherID: voucher.ID, Place: place, Rank: line.Ranked})
		}
		line.Next = places[len(places)-1] + 1
	}
	l.setLine(voucher, line)
}

func (l *Ledger) finishDrawIfDone(voucher *Voucher) {
	if voucher.Stock > 0 && voucher.hasWaiters() {
		return
	}
	line := voucher.Line
	line.Stage = Queueing
	l.setLine(voucher, line)
	l.tell(Event{Type: VoucherDrawn, Voucher: new(*voucher)})
}

// checkDrawEdit refuses a draw time that an existing voucher may not be given.
func checkDrawEdit(before, after Voucher) error {
	switch {
	case (before.DrawTime == nil) != (after.DrawTime == nil):
		return Invalid("draw_time", "cannot be added or removed once the voucher is made; delete it and make another")
	case after.DrawTime == nil || after.DrawTime.Equal(*before.DrawTime):
		return nil // the other times may move past it, as when a sale is ended early
	case before.Line.Entries > 0 || before.Line.Stage != Entering:
		return Invalid("draw_time", "cannot change once anyone has entered, or the draw has closed")
	default:
		return after.checkDrawTime()
	}
}

// checkDrawTime is for a draw time that is being set.
func (v *Voucher) checkDrawTime() error {
	switch {
	case !v.DrawTime.After(v.AsOf):
		return Invalid("draw_time", "must be in the future; it is now "+v.AsOf.Format(time.RFC3339Nano))
	case !v.DrawTime.After(v.BeginTime):
		return Invalid("draw_time", "must be after begin_time, when people can first enter")
	case v.EndTime != nil && !v.DrawTime.Before(*v.EndTime):
		return Invalid("draw_time", "must be before end_time, after which nobody is given an order")
	default:
		return nil
	}
}
