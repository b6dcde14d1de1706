package order

import (
	"context"
	"flag"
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

// TestASaleBehavesLikeItsModel plays random steps on the services and on a map.
// -rapid.seed and -rapid.checks explore further.
func TestASaleBehavesLikeItsModel(t *testing.T) {
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "15", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if !given[name] {
			require.NoError(t, flag.Set(name, value))
		}
	}

	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		orders, vouchers := newServices(t, store)
		rapid.Check(t, func(r *rapid.T) {
			m := &model{
				ctx: t.Context(), store: store, orders: orders, vouchers: vouchers,
				id: repotest.OpenSale(t, store, 3), total: 3, byUser: map[string]*modelOrder{},
			}
			r.Repeat(map[string]func(*rapid.T){
				"buy": m.buy, "buy again": m.buy, "pay": m.pay, "cancel": m.cancel, "refund": m.refund,
				"expire": m.expire, "resize": m.resize, "pause": m.pause, "": m.check,
			})
		})
	})
}

type model struct {
	ctx      context.Context
	store    *repo.Store
	orders   *Service
	vouchers *voucher.Service

	id, total int64
	paused    bool
	byUser    map[string]*modelOrder
}

type modelOrder struct {
	id, ref string
	status  sale.Status
}

func (m *model) live() (n int64) {
	for _, o := range m.byUser {
		if o.status == "unpaid" || o.status == "paid" {
			n++
		}
	}
	return n
}

func (m *model) pick(t *rapid.T) *modelOrder {
	if len(m.byUser) == 0 {
		t.Skip("no order yet")
	}
	return m.byUser[rapid.SampledFrom(slices.Sorted(maps.Keys(m.byUser))).Draw(t, "owner")]
}

func (m *model) buy(t *rapid.T) {
	user := rapid.StringMatching("[a-j]").Draw(t, "user")
	var want error
	switch existing := m.byUser[user]; {
	case existing != nil:
		want = &sale.OrderError{Err: sale.ErrAlreadyOrdered, OrderID: existing.id, Status: existing.status}
	case m.paused:
		want = sale.ErrPaused
	case m.live() == m.total:
		want = sale.ErrSoldOut
	}
	require.Equal(t, want, m.orders.Refusal(m.ctx, user, m.id))
	order, err := m.orders.Place(m.ctx, user, m.id)
	require.Equal(t, want, err)
	if want == nil {
		m.byUser[user] = &modelOrder{id: order.ID, status: "unpaid"}
	}
}

func (m *model) pay(t *rapid.T) {
	o, ref := m.pick(t), rapid.StringMatching("[xy]").Draw(t, "ref")
	if o.status == "unpaid" {
		o.status, o.ref = "paid", ref
	}
	order, err := m.orders.Pay(m.ctx, sale.System, o.id, ref)
	o.expect(t, order, err, o.ref == ref, sale.ErrOrderClosed)
}

func (m *model) cancel(t *rapid.T) {
	o := m.pick(t)
	if o.status == "unpaid" {
		o.status = "cancelled"
	}
	order, err := m.orders.Cancel(m.ctx, sale.System, sale.Order{ID: o.id, VoucherID: m.id})
	o.expect(t, order, err, o.status == "cancelled", sale.ErrOrderClosed)
}

func (m *model) refund(t *rapid.T) {
	o, restock := m.pick(t), rapid.Bool().Draw(t, "restock")
	if o.status == "paid" {
		o.status = "refunded"
		if !restock {
			m.total--
		}
	}
	order, err := m.orders.Refund(m.ctx, sale.System, sale.Order{ID: o.id, VoucherID: m.id}, restock)
	o.expect(t, order, err, o.status == "refunded", sale.ErrOrderNotPaid)
}

func (o *modelOrder) expect(t *rapid.T, got sale.Order, err error, accepted bool, refusal error) {
	if accepted {
		require.NoError(t, err)
		require.Equal(t, o.status, got.Status)
	} else {
		require.Equal(t, &sale.OrderError{Err: refusal, OrderID: o.id, Status: o.status}, err)
	}
}

// expire moves one order's deadline into the past, in place of waiting for it.
func (m *model) expire(t *rapid.T) {
	o := m.pick(t)
	_, err := m.store.Pools()["orders"].ExecContext(m.ctx,
		"UPDATE voucher_order SET expires_at = ? WHERE id = ?", time.Now().Add(-time.Hour).UTC(), o.id)
	require.NoError(t, err)
	var want int64
	if o.status == "unpaid" {
		o.status, want = "expired", 1
	}
	expired, err := m.orders.expireDue(m.ctx)
	require.NoError(t, err)
	require.Equal(t, want, expired)
}

func (m *model) resize(t *rapid.T) {
	total := rapid.Int64Range(0, 6).Draw(t, "total")
	_, err := m.vouchers.Edit(m.ctx, sale.System, m.id, sale.Edit{Total: sale.To(total)})
	if total < m.live() {
		require.ErrorIs(t, err, sale.ErrTotalBelowLiveOrders)
		return
	}
	require.NoError(t, err)
	m.total = total
}

func (m *model) pause(t *rapid.T) {
	m.paused = rapid.SampledFrom([]bool{false, false, true}).Draw(t, "paused")
	_, err := m.vouchers.Edit(m.ctx, sale.System, m.id, sale.Edit{Paused: sale.To(m.paused)})
	require.NoError(t, err)
}

func (m *model) check(t *rapid.T) {
	audit, err := m.vouchers.Audit(m.ctx, m.id)
	require.NoError(t, err)
	require.Empty(t, audit.Violations())
	require.Equal(t, m.total, audit.Voucher.Total)
	require.Equal(t, m.total-m.live(), audit.Voucher.Stock)

	page, err := m.orders.List(m.ctx, sale.OrderQuery{VoucherID: m.id, Limit: 50})
	require.NoError(t, err)
	require.Len(t, page.Items, len(m.byUser))
	for _, order := range page.Items {
		require.Equal(t, m.byUser[order.UserID].status, order.Status)
	}
}
