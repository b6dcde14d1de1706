package mysqllock

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/locktest"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/migrations"
)

const (
	longTTL      = 50 * time.Second // outlasts patience
	patience     = 20 * time.Second
	pollInterval = 20 * time.Millisecond
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A kind is one of the three locks, by the name of its table.
type kind string

const (
	unique     kind = "lock_unique"
	optimistic kind = "lock_optimistic"
	row        kind = "lock_row"
)

func (k kind) new(dsn string, ttl time.Duration, logger *slog.Logger) (lock.Backend, error) {
	switch k {
	case unique:
		return NewUnique(dsn, ttl, logger)
	case optimistic:
		return NewOptimistic(dsn, ttl, logger)
	default:
		return NewRow(dsn, ttl, logger)
	}
}

func (k kind) open(t *testing.T, dsn string, ttl time.Duration) lock.Backend {
	t.Helper()
	b, err := k.new(dsn, ttl, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	return b
}

func (k kind) count(ctx context.Context, db *sql.DB) (n int, err error) {
	err = db.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+string(k)).Scan(&n)
	return n, err
}

func forEach(t *testing.T, test func(t *testing.T, k kind, dsn string, db *sql.DB), kinds ...kind) {
	t.Helper()
	dsn, db := migrated(t)
	var running sync.WaitGroup // t.Parallel would run only as many as there are cores
	for _, k := range kinds {
		running.Go(func() { t.Run(string(k), func(t *testing.T) { test(t, k, dsn, db) }) })
	}
	running.Wait()
}

func migrated(t *testing.T) (dsn string, db *sql.DB) {
	t.Helper()
	dsn = testenv.Database(t)
	require.NoError(t, migrations.Up(t.Context(), dsn))
	db, err := sql.Open("mysql", dsn)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return dsn, db
}

func parse(t *testing.T, dsn string) *mysql.Config {
	t.Helper()
	config, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	return config
}

// withSession returns dsn with session variables.
func withSession(t *testing.T, dsn string, variables map[string]string) string {
	t.Helper()
	config := parse(t, dsn)
	config.Params = variables
	return config.FormatDSN()
}

func take(t *testing.T, b lock.Backend, name string) lock.Lease {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	lease, err := b.Acquire(ctx, name)
	require.NoError(t, err)
	t.Cleanup(func() { _ = lease.Release(context.Background()) }) // the test may have done so
	return lease
}

func TestConformance(t *testing.T) {
	for _, k := range []kind{unique, optimistic, row} {
		t.Run(string(k), func(t *testing.T) {
			t.Parallel()
			var db *sql.DB
			locktest.Run(t, locktest.Subject{
				Offers: locktest.Offers{Processes: true, Fencing: true},
				Setup: func(t *testing.T) locktest.Site {
					var dsn string
					dsn, db = migrated(t)
					// The server never crashes here, so 120,000 commits need not wait for the disk.
					require.NoError(t, testenv.SharedMySQL(t).Exec(t.Context(), "SET GLOBAL innodb_flush_log_at_trx_commit = 0"))
					dsn = withSession(t, dsn, map[string]string{"sql_log_bin": "0"})
					return locktest.Site{Addrs: []string{parse(t, dsn).Addr}, Detail: dsn}
				},
				Open: func(site locktest.Site, ttl time.Duration, logger *slog.Logger) (lock.Backend, error) {
					config := parse(t, site.Detail)
					config.Addr = site.Addrs[0]
					return k.new(config.FormatDSN(), ttl, logger)
				},
				Records: func(ctx context.Context, _ locktest.Site) (int, error) { return k.count(ctx, db) },
				ClaimRequest: func(string) string {
					if k == row {
						return "FOR UPDATE NOWAIT"
					}
					return "INSERT INTO " + string(k)
				},
			})
		})
	}
}

func TestADeadHoldersRowIsSweptAndALiveOnesIsNot(t *testing.T) {
	t.Parallel()
	forEach(t, func(t *testing.T, k kind, dsn string, db *sql.DB) {
		live := take(t, k.open(t, dsn, longTTL), "live")
		hasty := k.open(t, dsn, time.Second)
		take(t, hasty, "dead")
		require.Eventually(t, func() bool {
			n, err := k.count(t.Context(), db)
			return err == nil && n == 1
		}, patience, pollInterval)
		require.NoError(t, live.Renew(t.Context()))
		_, err := hasty.TryAcquire(t.Context(), "live")
		require.ErrorIs(t, err, lock.ErrHeld)
	}, unique, optimistic, row)
}

// The session variable timestamp stops MySQL's clock. While it stands still, a
// renewal writes the value that is already there.
func TestOnlyMySQLsClockEndsALease(t *testing.T) {
	t.Parallel()
	forEach(t, func(t *testing.T, k kind, dsn string, _ *sql.DB) {
		at := func(second, zone string) lock.Backend {
			return k.open(t, withSession(t, dsn, map[string]string{"timestamp": second, "time_zone": zone}), 10*time.Second)
		}
		first := take(t, at("1000000000", "'-12:00'"), "name")
		require.NoError(t, first.Renew(t.Context()))
		_, err := at("1000000009", "'+12:00'").TryAcquire(t.Context(), "name")
		require.ErrorIs(t, err, lock.ErrHeld)
		_, err = at("1000000010", "'-12:00'").TryAcquire(t.Context(), "name")
		require.NoError(t, err)
		require.ErrorIs(t, first.Release(t.Context()), lock.ErrLost)
	}, unique, optimistic)
}

// Rivals for a name whose row keeps vanishing meet deadlocks and missing rows.
// The DSN asks for settings that would make matters worse.
func TestACrowdOnFewNamesSeesOnlyHeld(t *testing.T) {
	forEach(t, func(t *testing.T, k kind, dsn string, _ *sql.DB) {
		dsn = withSession(t, dsn, map[string]string{"autocommit": "0"})
		backends := []lock.Backend{k.open(t, dsn, longTTL), k.open(t, dsn, longTTL)}
		var holders [3]atomic.Int64
		var grants atomic.Int64
		var crowd sync.WaitGroup
		for i := range 300 {
			crowd.Go(func() {
				for range 5 {
					lease, err := backends[i%2].TryAcquire(t.Context(), fmt.Sprint("name", i%3))
					if errors.Is(err, lock.ErrHeld) || !assert.NoError(t, err) {
						continue
					}
					grants.Add(1)
					assert.EqualValues(t, 1, holders[i%3].Add(1), "holders at once")
					assert.NoError(t, lease.Renew(t.Context()))
					holders[i%3].Add(-1)
					assert.NoError(t, lease.Release(t.Context()))
				}
			})
		}
		crowd.Wait()
		require.Greater(t, grants.Load(), int64(len(holders)))
	}, unique, optimistic, row)
}

func TestAFailedReleaseIsFinishedLater(t *testing.T) {
	t.Parallel()
	forEach(t, func(t *testing.T, k kind, dsn string, _ *sql.DB) {
		config := parse(t, dsn)
		proxy := testenv.Own(t, faultnet.StartProxy, config.Addr)
		config.Addr = proxy.Addr
		holder := take(t, k.open(t, config.FormatDSN(), longTTL), "name")
		proxy.Cut()
		require.Error(t, holder.Release(t.Context()))
		require.NoError(t, proxy.Heal())
		take(t, k.open(t, dsn, longTTL), "name")
	}, unique, optimistic, row)
}

func TestAnOvertakenHolderGetsNoToken(t *testing.T) {
	t.Parallel()
	forEach(t, func(t *testing.T, k kind, dsn string, _ *sql.DB) {
		old, _ := take(t, k.open(t, dsn, time.Second), "name").(lock.Fencer)
		take(t, k.open(t, dsn, longTTL), "name")
		_, err := old.Fence(t.Context())
		require.ErrorIs(t, err, lock.ErrLost)
	}, unique, optimistic, row)
}

func TestAFullRowPoolMakesCallersWaitAndStillServesHolders(t *testing.T) {
	dsn, _ := migrated(t)
	b := row.open(t, dsn, longTTL)
	var last lock.Lease
	for i := range RowCapacity {
		last = take(t, b, fmt.Sprint(i))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*pollInterval)
	defer cancel()
	_, err := b.TryAcquire(ctx, "one more")
	require.Equal(t, context.DeadlineExceeded, err)

	require.NoError(t, b.Ping(t.Context()))
	_, err = last.(lock.Fencer).Fence(t.Context())
	require.NoError(t, err)
	require.NoError(t, last.Release(t.Context()))
	take(t, b, "one more")
}

// A rival that saw no row a moment ago will insert one.
func TestARivalsInsertDoesNotWaitForTheRowsHolder(t *testing.T) {
	dsn, db := migrated(t)
	take(t, row.open(t, dsn, longTTL), "name")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	_, err := db.ExecContext(ctx, "INSERT INTO lock_row (name, created_at) VALUES ('name', UTC_TIMESTAMP())")
	require.True(t, hasErrorNumber(err, duplicateKey), err)
}

func TestFaultsOfSetUpAreNamed(t *testing.T) {
	unmigrated := testenv.Database(t)
	for _, k := range []kind{unique, optimistic, row} {
		_, err := k.new("not a DSN", time.Second, nil)
		require.ErrorContains(t, err, "DSN")

		b := k.open(t, unmigrated, time.Second)
		require.ErrorContains(t, b.Ping(t.Context()), string(k))
		_, err = b.TryAcquire(t.Context(), strings.Repeat("n", lock.MaxNameBytes+1))
		require.ErrorIs(t, err, lock.ErrBadName)
	}
}
