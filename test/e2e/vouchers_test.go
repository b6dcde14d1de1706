package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// These crowds are spread over enough vouchers for transactions to mix them.

func TestRaceOverThirtyVouchers(t *testing.T) {
	t.Parallel()
	for _, lock := range []string{"redis", "none"} {
		s := newShop(t, 2, settings{"SECKILL_LOCK": lock, "SECKILL_LOCK_WAIT": "20s"})
		const users, clicks, units = 8, 2, 5
		vouchers := make([]voucher, 30)
		for i := range vouchers {
			vouchers[i] = s.a.newVoucher(units)
		}

		// Once so many vouchers are busy at an instance, it mixes the buyers of the rest.
		const busy = 4
		var rows []heldRow
		for range busy {
			stalled := s.a.newVoucher(2)
			row := s.holdVoucher(stalled)
			waiting := startCrowd(t, 2, func(i int) reply { return s.either(i).buy(buyer(i), stalled) })
			defer func() { assertOnly(t, waiting(), created) }()
			row.awaitWaiters(2)
			rows = append(rows, row)
		}

		// Every user asks both instances for every voucher.
		voucherOf := func(i int) voucher { return vouchers[i/clicks%len(vouchers)] }
		userOf := func(i int) string { return buyer(i / clicks / len(vouchers)) }
		replies := crowd(users*clicks*len(vouchers), func(i int) reply { return s.either(i).buy(userOf(i), voucherOf(i)) })
		for _, row := range rows {
			row.release()
		}

		sold := units * len(vouchers)
		assert.Equal(t, outcomes{created: sold, "already_ordered": sold, "sold_out": len(replies) - 2*sold}, tally(replies), lock)
		stored := map[int64]books{}
		for _, v := range vouchers {
			stored[v.ID] = s.books(v)
		}
		for i, r := range replies {
			assert.Equal(t, stored[voucherOf(i).ID].orderOf[userOf(i)], r.orderID(), "%s: reply %d is %s", lock, i, r.Outcome)
		}
		// The orders of one transaction share their time. Two transactions may too, by chance.
		mixed := s.beside(vouchers[0].ID).count(`SELECT COUNT(*) FROM (
			SELECT 1 FROM voucher_order GROUP BY created_at HAVING COUNT(DISTINCT voucher_id) > 3) AS mixed`)
		assert.Positive(t, mixed, "%s: transactions that mixed vouchers", lock)
	}
}

func TestRaceMoreStalledVouchersThanConnectionsStopNoOther(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1, settings{"SECKILL_MYSQL_MAX_CONNS": "12"})
	stalled, rows := make([]voucher, 20), make([]heldRow, 20)
	for i := range stalled {
		stalled[i] = s.a.newVoucher(1)
		rows[i] = s.holdVoucher(stalled[i])
	}
	waiting := startCrowd(t, len(stalled), func(i int) reply { return s.a.buy("patient", stalled[i]) })
	for _, v := range stalled {
		s.awaitLock("patient", v)
	}
	heldRow{shop: s, mention: "FOR UPDATE$"}.awaitWaiters(8)

	expect(t, created, s.a.buy("ann", s.a.newVoucher(1)))
	for _, row := range rows {
		row.release()
	}
	assert.Equal(t, outcomes{created: len(stalled)}, tally(waiting()))
}
