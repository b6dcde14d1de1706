package order

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/voucher"
)

// TestASaleBehavesLikeItsModel plays random requests on a store and on the maps of
// model_rules_test.go and model_line_test.go. A request may arrive late, again, and in a batch with any others.
// -rapid.seed and -rapid.checks explore further.
func TestASaleBehavesLikeItsModel(t *testing.T) {
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "36", "rapid.steps": "150", "rapid.nofailfile": "true"} {
		if !given[name] {
			require.NoError(t, flag.Set(name, value))
		}
	}
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		orders, vouchers := newServices(t, store)
		seen := map[string]bool{}
		rapid.Check(t, func(r *rapid.T) {
			g := &game{ctx: t.Context(), orders: orders, vouchers: vouchers, seen: seen}
			g.open(r)
			r.Repeat(map[string]func(*rapid.T){"turn": g.turn})
			g.deliver(r)
			g.checkHistories(r)
		})
		for _, outcome := range []error{
			sale.ErrAlreadyOrdered, sale.ErrSoldOut, sale.ErrPaused, sale.ErrHidden, sale.ErrLimitReached, sale.ErrOrderClosed, sale.ErrOrderChanged,
			sale.ErrNoAttemptsLeft, sale.ErrAmountMismatch, sale.ErrAlreadyRedeemed, sale.ErrOrderNotPaid, sale.ErrDrawPending, sale.ErrNoLine,
		} {
			require.True(t, seen[outcome.Error()], "no run met %v", outcome)
		}
		for _, event := range []string{"order.reinstated", "order.extended", "order.redeemed", "order.refunded", "revived", "won", "passed_over"} {
			require.True(t, seen[event], "no run met %s", event)
		}
	})
}

// A game is one run: a model, the services beside it, and the requests between them.
type game struct {
	model
	ctx      context.Context
	orders   *Service
	vouchers *voucher.Service
	seen     map[string]bool

	made, arriving []message
}

// A message is a request as it was made, and what the model does when it arrives.
type message struct {
	what  string
	step  step
	owner sale.Owner // of the order that it gives, if any
	model func() error
}

// phone makes every two users one person.
type phone string

func (phone) Values(string) []string          { return nil }
func (p phone) Person(string) (string, error) { return string(p), nil }

func (g *game) open(t *rapid.T) {
	g.model = model{
		byPerson: rapid.Bool().Draw(t, "limit_by"), inCampaign: rapid.Bool().Draw(t, "campaign"),
		sizes: map[int64]*modelVoucher{}, byOwner: map[sale.Owner]*modelOrder{},
	}
	terms := sale.Edit{
		Title: sale.To("Model"), PriceCents: sale.To[int64](modelPrice), PayWithinSeconds: sale.To(new(int64(3600))), MaxAttempts: sale.To[int64](modelAttempts),
	}
	if g.byPerson {
		terms.LimitBy = sale.To("phone")
	}
	if g.inCampaign {
		terms.Campaign = sale.To(sale.NewBatchID())
	}
	for range 2 {
		line := rapid.SampledFrom([]string{"none", "waitlist", "draw"}).Draw(t, "line")
		if terms.Waitlist, terms.DrawTime = sale.To(line == "waitlist"), sale.To[*time.Time](nil); line == "draw" {
			terms.DrawTime.Value = new(time.Now().Add(time.Hour))
		}
		v, err := g.vouchers.Create(g.ctx, sale.System, sale.Draft{Stock: 2, Terms: terms})
		require.NoError(t, err)
		g.sizes[v.ID] = &modelVoucher{total: 2, modelLine: modelLine{
			hasLine: line != "none", takesEntries: line == "draw", drawing: line == "draw", seed: v.DrawSeed,
		}}
	}
}

func (g *game) turn(t *rapid.T) {
	switch roll := rapid.Uint64().Draw(t, "turn") * 0x9e3779b97f4a7c15 >> 32 % 26; { // rapid alone favours small numbers
	case roll == 0:
		g.deliver(t)
		g.edit(t)
	case roll >= 24:
		g.deliver(t)
		g.advance(t)
	case roll >= 20:
		g.send(t, g.newEntryRequest(t))
	case roll < 4 && len(g.made) > 0:
		g.arriving = append(g.arriving, rapid.SampledFrom(g.made).Draw(t, "late or again"))
	case roll < 8 || len(g.byOwner) == 0:
		g.send(t, g.newPurchase(t))
	default:
		g.send(t, g.newChange(t))
	}
	if rapid.Bool().Draw(t, "batch ends") {
		g.deliver(t)
	}
}

