package crowd

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
)

const (
	buyerAttempts = 3
	// The payment system keeps trying for longer than any fault lasts.
	staffAttempts = 30
	retryPause    = 500 * time.Millisecond
)

// A visit is one buyer's dealings with one voucher.
type visit struct {
	crowd   *Crowd
	dice    *rand.Rand
	user    string
	voucher int64
	orderID string
	turn    int // each request goes to the next instance

	// These are for second chances and the till.
	person  string
	seen    history.Reply // the order as its owner last saw it
	charges int           // that have been given up
	revives bool
}

func (v *visit) shop(ctx context.Context) {
	if open := v.crowd.openLines.Load(); open != nil && v.chance(entrantPercent) {
		v.queue(ctx, *open)
		return
	}
	if v.chance(collectorPercent) {
		v.collect(ctx)
		return
	}
	if (v.chance(fanPercent) || v.crowd.fans.Load() < earlyFans) && len(v.crowd.Sizes) > 0 {
		v.chaseSizes(ctx)
		return
	}
	if v.chance(30) {
		v.voucher = v.crowd.Scarce
	}
	if v.order(ctx); v.orderID == "" {
		return
	}
	v.settle(ctx)
	if v.chance(30) && Sleep(ctx, v.upTo(2*time.Second)) {
		v.insist(ctx, history.Order, 1)
	}
}

// collect orders the whole series at once.
func (v *visit) collect(ctx context.Context) {
	attempts := 1 + v.dice.IntN(buyerAttempts)
	var ordering sync.WaitGroup
	for _, voucher := range v.crowd.Series {
		part := &visit{crowd: v.crowd, user: v.user, voucher: voucher, turn: v.turn}
		ordering.Go(func() { part.insist(ctx, history.Order, attempts) })
	}
	ordering.Wait()
}

func (v *visit) order(ctx context.Context) {
	switch roll := v.dice.IntN(100); {
	case roll < 25: // clicks twice
		for _, reply := range v.race(history.Order, history.Order) {
			v.orderID = max(v.orderID, reply.OrderID)
		}
	case roll < 50: // believes the first answer, so a refusal must stay true
		v.orderID = v.insist(ctx, history.Order, 1).OrderID
	default:
		v.orderID = v.insist(ctx, history.Order, buyerAttempts).OrderID
	}
}

func (v *visit) settle(ctx context.Context) {
	var payment history.Reply
	switch roll := v.dice.IntN(100); {
	case roll < 25:
		payment = v.insist(ctx, history.Pay, staffAttempts)
	case roll < 40: // pays about when a scarce order expires
		if Sleep(ctx, payWithin+v.upTo(payWithin/2)) {
			payment = v.insist(ctx, history.Pay, staffAttempts)
		}
	case roll < 50:
		if payment = v.race(history.Pay, history.Cancel)[0]; worthRetrying(payment) {
			payment = v.insist(ctx, history.Pay, staffAttempts)
		}
	case roll < 65:
		v.insist(ctx, history.Cancel, buyerAttempts)
	default: // walks away
	}
	// Refunds keep the scarce voucher from selling out for good.
	if payment.Status == http.StatusOK && v.voucher == v.crowd.Scarce {
		v.insist(ctx, history.Refund, staffAttempts)
	}
}

// insist repeats a request until it is decided.
func (v *visit) insist(ctx context.Context, op history.Op, attempts int) history.Reply {
	for attempt := 1; ; attempt++ {
		reply := v.crowd.Send(v.request(op))
		if attempt == attempts || !worthRetrying(reply) || !Sleep(ctx, retryPause) {
			return reply
		}
	}
}

// race sends requests at once, to different instances.
func (v *visit) race(ops ...history.Op) []history.Reply {
	replies := make([]history.Reply, len(ops))
	var sending sync.WaitGroup
	for i, op := range ops {
		request := v.request(op)
		sending.Go(func() { replies[i] = v.crowd.Send(request) })
	}
	sending.Wait()
	return replies
}

func (v *visit) request(op history.Op) history.Request {
	v.turn++
	request := history.Request{Op: op, Instance: v.crowd.balancer.pick(v.turn), User: v.user, Person: v.person, Voucher: v.voucher}
	if op != history.Order {
		request.OrderID = v.orderID
	}
	switch op {
	case history.Pay:
		request.PaymentRef, request.Revive = "payment-of-"+v.user+strings.Repeat("+", v.charges), v.revives
	case history.Cancel, history.Reinstate:
		request.Version = v.seen.Version
	case history.Redeem:
		request.RedeemCode, request.RedemptionRef = v.seen.RedeemCode, fmt.Sprint("till-", v.turn)
	default:
	}
	return request
}

func worthRetrying(r history.Reply) bool {
	return r.Status == 0 || r.Status >= http.StatusTooManyRequests || r.Code == "order_in_progress"
}

func (v *visit) chance(percent int) bool { return v.dice.IntN(100) < percent }

func (v *visit) upTo(d time.Duration) time.Duration { return time.Duration(v.dice.Int64N(int64(d))) }
