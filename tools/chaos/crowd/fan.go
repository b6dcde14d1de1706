package crowd

import (
	"context"
	"net/http"
	"sync"

	"github.com/seckill/seckill/tools/chaos/history"
)

// A fan is one person with two accounts, who wants a shoe in any size.
const (
	fanPercent = 5
	earlyFans  = 3 // the first visitors
	sizes      = 3
)

// AddSizes opens the campaign that brings the fans, who also use second chances and the till.
func (c *Crowd) AddSizes() error {
	for range sizes {
		id, err := c.administer(http.MethodPost, "/voucher", map[string]any{
			"title": "Size", "stock": plentyUnits, "pay_within_seconds": int(payWithin.Seconds()),
			"max_attempts": 2, "limit_by": "phone", "campaign": "shoe",
		})
		if err != nil {
			return err
		}
		c.Sizes, c.Totals[id] = append(c.Sizes, id), plentyUnits
	}
	return nil
}

// chaseSizes asks for one size from both accounts, and for another, all at once.
func (v *visit) chaseSizes(ctx context.Context) {
	first := v.dice.IntN(sizes)
	try := func(account string, size int) *visit {
		return &visit{crowd: v.crowd, user: v.user + account, person: v.user, voucher: v.crowd.Sizes[(first+size)%sizes], turn: v.turn + size + len(account)}
	}
	// The habits take turns, and every other round has a rival, so that even a short run sees them all work.
	habits := []func(*visit, context.Context, *visit){(*visit).payLate, (*visit).changeMind, (*visit).useTwice, (*visit).retryRefusedPayment}
	n := int(v.crowd.fans.Add(1) - 1)
	habit, rival := habits[n%len(habits)], (*visit)(nil)
	if n/len(habits)%2 == 1 {
		rival = try("", 2)
	}
	var trying, acting sync.WaitGroup
	var once sync.Once
	for _, part := range []*visit{try("", 0), try("b", 0), try("b", 1)} {
		trying.Go(func() {
			if part.seen = part.insist(ctx, history.Order, buyerAttempts); part.seen.Status == http.StatusCreated {
				part.orderID = part.seen.OrderID
				once.Do(func() { acting.Go(func() { habit(part, ctx, rival) }) })
			}
		})
	}
	trying.Wait()
	acting.Wait()
}

// payLate revives an expired order. A rival is the same person, who asks for another size at that moment.
func (v *visit) payLate(ctx context.Context, rival *visit) {
	if !v.awaitExpiry(ctx) {
		return
	}
	defer rival.orderMeanwhile(ctx)()
	v.revives = true
	v.insist(ctx, history.Pay, staffAttempts)
}

// changeMind cancels and reinstates, and then a copy of the cancellation arrives.
func (v *visit) changeMind(ctx context.Context, rival *visit) {
	delayed := v.request(history.Cancel)
	if v.seen = v.insist(ctx, history.Cancel, buyerAttempts); v.seen.Status != http.StatusOK {
		return
	}
	defer rival.orderMeanwhile(ctx)()
	v.race(history.Reinstate, history.Reinstate)
	v.crowd.Send(delayed)
}

// useTwice shows a code at two tills, while asking for the money back.
func (v *visit) useTwice(ctx context.Context, _ *visit) {
	v.revives = true
	if v.insist(ctx, history.Pay, staffAttempts).Status != http.StatusOK {
		return
	}
	if v.seen = v.insist(ctx, history.Read, buyerAttempts); v.seen.RedeemCode == "" {
		return
	}
	if v.turn%2 == 0 {
		v.race(history.Redeem, history.Refund, history.Redeem)
		return
	}
	v.race(history.Redeem, history.Redeem)
	v.insist(ctx, history.Refund, buyerAttempts)
}

// retryRefusedPayment sends a payment whose money was returned to an order that is open again.
func (v *visit) retryRefusedPayment(ctx context.Context, _ *visit) {
	if !v.awaitExpiry(ctx) {
		return
	}
	v.insist(ctx, history.Pay, staffAttempts)
	v.insist(ctx, history.Reinstate, buyerAttempts)
	v.revives = true
	if v.insist(ctx, history.Pay, staffAttempts).Code == "order_closed" {
		v.charges++
		v.insist(ctx, history.Pay, staffAttempts)
	}
}

func (v *visit) awaitExpiry(ctx context.Context) bool {
	for pause, looks := payWithin+retryPause, 0; looks < buyerAttempts && Sleep(ctx, pause); pause, looks = retryPause, looks+1 {
		if v.seen = v.insist(ctx, history.Read, 1); v.seen.OrderStatus == "expired" {
			return true
		}
	}
	return false
}

// orderMeanwhile orders unless v is nil, and returns the function that waits for that.
func (v *visit) orderMeanwhile(ctx context.Context) (wait func()) {
	var ordering sync.WaitGroup
	if v != nil {
		ordering.Go(func() { v.insist(ctx, history.Order, 1) })
	}
	return ordering.Wait
}
