// Package drawcheck checks a draw from outside, as any buyer could. It uses the public
// routes and the published rule, and none of the code that ran the draw.
package drawcheck

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Known is what the checker learnt before the draw. A nil field is not checked.
type Known struct {
	Commitment, EntryID *string
}

// Verify reads the whole draw in flat memory, and describes it to out if it is sound.
func Verify(ctx context.Context, shop *Client, known Known, out io.Writer) error {
	entryID := tidy(known.EntryID)
	// The voucher is read first: its orders can only have come from winners that the list then shows.
	var v voucher
	if err := shop.get(ctx, "", &v); err != nil {
		return err
	}
	if err := checkSeed(v, known); err != nil {
		return err
	}
	t, err := count(ctx, shop, v.Seed, entryID)
	if err != nil {
		return err
	}
	if lastWon := t.lastWon; t.waitsAheadOf(lastWon) {
		// The line may have moved between two pages. By a second look, all who were ahead must have been served.
		if t, err = count(ctx, shop, v.Seed, entryID); err != nil {
			return err
		}
		if t.waitsAheadOf(lastWon) {
			return fmt.Errorf("rank %d has won out of turn: rank %d has not been served", lastWon, t.firstUnserved)
		}
	}
	if sold := v.Total - v.Stock; t.firstUnserved != 0 && sold > t.byStatus["won"] {
		return fmt.Errorf("%d units are sold and only %d entries have won, while others have not been served", sold, t.byStatus["won"])
	}
	if known.EntryID != nil && t.found.ID == "" {
		return fmt.Errorf("entry %q is not in the draw; it should be, unless it was made after %s", entryID, plain(v.DrawTime))
	}
	t.describe(out, v)
	return nil
}

// tidy takes a value as it may have been copied out of a reply.
func tidy(text *string) string {
	if text == nil {
		return ""
	}
	return strings.ToLower(strings.Trim(strings.TrimSpace(*text), `"',`))
}

// plain keeps a server's text from steering the terminal.
func plain(text string) string { return strings.Trim(fmt.Sprintf("%q", text), `"`) }

func checkSeed(v voucher, known Known) error {
	hash := sha256.Sum256([]byte(v.Seed))
	switch {
	case v.Commitment == "":
		return errors.New("this voucher has no draw")
	case known.Commitment != nil && tidy(known.Commitment) != v.Commitment:
		return fmt.Errorf("the commitment is now %s, and not the one given", plain(v.Commitment))
	case v.Seed == "":
		return fmt.Errorf("the draw is at %s, and has not closed; keep its commitment, %s, for --commitment", plain(v.DrawTime), plain(v.Commitment))
	case hex.EncodeToString(hash[:]) != v.Commitment:
		return fmt.Errorf("the seed's SHA-256 is %x, and not the commitment, %s", hash, plain(v.Commitment))
	default:
		return nil
	}
}
