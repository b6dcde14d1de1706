package judge_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/migrations"
	"github.com/seckill/seckill/tools/chaos/judge"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestReadTables(t *testing.T) {
	dsn := testenv.Database(t)
	require.NoError(t, migrations.Up(t.Context(), dsn))
	db, err := sql.Open("mysql", dsn+"?multiStatements=true")
	require.NoError(t, err)
	defer db.Close()
	readAfter := func(statements string) judge.Tables {
		_, err := db.ExecContext(t.Context(), statements)
		require.NoError(t, err)
		tables, err := judge.ReadTables(t.Context(), db)
		require.NoError(t, err)
		return tables
	}

	assert.Equal(t, judge.Tables{
		UniqueKeys: []string{"id", "user_id,voucher_id"},
		Vouchers:   []judge.Voucher{{ID: 7, Stock: 2, Total: 5}},
		Orders: []judge.Order{
			{ID: "1", User: "payer", Voucher: 7, Status: "paid", PaymentRef: "ref"},
			{ID: "2", User: "overdue", Voucher: 7, Status: "unpaid", Due: true},
			{ID: "3", User: "expired", Voucher: 7, Status: "expired", Due: true, ChangedWhenDue: true},
			{ID: "4", User: "in time", Voucher: 7, Status: "unpaid"},
		},
	}, readAfter(`
		INSERT INTO voucher (id, title, stock, total) VALUES (7, 'Sale', 2, 5);
		INSERT INTO voucher_order (id, user_id, voucher_id, status, payment_ref, expires_at, updated_at) VALUES
			('1', 'payer',   7, 'paid',    'ref', NULL,         '2020-01-01'),
			('2', 'overdue', 7, 'unpaid',  NULL,  '2020-01-02', '2020-01-01'),
			('3', 'expired', 7, 'expired', NULL,  '2020-01-02', '2020-01-03'),
			('4', 'in time', 7, 'unpaid',  NULL,  '2999-01-01', '2020-01-01')`))

	assert.Equal(t, []string{"id"},
		readAfter("ALTER TABLE voucher_order DROP KEY uk_user_voucher, ADD KEY uk_user_voucher (user_id, voucher_id)").UniqueKeys)
}