func (m message) GoString() string { return m.what }

func (g *game) send(t *rapid.T, m message) {
	if g.made = append(g.made, m); rapid.IntRange(0, 9).Draw(t, "delay") < 9 {
		g.arriving = append(g.arriving, m)
	}
}

func (g *game) pickSize(t *rapid.T) int64 {
	return slices.Sorted(maps.Keys(g.sizes))[rapid.IntRange(0, 1).Draw(t, "size")]
}

func (g *game) pickBuyer(t *rapid.T) (b sale.Buyer, person string) {
	user := rapid.IntRange(0, 11).Draw(t, "user")
	person = fmt.Sprint("person-", user/2)
	return sale.Buyer{UserID: fmt.Sprint("user-", user), VoucherID: g.pickSize(t), Claims: phone(person)}, person
}

func (g *game) newPurchase(t *rapid.T) message {
	b, person := g.pickBuyer(t)
	id := sale.NewOrderID(time.Now(), b.VoucherID)
	return message{what: fmt.Sprint("buy ", b), step: purchase(b, id), owner: b.Owner(), model: func() error { return g.buy(b.Owner(), person, id) }}
}

func (g *game) newChange(t *rapid.T) message {
	o := g.placed[rapid.IntRange(0, len(g.placed)-1).Draw(t, "order")]
	m := message{owner: o.owner, step: step{voucherID: o.owner.VoucherID, orderIDs: []string{o.id}, actor: sale.System}}
	seen, ref, either, rarely := o.version, rapid.StringMatching("[w-z]").Draw(t, "ref"), rapid.Bool().Draw(t, "either"), rapid.IntRange(0, 4).Draw(t, "rarely") == 4
	kinds := map[sale.Status][]string{
		sale.Unpaid: {"cancel", "expire", "pay", "extend"}, sale.Paid: {"redeem", "refund"},
		sale.Cancelled: {"reinstate"}, sale.Expired: {"pay", "reinstate"},
	}[o.status]
	kind := rapid.SampledFrom(slices.Concat(kinds, kinds, []string{"pay", "cancel", "refund", "redeem", "reinstate", "extend"})).Draw(t, "kind")
	m.what = fmt.Sprint(kind, o.owner, seen, ref, either, rarely)
	switch kind {
	case "pay":
		c := charge(o.id, ref)
		if c.Revive, c.AmountCents = either, new(int64(modelPrice)); rarely {
			*c.AmountCents++
		}
		m.step.paymentRef, m.step.apply = ref, paying(sale.System, c).apply
		m.model = func() error { return g.pay(o, ref, either, rarely) }
	case "cancel":
		if rarely {
			seen = sale.AnyVersion
		}
		m.step.apply = func(l *sale.Ledger) (sale.Order, error) { return l.Cancel(o.id, seen) }
		m.model = func() error { return o.cancel(seen) }
	case "reinstate":
		m.step.apply = func(l *sale.Ledger) (sale.Order, error) { return l.Reinstate(o.id, seen, rarely) }
		m.model = func() error { return g.reinstate(o, seen, rarely) }
	case "refund":
		m.step.apply = func(l *sale.Ledger) (sale.Order, error) {
			return l.Refund(o.id, sale.RefundTerms{Restock: !rarely, Force: either})
		}
		m.model = func() error { return g.refund(o, !rarely, either) }
	case "redeem":
		m.step.apply = func(l *sale.Ledger) (sale.Order, error) {
			return l.Redeem(o.id, sale.Redemption{Ref: ref, DryRun: rarely})
		}
		m.model = func() error { return o.redeem(ref, rarely) }
	case "extend":
		deadline := time.Now().AddDate(0, 0, 2).Truncate(time.Microsecond)
		m.step.apply = func(l *sale.Ledger) (sale.Order, error) { return l.Extend(o.id, deadline) }
		m.model = func() error { return o.extend(deadline) }
	case "expire":
		// The deadline moves into the past, in place of a wait.
		g.deliver(t)
		err := repotest.Exec(g.ctx, g.orders.store,
			"UPDATE voucher_order SET expires_at = ? WHERE id = ? AND voucher_id = ?", time.Now().Add(-time.Hour).UTC(), o.id, o.owner.VoucherID)
		require.NoError(t, err)
		o.overdue, o.extendedTo = true, time.Time{}
		m.step.apply = func(l *sale.Ledger) (sale.Order, error) { l.Expire(o.id); return l.Orders[o.id], nil }
		m.model = o.expire
	}
	return m
}

