package repo_test

import (
	"database/sql"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv"
)

// seedOrders gives voucher 2 the oldest 100 orders and voucher 1 the rest, in
// every status. Half of the unpaid ones were due in the year 2000.
const seedOrders = `
	INSERT INTO voucher_order (id, user_id, voucher_id, status, price_cents, payment_ref, expires_at)
	WITH RECURSIVE d (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 999)
	SELECT LPAD(n, 20, '0'), CONCAT('user-', n), IF(n < 100, 2, 1),
	       ELT(1 + n % 5, 'unpaid', 'paid', 'cancelled', 'expired', 'refunded'), 7,
	       IF(n % 5 IN (1, 4), CONCAT('pay-', n), NULL), IF(n % 2 = 0, '2000-01-01', '2999-01-01')
	FROM (SELECT a.i * 1000 + b.i AS n FROM d a, d b WHERE a.i < ? / 1000) AS numbers ORDER BY n`

// TestPlansReadNoMoreThanTheyNeed counts the rows and index entries that the
// server reads, which unlike a timing is the same on every machine.
// SECKILL_TEST_FULL=1 stores a million orders.
func TestPlansReadNoMoreThanTheyNeed(t *testing.T) {
	testenv.NotOnVitess(t, "it counts one server's reads")
	stored := int64(60_000)
	if os.Getenv("SECKILL_TEST_FULL") == "1" {
		stored = 1_000_000
	}
	dsn, ctx := repotest.Schema(t), t.Context()
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	large, small := repotest.OpenSale(t, store, stored), repotest.OpenSale(t, store, 100)
	_, err := operator.ExecContext(ctx, seedOrders, stored)
	require.NoError(t, err)

	reads := func(name string, most int64, query func() (found int, err error), want int) {
		before, began := rowsRead(t, operator), time.Now()
		found, err := query()
		took, read := time.Since(began), rowsRead(t, operator)-before
		require.NoError(t, err, name)
		t.Logf("%-26s %8d reads, %s", name, read, took.Round(100*time.Microsecond))
		assert.Equal(t, want, found, name)
		assert.LessOrEqual(t, read, most, name)
	}
	// Reading the counters is itself some hundreds of reads.
	const few = 3000

	const early = "00000000000000005000"
	for name, c := range map[string]struct {
		query sale.OrderQuery
		want  int
	}{
		"all orders":          {sale.OrderQuery{}, 50},
		"a large sale":        {sale.OrderQuery{VoucherID: large}, 50},
		"a deep page":         {sale.OrderQuery{VoucherID: large, BeforeID: early}, 50},
		"an old, small sale":  {sale.OrderQuery{VoucherID: small}, 50},
		"by status":           {sale.OrderQuery{VoucherID: large, Status: sale.Paid}, 50},
		"by status, deep":     {sale.OrderQuery{VoucherID: large, Status: sale.Paid, BeforeID: early}, 50},
		"by user":             {sale.OrderQuery{VoucherID: large, UserID: "user-101"}, 1},
		"a user's own":        {sale.OrderQuery{UserID: "user-101"}, 1},
		"by payment":          {sale.OrderQuery{VoucherID: large, PaymentRef: "pay-101"}, 1},
		"by an unknown payer": {sale.OrderQuery{VoucherID: large, Status: sale.Paid, PaymentRef: "none"}, 0},
	} {
		c.query.Limit = 50
		reads(name, few, func() (int, error) {
			page, err := store.ListOrders(ctx, c.query)
			return len(page.Items), err
		}, c.want)
	}

	users := []string{"user-101", "user-102", "stranger"}
	reads("a refused crowd", few, func() (int, error) {
		ledger, err := store.Read(ctx, buyersOf(large, users...))
		require.NoError(t, err)
		return len(ledger.Owned), nil
	}, 2)
	reads("a small sale's owners", few, func() (int, error) {
		owners, err := store.Owners(ctx, small, 101)
		return len(owners), err
	}, 100)
	check := func(vouchers ...int64) func() (int, error) {
		var buyers []sale.Buyer
		for _, id := range vouchers {
			for _, user := range append(users, "user-1") {
				buyers = append(buyers, sale.Buyer{UserID: user, VoucherID: id})
			}
		}
		return func() (n int, err error) {
			err = store.Write(ctx, repo.Rows{Vouchers: vouchers, Buyers: buyers}, func(ledger *sale.Ledger) { n = len(ledger.Owned) })
			return n, err
		}
	}
	reads("a batch's check", few, check(large), 2)
	many := []int64{large, small}
	for id := range int64(200) {
		many = append(many, small+1+id)
	}
	reads("a mixed batch's check", few, check(many...), 3)
	// No stock was taken for the seeded orders, so make room for their units.
	_, err = operator.ExecContext(ctx, "UPDATE voucher SET stock = 0")
	require.NoError(t, err)
	expire := func(after sale.DueOrder) func() (int, error) {
		return func() (expired int, err error) {
			due, err := store.DueOrders(ctx, sale.DueQuery{By: time.Now(), After: after, Limit: 100})
			require.NoError(t, err)
			rows := repo.Rows{Vouchers: []int64{large, small}}
			for _, order := range due {
				require.Greater(t, order.ID, after.ID)
				rows.Orders = append(rows.Orders, repo.OrderKey{ID: order.ID, VoucherID: order.VoucherID})
			}
			err = store.Write(ctx, rows, func(ledger *sale.Ledger) {
				for _, key := range rows.Orders {
					ledger.Expire(key.ID)
				}
				expired = len(ledger.Changes.Moved)
			})
			return expired, err
		}
	}
	reads("expiry", few, expire(sale.DueOrder{}), 100)
	reads("a late page of expiry", few, expire(sale.DueOrder{
		ID: "00000000000000050000", ExpiresAt: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC),
	}), 100)

	// One payment spans the two sales, and one is shared within each.
	for ref, user := range map[string]string{"pay-1": "user-101", "pay-6": "user-11", "pay-106": "user-111"} {
		_, err = operator.ExecContext(ctx, "UPDATE voucher_order SET payment_ref = ? WHERE user_id = ?", ref, user)
		require.NoError(t, err)
	}
	audit := func(id int64) func() (int, error) {
		return func() (int, error) {
			audit, err := store.Audit(ctx, id)
			assert.EqualValues(t, 2, audit.SharedPaymentRefs)
			return int(audit.Orders()), err
		}
	}
	reads("a small sale's audit", few, audit(small), 100)
	reads("a large sale's audit", 3*stored+few, audit(large), int(stored-100))
}

func rowsRead(t *testing.T, db *sql.DB) (total int64) {
	rows, err := db.QueryContext(t.Context(), "SHOW GLOBAL STATUS LIKE 'Handler_read%'")
	require.NoError(t, err)
	defer func() { assert.NoError(t, rows.Close()) }()
	for rows.Next() {
		var name string
		var count int64
		require.NoError(t, rows.Scan(&name, &count))
		total += count
	}
	require.NoError(t, rows.Err())
	return total
}
