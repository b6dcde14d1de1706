// Package crowd plays the buyers, the payment system and the tills of a sale, and records
// every request that they make.
package crowd

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
)

const (
	// One voucher never runs out while faults are injected, so there is always an
	// order to place. The other is always about to: its units keep coming back.
	plentyUnits = 1_000_000
	scarceUnits = 5
	payWithin   = time.Second

	// A collector asks one instance for every voucher of a series at once, which
	// makes it put several of them in one transaction.
	seriesLength     = 10
	collectorPercent = 3

	// maxVisits bounds the buyers who are in the shop at once.
	maxVisits = 1000
)

// A Crowd is the clients of one sale.
type Crowd struct {
	// Plenty, Scarce, Series and Sizes are the vouchers' IDs, and Totals has their units.
	Plenty, Scarce int64
	Series, Sizes  []int64
	Totals         map[int64]int64
	// Lines are the waitlist, and then every draw so far.
	Lines []int64

	seed      uint64
	client    *http.Client
	balancer  *balancer
	recorder  *history.Recorder
	visitors  atomic.Uint64
	fans      atomic.Uint64
	openLines atomic.Pointer[lines] // nil if there are none
}

// New opens a sale on the given instances, whose base URLs are by name.
func New(urls map[string]string, recorder *history.Recorder, seed uint64) (*Crowd, error) {
	c := &Crowd{seed: seed, client: newHTTPClient(), balancer: newBalancer(urls), recorder: recorder}
	var err error
	c.Plenty, err = c.administer(http.MethodPost, "/voucher", map[string]any{"title": "Plenty", "stock": plentyUnits})
	if err != nil {
		return nil, err
	}
	c.Scarce, err = c.administer(http.MethodPost, "/voucher", map[string]any{
		"title": "Scarce", "stock": scarceUnits, "pay_within_seconds": int(payWithin.Seconds()),
	})
	if err != nil {
		return nil, err
	}
	c.Totals = map[int64]int64{c.Plenty: plentyUnits, c.Scarce: scarceUnits}
	for range seriesLength {
		id, err := c.administer(http.MethodPost, "/voucher", map[string]any{"title": "Series", "stock": plentyUnits})
		if err != nil {
			return nil, err
		}
		c.Series, c.Totals[id] = append(c.Series, id), plentyUnits
	}
	return c, nil
}

// Start lets buyers arrive at a steady rate, however slow the replies are, until
// stop is called. That waits for the requests under way.
func (c *Crowd) Start(ctx context.Context, buyersPerSecond int) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	inShop := make(chan struct{}, maxVisits)
	running.Go(func() {
		for Sleep(ctx, time.Second/time.Duration(buyersPerSecond)) {
			select {
			case inShop <- struct{}{}:
			default:
				continue
			}
			v := c.newVisit()
			running.Go(func() {
				v.shop(ctx)
				<-inShop
			})
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// newVisit gives the nth buyer the same habits in every run with the same seed.
func (c *Crowd) newVisit() *visit {
	n := c.visitors.Add(1)
	dice := rand.New(rand.NewPCG(c.seed, n)) //nolint:gosec // Repeatable on purpose.
	return &visit{crowd: c, dice: dice, user: fmt.Sprintf("buyer-%d", n), voucher: c.Plenty, turn: dice.IntN(1000)}
}

// AddEnding puts one unit of a new voucher on sale until end. The crowd leaves it alone.
func (c *Crowd) AddEnding(end time.Time) (int64, error) {
	id, err := c.administer(http.MethodPost, "/voucher", map[string]any{"title": "Ending", "stock": 1, "end_time": end.UTC()})
	if err == nil {
		c.Totals[id] = 1
	}
	return id, err
}

// SetTotal changes the number of a voucher's units.
func (c *Crowd) SetTotal(voucher, total int64) error {
	_, err := c.administer(http.MethodPatch, fmt.Sprintf("/voucher/%d", voucher), map[string]any{"total": total})
	c.Totals[voucher] = total
	return err
}

// BuyForGood sends a new buyer who orders and pays.
func (c *Crowd) BuyForGood(ctx context.Context, voucher int64) {
	v := c.newVisit()
	v.voucher = voucher
	if v.orderID = v.insist(ctx, history.Order, buyerAttempts).OrderID; v.orderID != "" {
		v.insist(ctx, history.Pay, staffAttempts)
	}
}

// PlaceUnpaid sends a new buyer who orders, and returns the request that would pay.
// That has no OrderID if the buyer got no order.
func (c *Crowd) PlaceUnpaid(ctx context.Context) history.Request {
	v := c.newVisit()
	v.orderID = v.insist(ctx, history.Order, buyerAttempts).OrderID
	return v.request(history.Pay)
}

// AskAgain has every buyer who was left in doubt ask once more, and a sample of
// the others.
func (c *Crowd) AskAgain() {
	const sample = 60
	calls := c.recorder.Since(0)
	stride := len(calls)/sample + 1
	for i, call := range calls {
		inDoubt := call.Reply.Code == "outcome_unknown" || call.Reply.Status == 0 && !call.Reply.NotSent
		if call.Op != history.List && (inDoubt || i%stride == 0) {
			c.Send(history.Request{Op: history.Order, Instance: c.balancer.pick(i), User: call.User, Person: call.Person, Voucher: call.Voucher})
		}
	}
}

// HangUp closes the idle connections, each of which costs its instance a goroutine.
func (c *Crowd) HangUp() { c.client.CloseIdleConnections() }

// Sleep reports whether d passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
