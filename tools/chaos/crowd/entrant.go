package crowd

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
)

const (
	entrantPercent = 14
	lineUnits      = 3
	asks           = 4 // before an entrant stops looking for their result
)

// drawDelays put a close early in a fault, late in it, and about its healing.
var drawDelays = []time.Duration{900 * time.Millisecond, 1700 * time.Millisecond, 2900 * time.Millisecond}

// lines are those that entrants come for now.
type lines struct {
	waitlist int64
	draws    []int64
}

// AddDraws opens a campaign of draws that close soon, and at the first call a waitlist.
// Its winners' units keep coming back.
func (c *Crowd) AddDraws() error {
	add := func(terms map[string]any) (int64, error) {
		terms["title"], terms["stock"], terms["pay_within_seconds"], terms["max_attempts"] = "Line", lineUnits, int(payWithin.Seconds()), 2
		id, err := c.administer(http.MethodPost, "/voucher", terms)
		if err == nil {
			c.Lines, c.Totals[id] = append(c.Lines, id), lineUnits
		}
		return id, err
	}
	if len(c.Lines) == 0 {
		if _, err := add(map[string]any{"waitlist": true}); err != nil {
			return err
		}
	}
	open, campaign := lines{waitlist: c.Lines[0]}, fmt.Sprint("draws-", len(c.Lines))
	for _, delay := range drawDelays {
		id, err := add(map[string]any{"draw_time": time.Now().Add(delay).UTC(), "campaign": campaign})
		if err != nil && strings.Contains(err.Error(), "must be in the future") {
			continue // the machine was too slow for this one
		}
		if err != nil {
			return err
		}
		open.draws = append(open.draws, id)
	}
	c.openLines.Store(&open)
	return nil
}

// queue goes for the waitlist, or for every draw at once.
func (v *visit) queue(ctx context.Context, open lines) {
	vouchers := open.draws
	if v.chance(40) {
		vouchers = []int64{open.waitlist}
	}
	var parts sync.WaitGroup
	for _, voucher := range vouchers {
		part, habit := &visit{crowd: v.crowd, user: v.user, voucher: voucher, turn: v.turn}, v.dice.IntN(10)
		parts.Go(func() { part.wait(ctx, habit) })
	}
	parts.Wait()
}

// wait tries to get a unit, in turn or not, and then lets it go and wants it back.
func (v *visit) wait(ctx context.Context, habit int) {
	if habit%2 == 0 {
		v.orderID = v.insist(ctx, history.Order, 1).OrderID
	}
	if v.orderID == "" && v.enter(ctx, habit) {
		for range asks {
			if v.orderID = v.insist(ctx, history.Ask, 1).OrderID; v.orderID != "" || !Sleep(ctx, retryPause) {
				break
			}
		}
	}
	if v.orderID == "" {
		return
	}
	switch v.seen.Version = 1; habit % 3 {
	case 0:
		v.changeMind(ctx, nil)
	case 1:
		v.payLate(ctx, nil)
		v.insist(ctx, history.Refund, staffAttempts)
	default:
		if v.insist(ctx, history.Pay, staffAttempts).Status == http.StatusOK {
			v.insist(ctx, history.Refund, staffAttempts)
		}
	}
}

// enter reports whether the buyer stays in the line.
func (v *visit) enter(ctx context.Context, habit int) bool {
	switch habit {
	case 0, 1:
		v.race(history.Enter, history.Enter)
	case 2:
		v.insist(ctx, history.Enter, buyerAttempts)
		v.insist(ctx, history.Withdraw, buyerAttempts)
		v.insist(ctx, history.Enter, 1)
		return false
	case 3:
		v.insist(ctx, history.Enter, 1) // believes the first answer
	default:
		v.insist(ctx, history.Enter, buyerAttempts)
	}
	return true
}
