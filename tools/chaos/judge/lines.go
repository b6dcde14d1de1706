package judge

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/seckill/seckill/tools/chaos/history"
)

// A line is one voucher's entries, in the order that the judge has worked out for them.
type line struct {
	voucher          int64
	drawTime         history.Micros // zero for a waitlist
	commitment, seed string         // from its first event, and from its draw's
	draws            int
	entries          []Entry
}

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// lines takes the seeds from the feed, and trusts a stored rank only between latecomers of one transaction.
func (t *trial) lines() (all []line) {
	for _, voucher := range t.Lines {
		l := line{voucher: voucher}
		for _, e := range t.Told.Feed {
			switch {
			case e.Voucher.ID != voucher:
			case e.Type == "voucher.created":
				l.drawTime, l.commitment = e.Voucher.DrawTime, e.Voucher.Commitment
			case e.Type == "voucher.drawn":
				l.seed = e.Voucher.Seed
				l.draws++
			}
		}
		var drawn, later []Entry
		for _, entry := range t.tables.Entries {
			if entry.Voucher == voucher && entry.CreatedAt < l.drawTime {
				drawn = append(drawn, entry)
			} else if entry.Voucher == voucher {
				later = append(later, entry)
			}
		}
		slices.SortFunc(drawn, func(a, b Entry) int { return cmp.Compare(hashOf(l.seed+":"+a.ID), hashOf(l.seed+":"+b.ID)) })
		slices.SortFunc(later, func(a, b Entry) int {
			return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.Rank, b.Rank))
		})
		l.entries = slices.Concat(drawn, later)
		all = append(all, l)
	}
	return all
}

func (t *trial) drawIsFair(complain complaint) {
	for _, l := range t.lines() {
		if l.drawTime != 0 && (l.draws != 1 || hashOf(l.seed) != l.commitment) {
			complain("voucher %d was drawn %d times, with seed %q for the commitment %s", l.voucher, l.draws, l.seed, l.commitment)
		}
		for i, entry := range l.entries {
			if entry.Rank != int64(i+1) {
				complain("entry %s of voucher %d has rank %d, and should have %d", entry.ID, l.voucher, entry.Rank, i+1)
			}
		}
	}
}

// nobodyJumps is promise 9.
func (t *trial) nobodyJumps(complain complaint) {
	for _, l := range t.lines() {
		t.replay(l, complain)
	}
}

// replay follows the feed. Each time that a unit is taken, it must go to the first who was then waiting, if anyone was.
func (t *trial) replay(l line, complain complaint) {
	queue := slices.DeleteFunc(l.entries, func(e Entry) bool { return e.Status == withdrawn })
	// Only the campaign's limit can stop anyone here. So whoever was passed over must have
	// held a unit of another line at some time since this one last gave one.
	wasLive, holdsAnother, hasHeldAnother := map[string]bool{}, map[string]bool{}, map[string]bool{}
	passOver := func() {
		for len(queue) > 0 && queue[0].Status == passedOver && hasHeldAnother[queue[0].User] {
			queue = queue[1:]
		}
	}
	for _, e := range t.Told.Feed {
		order := e.Order
		takesUnit := isLive(order.Status) && !wasLive[order.ID]
		if order.Voucher != l.voucher && slices.Contains(t.Lines, order.Voucher) && isLive(order.Status) != wasLive[order.ID] {
			holdsAnother[order.User], hasHeldAnother[order.User] = takesUnit, true
		}
		if wasLive[order.ID] = isLive(order.Status); !takesUnit || order.Voucher != l.voucher {
			continue
		}
		passOver()
		hasHeldAnother = maps.Clone(holdsAnother)

		isWin := e.Type == "order.placed" && t.entryOf[buyer{order.User, order.Voucher}].OrderID == order.ID
		switch {
		case order.UpdatedAt < l.drawTime:
			complain("event %s gives %q a unit of voucher %d before its draw", e.ID, order.User, l.voucher)
		case len(queue) > 0 && isWin && queue[0].User == order.User:
			queue = queue[1:]
		case len(queue) > 0 && (isWin || queue[0].CreatedAt < order.UpdatedAt):
			complain("event %s, %s, gives %q a unit of voucher %d ahead of %q", e.ID, e.Type, order.User, l.voucher, queue[0].User)
			queue = slices.DeleteFunc(queue, func(waiter Entry) bool { return waiter.User == order.User })
		}
	}
	if passOver(); len(queue) > 0 && queue[0].Status == passedOver {
		complain("entry %s of %q was passed over, and nothing stopped them", queue[0].ID, queue[0].User)
	}
}