func (g *game) edit(t *rapid.T) {
	id, total, mode := g.pickSize(t), rapid.Int64Range(1, 5).Draw(t, "total"), rapid.IntRange(0, 5).Draw(t, "mode")
	_, err := g.vouchers.Edit(g.ctx, sale.System, id, sale.Edit{Total: sale.To(total), Paused: sale.To(mode == 4), Hidden: sale.To(mode == 5)})
	if total < g.live(id) {
		require.ErrorIs(t, err, sale.ErrTotalBelowLiveOrders)
		return
	}
	require.NoError(t, err)
	*g.sizes[id] = modelVoucher{total: total, paused: mode == 4, hidden: mode == 5, modelLine: g.sizes[id].modelLine}
}

// deliver runs the requests that have arrived in one transaction, and then compares the tables.
func (g *game) deliver(t *rapid.T) {
	if len(g.arriving) == 0 {
		return
	}
	var steps []step
	var results []result
	for i, m := range g.arriving {
		steps = append(steps, m.step)
		if i == len(g.arriving)-1 || g.shardOf(m.step) != g.shardOf(g.arriving[i+1].step) {
			results, steps = append(results, g.orders.commit(g.ctx, steps, repo.Rows{IfHeld: repo.Wait})...), nil
		}
	}
	for i, got := range results {
		m := g.arriving[i]
		if want := m.model(); want == errInvalid { //nolint:errorlint // the model's own
			require.ErrorAs(t, got.Err, new(*sale.InvalidError), m.what)
		} else if require.ErrorIs(t, got.Err, want, m.what); want != nil {
			g.seen[want.Error()] = true
		} else if m.owner.UserID != "" {
			g.byOwner[m.owner].require(t, got.Value)
		}
	}
	g.arriving = nil
	for id, v := range g.sizes {
		ledger, err := g.orders.store.Read(g.ctx, repo.Rows{Vouchers: []int64{id}, Buyers: g.buyersOf(id)})
		require.NoError(t, err)
		require.Equal(t, [2]int64{v.total, v.total - g.live(id)}, [2]int64{ledger.Vouchers[id].Total, ledger.Vouchers[id].Stock})
		for _, b := range g.buyersOf(id) {
			g.byOwner[b.Owner()].require(t, ledger.Owned[b.Owner()])
		}
	}
}

func (g *game) buyersOf(voucherID int64) (buyers []sale.Buyer) {
	for _, o := range g.placed {
		if o.owner.VoucherID == voucherID {
			buyers = append(buyers, buyer(o.owner.UserID, voucherID))
		}
	}
	return buyers
}

func (o *modelOrder) require(t *rapid.T, got sale.Order) {
	text := func(s *string) string {
		if s == nil {
			return ""
		}
		return *s
	}
	require.Equal(t, []any{o.id, o.status, o.version, o.attempts, o.paidBy, o.redeemedAs},
		[]any{got.ID, got.Status, got.Version, got.Attempts, text(got.PaymentRef), text(got.RedemptionRef)})
}

// checkHistories requires one event for each change, and one for each payment that bought nothing.
func (g *game) checkHistories(t *rapid.T) {
	for id := range g.sizes {
		audit, err := g.vouchers.Audit(g.ctx, id)
		require.NoError(t, err)
		require.Empty(t, audit.Violations())
	}
	for _, o := range g.placed {
		stored, err := g.orders.Get(g.ctx, o.id)
		require.NoError(t, err)
		events, err := g.orders.History(g.ctx, stored)
		require.NoError(t, err)
		var changes, returned []string
		for _, e := range events {
			if e.Type == sale.PaymentRefused {
				returned = append(returned, e.PaymentRef)
				continue
			}
			g.seen["revived"] = g.seen["revived"] || e.Type == sale.OrderPaid && changes[len(changes)-1] == "order.expired"
			changes, g.seen[string(e.Type)] = append(changes, string(e.Type)), true
		}
		require.Equal(t, o.changes, changes)
		require.ElementsMatch(t, slices.Collect(maps.Keys(o.refused)), returned)
		require.NotContains(t, returned, o.paidBy, "it was both returned and kept")
	}
}

func (g *game) shardOf(st step) repo.Shard {
	if st.voucherID == 0 {
		return g.orders.store.ShardOfOrder(st.orderIDs[0])
	}
	return g.orders.store.ShardOf(st.voucherID)
}
