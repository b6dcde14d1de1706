package drawcheck

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
)

// A tally is what one reading of a draw's list has shown.
type tally struct {
	entries  int64
	byStatus map[string]int64
	found    entry

	lastWon, firstUnserved int64 // ranks; zero if there is none
}

// count fails unless the ranks run from 1 in the order that the seed gives.
func count(ctx context.Context, shop *Client, seed, wantedID string) (tally, error) {
	t := tally{byStatus: map[string]int64{}}
	var lastHash []byte
	err := shop.eachEntry(ctx, func(e entry) error {
		hash := sha256.Sum256([]byte(seed + ":" + e.ID))
		switch t.entries++; {
		case e.Rank != t.entries:
			return fmt.Errorf("entry %q is number %d in the list, and has rank %d", e.ID, t.entries, e.Rank)
		case bytes.Compare(hash[:], lastHash) <= 0:
			return fmt.Errorf("entry %q has rank %d, but the seed does not put it after rank %d", e.ID, e.Rank, e.Rank-1)
		case e.ID == wantedID:
			t.found = e
		}
		lastHash = hash[:]
		return t.addStatus(e)
	})
	return t, err
}

func (t *tally) addStatus(e entry) error {
	switch e.Status {
	case "won":
		t.lastWon = e.Rank
	case "waiting", "lost":
		t.firstUnserved = cmp.Or(t.firstUnserved, e.Rank)
	case "passed_over", "withdrawn":
	default:
		return fmt.Errorf("entry %q has the unknown status %q", e.ID, e.Status)
	}
	t.byStatus[e.Status]++
	return nil
}

func (t *tally) waitsAheadOf(rank int64) bool { return t.firstUnserved != 0 && t.firstUnserved < rank }

func (t *tally) describe(out io.Writer, v voucher) {
	fmt.Fprintf(out, "The seed matches the commitment %s.\n", v.Commitment)
	fmt.Fprintf(out, "All %d entries rank as the seed says, and nobody won out of turn.\n", t.entries)
	fmt.Fprintf(out, "Won: %d. Waiting: %d. Lost: %d. Withdrawn: %d. Passed over: %d.\n",
		t.byStatus["won"], t.byStatus["waiting"], t.byStatus["lost"], t.byStatus["withdrawn"], t.byStatus["passed_over"])
	if t.found.ID != "" {
		fmt.Fprintf(out, "Entry %s has rank %d and status %s.\n", t.found.ID, t.found.Rank, t.found.Status)
	}
}
