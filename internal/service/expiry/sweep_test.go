package expiry

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/order"
	"github.com/seckill/seckill/internal/service/voucher"
	"github.com/seckill/seckill/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type shop struct {
	t        *testing.T
	store    *repo.Store
	operator *sql.DB
	orders   *order.Service
}

func newShop(t *testing.T) shop {
	dsn := repotest.Schema(t)
	store := repotest.MySQL(t, dsn)
	cache := voucher.NewCache(store, repotest.Timeout)
	t.Cleanup(cache.Close)
	orders := order.New(store, cache, order.Config{BatchMax: 100, MaxWaiting: 1000, Timeout: repotest.Timeout})
	t.Cleanup(orders.Close)
	return shop{t: t, store: store, operator: repotest.Operator(t, dsn), orders: orders}
}

func (s shop) exec(statement string, voucherID int64) {
	_, err := s.operator.ExecContext(s.t.Context(), statement, voucherID)
	require.NoError(s.t, err)
}

// overdue sells out a voucher whose orders fall due after those of the one before.
func (s shop) overdue(units int) int64 {
	id := repotest.OpenSale(s.t, s.store, int64(units))
	require.NoError(s.t, s.store.Write(s.t.Context(), repo.Rows{Vouchers: []int64{id}}, func(ledger *sale.Ledger) {
		for i := range units {
			_, err := ledger.Place(sale.Buyer{UserID: fmt.Sprint("owner-", i), VoucherID: id}, sale.NewOrderID(time.Now(), id))
			require.NoError(s.t, err)
		}
	}))
	s.exec("UPDATE voucher_order SET expires_at = created_at WHERE voucher_id = ?", id)
	return id
}

func (s shop) newSweep() *sweep {
	now, err := s.store.Now(s.t.Context())
	require.NoError(s.t, err)
	return newSweep(s.store, s.orders, now)
}

func (s shop) assertSound(voucherID, stock, orders int64) {
	audit, err := s.store.Audit(s.t.Context(), voucherID)
	require.NoError(s.t, err)
	assert.Empty(s.t, audit.Violations())
	assert.Equal(s.t, stock, audit.Voucher.Stock, "stock")
	assert.Equal(s.t, orders, audit.Orders(), "orders")
}

func TestVouchersThatCannotExpireStarveNoOther(t *testing.T) {
	s := newShop(t)
	broken := []int64{s.overdue(pageSize), s.overdue(pageSize)}
	sound := s.overdue(3)
	for _, id := range broken {
		s.exec("UPDATE voucher SET stock = total WHERE id = ?", id) // no room for a unit to come back
	}

	sweep := s.newSweep()
	for _, id := range broken {
		_, err := sweep.nextPage(t.Context())
		require.ErrorContains(t, err, fmt.Sprintf("vouchers [%d]:", id))
	}
	expired, err := sweep.nextPage(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 3, expired)
	s.assertSound(sound, 3, 3)

	s.exec("UPDATE voucher SET stock = 0 WHERE id = ?", broken[0])
	expired, err = s.newSweep().nextPage(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, pageSize, expired, "once repaired")
}

func TestAHeldVoucherCostsASweepOneWait(t *testing.T) {
	s := newShop(t)
	held, free := s.overdue(2*pageSize), s.overdue(3)
	repotest.Hold(t, s.operator, "voucher", held)

	sweep := s.newSweep()
	_, err := sweep.nextPage(t.Context())
	require.ErrorIs(t, err, repo.ErrHeld)
	expired, err := sweep.nextPage(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 3, expired)
	assert.True(t, sweep.done)
	s.assertSound(free, 3, 3)
}

func TestAWholePageOfHeldOrdersDelaysNoOtherOfTheirVoucher(t *testing.T) {
	s := newShop(t)
	id := s.overdue(pageSize + 3)
	oldest, err := s.store.DueOrders(t.Context(), sale.DueQuery{By: time.Now().Add(time.Hour), Limit: pageSize})
	require.NoError(t, err)
	var held []any
	for _, order := range oldest {
		held = append(held, order.ID)
	}
	holder := repotest.Hold(t, s.operator, "voucher_order", held...)

	sweepAll := func() (total int64) {
		for sweep := s.newSweep(); !sweep.done; {
			expired, err := sweep.nextPage(t.Context())
			require.NoError(t, err)
			require.True(t, expired > 0 || sweep.done || sweep.next.After == oldest[pageSize-1], "the sweep moves on")
			total += expired
		}
		return total
	}
	assert.EqualValues(t, 3, sweepAll())
	require.NoError(t, holder.Commit())
	assert.EqualValues(t, pageSize, sweepAll())
	s.assertSound(id, pageSize+3, pageSize+3)
}
