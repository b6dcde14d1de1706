package migrations_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func requireCurrent(t *testing.T, dsn string) int {
	t.Helper()
	status, err := migrations.Read(t.Context(), dsn)
	require.NoError(t, err)
	require.Equal(t, migrations.Status{Version: status.Latest, Latest: status.Latest}, status)
	return status.Latest
}

func TestFilesAreNumberedWithoutGapsAndHoldOneStatement(t *testing.T) {
	names, err := filepath.Glob("mysql/*.up.sql")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for i, name := range names {
		assert.True(t, strings.HasPrefix(name, fmt.Sprintf("mysql/%06d_", i+1)), name)
		assert.FileExists(t, strings.Replace(name, ".up.", ".down.", 1))
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, 1, strings.Count(string(text), ";\n"), name)
	}
}

func TestSeveralInstancesMigrateAnEmptyDatabaseAtOnce(t *testing.T) {
	dsn := testenv.Database(t)
	var instances errgroup.Group
	for range 4 {
		instances.Go(func() error { return migrations.Up(t.Context(), dsn) })
	}
	require.NoError(t, instances.Wait())
	requireCurrent(t, dsn)
}

func TestEveryMigrationRecoversFromAnInterruption(t *testing.T) {
	dsn := repotest.Schema(t)
	operator := repotest.Operator(t, dsn)
	_, err := operator.ExecContext(t.Context(), "DROP TABLE voucher") // as if the first had not run at all
	require.NoError(t, err)

	for version := range requireCurrent(t, dsn) {
		_, err := operator.ExecContext(t.Context(), "UPDATE seckill_migrations SET version = ?, dirty = TRUE", version+1)
		require.NoError(t, err)
		require.NoError(t, migrations.Up(t.Context(), dsn))
		requireCurrent(t, dsn)
		repotest.OpenSale(t, repotest.MySQL(t, dsn), 1)
	}
}

func TestAnOlderBuildLeavesANewerSchemaAlone(t *testing.T) {
	dsn := repotest.Schema(t)
	require.NoError(t, migrations.Force(t.Context(), dsn, 999))
	require.NoError(t, migrations.Up(t.Context(), dsn))
	status, err := migrations.Read(t.Context(), dsn)
	require.NoError(t, err)
	assert.Equal(t, 999, status.Version)
}

func TestDataInTheFirstSchemaIsReadBackWhole(t *testing.T) {
	dsn, ctx := testenv.Database(t), t.Context()
	restore(t, dsn, "testdata/first_schema.sql")

	require.NoError(t, migrations.Up(ctx, dsn))
	requireCurrent(t, dsn)
	store := repotest.MySQL(t, dsn)

	at := func(minute int) time.Time { return time.Date(2026, 1, 1, 12, minute, 0, 123456000, time.UTC) }
	vouchers, err := store.ListVouchers(ctx, sale.VoucherQuery{Limit: 10})
	require.NoError(t, err)
	for i := range vouchers.Items {
		vouchers.Items[i].AsOf = time.Time{}
	}
	assert.Equal(t, []sale.Voucher{
		{ID: 2, Title: "Plain", Stock: 1, Total: 1, MaxAttempts: 1, BeginTime: at(0), CreatedAt: at(0), UpdatedAt: at(0)},
		{
			ID: 1, Title: "秒杀 <b>50%</b> 🎉", Stock: 8, Total: 10, PriceCents: 990, ExternalRef: new("Ref-é"), Paused: true,
			BeginTime: at(1), EndTime: new(at(59)), PayWithinSeconds: new(int64(600)),
			MaxAttempts: 1, LastOrderAt: new(at(5)), CreatedAt: at(0), UpdatedAt: at(2),
		},
	}, vouchers.Items)

	order := func(n int, user string, status sale.Status, paymentRef *string, paidAt *time.Time) sale.Order {
		return sale.Order{
			ID: fmt.Sprint("0s3n1c9x00000000000", n), UserID: user, VoucherID: 1, Status: status, Version: 1, Attempts: 1, PriceCents: 990,
			PaymentRef: paymentRef, PaidAt: paidAt, ExpiresAt: new(at(10 + n)), CreatedAt: at(n), UpdatedAt: at(20 + n),
		}
	}
	orders, err := store.ListOrders(ctx, sale.OrderQuery{VoucherID: 1, Limit: 10})
	require.NoError(t, err)
	assert.Equal(t, []sale.Order{
		order(5, "张三", sale.Refunded, new("pay-5"), new(at(7))),
		order(4, `o'\`, sale.Expired, nil, nil),
		order(3, "a ", sale.Cancelled, nil, nil),
		order(2, "A", sale.Paid, new("pay-2"), new(at(6))),
		order(1, "a", sale.Unpaid, nil, nil),
	}, orders.Items)
}
