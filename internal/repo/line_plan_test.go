package repo_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv"
)

// Voucher 1 is half way through a line of 20,000. Of the others, half are plain and half are lines that have ended.
var seedLines = []string{`
	INSERT INTO voucher (title, stock, total, line_stage, line_waiting, line_entries, line_next, end_time)
	WITH RECURSIVE d (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 99)
	SELECT 'v', 5, 5, IF(n % 2 = 0, 'queueing', ''), 10000, 20000, 10000, IF(n = 0, NULL, '2000-01-01')
	FROM (SELECT a.i * 100 + b.i AS n FROM d a, d b) AS numbers ORDER BY n`, `
	INSERT INTO seckill_entry (voucher_id, place, id, user_id, status, created_at)
	WITH RECURSIVE d (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 199)
	SELECT 1, n, n, CONCAT('user-', n), IF(n < 10000, 'passed_over', 'waiting'), NOW()
	FROM (SELECT a.i * 200 + b.i AS n FROM d a, d b WHERE a.i < 100) AS numbers`, `
	INSERT INTO seckill_rank SELECT voucher_id, place, place + 1 FROM seckill_entry`, `
	UPDATE voucher SET begin_time = '1999-01-01'`,
}

func TestALinesPlansReadNoMoreThanTheyNeed(t *testing.T) {
	testenv.NotOnVitess(t, "it counts one server's reads")
	dsn, ctx := repotest.Schema(t), t.Context()
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	for _, statement := range seedLines {
		_, err := operator.ExecContext(ctx, statement)
		require.NoError(t, err)
	}
	for name, c := range map[string]struct {
		query func() (int, error)
		want  int
	}{
		"due draws": {func() (int, error) { ids, err := store.DueDraws(ctx, 10); return len(ids), err }, 0},
		"due lines": {func() (int, error) { ids, err := store.DueLines(ctx, 10); return len(ids), err }, 1},
		"entries": {func() (int, error) {
			entries, err := store.Entries(ctx, []sale.Owner{{UserID: "user-7", VoucherID: 1}, {UserID: "user-7", VoucherID: 2}})
			return len(entries), err
		}, 1},
		"a deep page": {func() (int, error) {
			page, err := store.ListDraw(ctx, sale.DrawQuery{VoucherID: 1, FromPlace: 15_000, Limit: 100})
			return len(page.Items), err
		}, 100},
		"serving": {func() (served int, err error) {
			err = store.Write(ctx, repo.Rows{Vouchers: []int64{1}, Lines: []int64{1}}, func(ledger *sale.Ledger) {
				ledger.Advance(1)
				served = len(ledger.Changes.Placed)
			})
			require.NoError(t, err)
			_, err = operator.ExecContext(ctx, "UPDATE voucher SET stock = 5 WHERE id = 1")
			return served, err
		}, 5},
	} {
		before := rowsRead(t, operator)
		found, err := c.query()
		require.NoError(t, err, name)
		assert.Equal(t, c.want, found, name)
		assert.Less(t, rowsRead(t, operator)-before, int64(3000), name)
	}
}
