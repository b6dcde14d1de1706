package e2e

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/loadtest/auditor"
)

type settings = map[string]string

// baseSettings give an order long enough that a slow machine cannot time it out.
var baseSettings = settings{
	"SECKILL_ORDER_TIMEOUT": "30s", "SECKILL_PAYMENT_TOKEN": paymentToken, "SECKILL_SUPPORT_TOKEN": supportToken,
	"SECKILL_MERCHANT_TOKEN": merchantToken, "SECKILL_READER_TOKEN": readerToken,
	"SECKILL_DATA_KEY": "the data key of the tests, and of nothing else", "SECKILL_TRUST_CLAIMS_HEADER": "on",
}

// merged returns one map, in which later entries win.
func merged[M ~map[string]V, V any](layers ...M) M {
	all := M{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

// anywhere starts one instance: on real servers, or else the embedded demo.
func anywhere(t *testing.T, more ...settings) client {
	t.Helper()
	return newClient(t, testenv.ServeAnywhere(t, merged(baseSettings, merged(more...))))
}

// A shop is some instances, and the test's own connections to their stores.
type shop struct {
	a, b client // the first instance and the last

	t        *testing.T
	settings settings
	db       *sql.DB
	redis    *redis.Client
}

// newShop starts instances on an empty database, for this test alone.
func newShop(t *testing.T, instances int, more ...settings) *shop {
	t.Helper()
	s := connect(t, merged(testenv.Settings(t), baseSettings, merged(more...)))
	for range instances {
		s.start()
	}
	return s
}

func connect(t *testing.T, env settings) *shop {
	t.Helper()
	db, err := sql.Open("mysql", env["SECKILL_MYSQL_DSN"])
	require.NoError(t, err)
	options, err := redis.ParseURL(env["SECKILL_REDIS_URL"])
	require.NoError(t, err)
	s := &shop{t: t, settings: env, db: db, redis: redis.NewClient(options)}
	t.Cleanup(func() { assert.NoError(t, errors.Join(s.db.Close(), s.redis.Close())) })
	return s
}

// beside returns the shop with a connection to the MySQL that has a voucher's rows, past any vtgate.
func (s *shop) beside(voucherID int64) *shop {
	s.t.Helper()
	return connect(s.t, merged(s.settings, settings{"SECKILL_MYSQL_DSN": testenv.BesideVoucher(s.t, s.settings["SECKILL_MYSQL_DSN"], voucherID)}))
}

func (s *shop) besideFeed() *shop {
	s.t.Helper()
	return connect(s.t, merged(s.settings, settings{"SECKILL_MYSQL_DSN": testenv.BesideFeed(s.t, s.settings["SECKILL_MYSQL_DSN"])}))
}

// usableLocks leaves out those that Vitess refuses.
func usableLocks(locks ...string) []string {
	return slices.DeleteFunc(locks, func(lock string) bool { return testenv.OnVitess() && strings.HasPrefix(lock, "mysql-") })
}

// start adds an instance, whose settings may differ from the shop's.
func (s *shop) start(more ...settings) client {
	s.t.Helper()
	return s.add(testenv.Serve(s.t, s.settings, merged(more...)))
}

func (s *shop) add(instance *testenv.Service) client {
	if s.b = newClient(s.t, instance); s.a.Service == nil {
		s.a = s.b
	}
	return s.b
}

// mysqlThrough is the setting that sends an instance to MySQL by way of a proxy.
func (s *shop) mysqlThrough(proxyAddr string) settings {
	dsn := strings.Replace(s.settings["SECKILL_MYSQL_DSN"], testenv.DatabaseAddr(s.t), proxyAddr, 1)
	return settings{"SECKILL_MYSQL_DSN": dsn}
}

func (s *shop) startBehindTripwire(more ...settings) *faultnet.Tripwire {
	s.t.Helper()
	wire := testenv.Own(s.t, faultnet.StartTripwire, testenv.DatabaseAddr(s.t))
	s.start(s.mysqlThrough(wire.Addr), merged(more...))
	return wire
}

// either spreads numbered requests over the two instances.
func (s *shop) either(i int) client { return [2]client{s.a, s.b}[i%2] }

func (s *shop) exec(statement string, args ...any) {
	s.t.Helper()
	_, err := s.db.ExecContext(s.t.Context(), statement, args...)
	require.NoError(s.t, err)
}

func (s *shop) count(query string, args ...any) (n int) {
	s.t.Helper()
	require.NoError(s.t, s.db.QueryRowContext(s.t.Context(), query, args...).Scan(&n))
	return n
}

// books are a voucher's rows, read from the tables and not from the service.
type books struct {
	stock, total int
	orderOf      map[string]string // order IDs by user
}

// books also checks that nothing is oversold and that nobody has two orders.
func (s *shop) books(v voucher) books {
	s.t.Helper()
	stored, err := auditor.SQL{DB: s.db}.Read(s.t.Context(), v.ID)
	require.NoError(s.t, err)
	b := books{stock: int(stored.Stock), total: int(stored.Total), orderOf: map[string]string{}}
	live := 0
	for _, o := range stored.Orders {
		require.Empty(s.t, b.orderOf[o.UserID], "user %q has two orders", o.UserID)
		b.orderOf[o.UserID] = o.ID
		if o.Status == "unpaid" || o.Status == "paid" {
			live++
		}
	}
	require.GreaterOrEqual(s.t, b.stock, 0, "stock")
	require.Equal(s.t, b.total, b.stock+live, "stock %d and %d live orders must make the total", b.stock, live)
	return b
}

// lockOwner is the value of a buyer's lock in Redis, or "" if it is free.
func (s *shop) lockOwner(userID string, v voucher) string {
	s.t.Helper()
	owner, err := s.redis.Get(s.t.Context(), lockKey(userID, v)).Result()
	if !errors.Is(err, redis.Nil) {
		require.NoError(s.t, err)
	}
	return owner
}

func (s *shop) awaitLock(userID string, v voucher) {
	s.t.Helper()
	await(s.t, userID+" holds a lock", func() bool { return s.lockOwner(userID, v) != "" })
}

func lockName(userID string, v voucher) string { return fmt.Sprintf("order:%d:%s", v.ID, userID) }
func lockKey(userID string, v voucher) string  { return "seckill:lock:" + lockName(userID, v) }

// A heldRow is locked by the test, so that transactions line up behind it.
type heldRow struct {
	shop    *shop
	tx      *sql.Tx
	mention string // a regular expression for the statements that name this row
}

func (s *shop) holdVoucher(v voucher) heldRow {
	s.t.Helper()
	return s.hold(v.ID, "voucher", v.ID, fmt.Sprintf(`voucher.* id (= %d |IN [(]%[1]d[)])`, v.ID))
}

func (s *shop) holdOrder(o order) heldRow {
	s.t.Helper()
	return s.hold(o.VoucherID, "voucher_order", o.ID, o.ID)
}

func (s *shop) hold(voucherID int64, table string, id any, mention string) heldRow {
	s.t.Helper()
	tx, err := s.beside(voucherID).db.BeginTx(s.t.Context(), nil) // rolled back when the test ends
	require.NoError(s.t, err)
	require.NoError(s.t, tx.QueryRow("SELECT 1 FROM "+table+" WHERE id = ? FOR UPDATE", id).Scan(new(int)))
	return heldRow{shop: s, tx: tx, mention: mention}
}

// awaitWaiters watches the server until n statements are stuck behind the row.
func (h heldRow) awaitWaiters(n int) {
	h.shop.t.Helper()
	await(h.shop.t, fmt.Sprint(n, " statements wait for the row"), func() bool {
		waiting, err := testenv.CountRunning(h.shop.t, h.shop.db, "info REGEXP ? AND info LIKE '%UPDATE%'", h.mention)
		require.NoError(h.shop.t, err)
		return waiting >= n
	})
}

func (h heldRow) release() {
	h.shop.t.Helper()
	require.NoError(h.shop.t, h.tx.Commit())
}
