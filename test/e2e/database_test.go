package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

// shopOn returns a shop with no instances, on a server of the test's own.
func shopOn(t *testing.T, server *testenv.MySQL, more ...settings) *shop {
	t.Helper()
	database := "shop_" + rand.Text()
	require.NoError(t, server.Exec(t.Context(), "CREATE DATABASE "+database))
	return connect(t, merged(testenv.Settings(t), baseSettings, settings{"SECKILL_MYSQL_DSN": server.DSN(database)}, merged(more...)))
}

// otherSessions counts the sessions in the shop's database, but for the one that asks.
func (s *shop) otherSessions() int {
	s.db.SetMaxOpenConns(1)
	return s.count("SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()")
}

func weakSetting(name string) string { return `seckill_mysql_weak_setting{setting="` + name + `"}` }

func TestSwitchoverLeavesNoAnswerToTheOldPrimary(t *testing.T) {
	t.Parallel()
	pair := testenv.Own(t, testenv.StartReplicatedMySQL, testenv.ReplicatedMySQLOptions{SemiSync: true, NoSync: true})
	name := testenv.Own(t, faultnet.StartRelay, pair.Primary().Addr)

	for _, lock := range []string{"redis", "mysql-unique", "mysql-optimistic", "mysql-row"} {
		old := pair.Primary()
		s := shopOn(t, old, settings{"SECKILL_LOCK": lock})
		byName := settings{"SECKILL_MYSQL_DSN": strings.Replace(s.settings["SECKILL_MYSQL_DSN"], old.Addr, name.Addr, 1)}
		seller, reader := s.start(byName), s.start(byName)
		v := seller.newVoucher(1)
		first := seller.newOrder("first", v)
		assertOnly(t, crowd(40, func(int) reply { return reader.get(admin, first.path()) }), ok)
		reader.audit(v)

		// The old primary keeps the rows of this moment.
		require.NoError(t, pair.SwitchOver(t.Context()))
		name.Point(pair.Primary().Addr)
		require.NoError(t, pair.Replica().Exec(t.Context(), "STOP REPLICA SQL_THREAD"))
		expect(t, ok, persist(func() reply { return seller.cancel(first) }))
		o := decode[order](t, created, persist(func() reply { return seller.buy("owner", v) }))

		assert.Equal(t, o.ID, expect(t, "already_ordered", persist(func() reply { return reader.buy("owner", v) })).orderID(), lock)
		expect(t, ok, reader.get(user("owner"), o.path()))
		assert.Equal(t, 2, reader.audit(v).Orders, lock)
		await(t, "every pool has left the old primary", func() bool { return s.otherSessions() == 0 })

		require.NoError(t, pair.ResumeReplica(t.Context()))
		require.NoError(t, seller.Terminate())
		require.NoError(t, reader.Terminate())
	}
}

func TestStalledCommitsGiveNoWrongRefusalAndTakeBoundedSessions(t *testing.T) {
	t.Parallel()
	const conns, spare = 6, 12
	pair := testenv.Own(t, testenv.StartReplicatedMySQL, testenv.ReplicatedMySQLOptions{SemiSync: true})
	s := shopOn(t, pair.Primary(), settings{"SECKILL_ORDER_TIMEOUT": "1s", "SECKILL_MYSQL_MAX_CONNS": fmt.Sprint(conns)})
	s.start()
	s.start()
	var unpaid []order
	for i, v := 0, s.a.newVoucher(100); i < 5*conns; i++ {
		unpaid = append(unpaid, decode[order](t, created, persist(func() reply { return s.a.buy(buyer(i), v) })))
	}
	await(t, "the settings are checked", func() bool { _, found := s.a.metrics()[weakSetting("sync_binlog")]; return found })
	assert.NotContains(t, s.a.Log(), "weakens durability")

	ending := s.a.newVoucher(5, fields{"end_time": time.Now().Add(3 * time.Second)})
	require.NoError(t, pair.StallReplica(t.Context()))
	expect(t, "outcome_unknown", s.a.buy("ann", ending))
	s.b.awaitState(ending, "ended")
	for _, instance := range []client{s.a, s.b} {
		r := instance.buy("ann", ending)
		assert.True(t, r.meansTryAgain(), "a buyer whose order is committing was told %s", r.Outcome)
	}
	await(t, "readiness names the stall", func() bool {
		return strings.Contains(s.b.get(nobody, "/readyz").Problem.Detail, "commits are stalled")
	})

	require.NoError(t, s.b.Terminate())
	for wave := range len(unpaid) / conns {
		assertOnly(t, crowd(conns, func(i int) reply { return s.a.pay(unpaid[wave*conns+i], "receipt") }), "outcome_unknown", "unavailable")
		assert.LessOrEqual(t, s.otherSessions(), conns+spare)
	}

	require.NoError(t, pair.ResumeReplica(t.Context()))
	again := expect(t, "already_ordered", persist(func() reply { return s.a.buy("ann", ending) }))
	assert.Equal(t, s.books(ending).orderOf["ann"], again.orderID())
	require.NoError(t, s.a.WaitReady(t.Context()))
}

func TestServerSettingsAreObeyedRefusedOrReported(t *testing.T) {
	t.Parallel()
	server := testenv.Own(t, testenv.StartDatabaseServer, testenv.MySQLOptions{NoSync: true, Args: []string{"--log-bin=binlog"}})
	set := func(assignments string) { require.NoError(t, server.Exec(t.Context(), "SET GLOBAL "+assignments)) }
	s := shopOn(t, server)
	c := s.start()

	t.Run("weak durability is reported once", func(t *testing.T) {
		c := c.in(t)
		for _, setting := range []string{"innodb_flush_log_at_trx_commit", "sync_binlog"} {
			assert.Equal(t, "WARN", c.awaitLog("setting", setting)["level"])
			assert.EqualValues(t, 1, c.metrics()[weakSetting(setting)])
		}
		set("sync_binlog = 1")
		await(t, "the next check", func() bool { return c.metrics()[weakSetting("sync_binlog")] == 0 })
		assert.Equal(t, 2, strings.Count(c.Log(), "weakens durability"))
	})

	t.Run("readiness writes nothing", func(t *testing.T) {
		logSize := func() int64 {
			log, err := os.Stat(filepath.Join(server.Dir, "data", "binlog.000001"))
			require.NoError(t, err)
			return log.Size()
		}
		before := logSize()
		expect(t, ok, c.in(t).get(nobody, "/readyz"))
		assert.Equal(t, before, logSize())
	})

	t.Run("a read-only server is named", func(t *testing.T) {
		set("read_only = ON")
		defer set("read_only = OFF")
		assert.Contains(t, expect(t, "unavailable", c.in(t).get(nobody, "/readyz?exclude=lock")).Problem.Detail, "read-only")
		assert.Contains(t, fail(t, merged(s.settings, settings{"SECKILL_STARTUP_TIMEOUT": "200ms"})), "read_only")
		assert.Contains(t, succeed(t, s.settings, "migrate", "status"), "schema version")
	})

	t.Run("a missing table is not ready", func(t *testing.T) {
		s.exec("RENAME TABLE voucher_order TO elsewhere")
		defer s.exec("RENAME TABLE elsewhere TO voucher_order")
		await(t, "readiness names the error", func() bool {
			return strings.Contains(c.in(t).get(nobody, "/readyz").Problem.Detail, "1146")
		})
	})

	t.Run("defaults of a session do not matter", func(t *testing.T) {
		const hostile = "autocommit = %s, GLOBAL completion_type = %s, GLOBAL sql_safe_updates = %s, GLOBAL sql_select_limit = %s"
		for _, lock := range []string{"redis", "mysql-row"} {
			s := shopOn(t, server, settings{"SECKILL_LOCK": lock})
			set(fmt.Sprintf(hostile, "0", "'RELEASE'", "1", "1"))
			c := s.start()
			v := c.newVoucher(2)
			expect(t, ok, c.pay(c.newOrder("ann", v), "receipt"))
			c.newOrder("bob", v)
			expect(t, "already_ordered", c.buy("bob", v))
			set(fmt.Sprintf(hostile, "1", "DEFAULT", "DEFAULT", "DEFAULT"))
			assert.Len(t, s.books(v).orderOf, 2)
		}
	})

	t.Run("binlog_format=STATEMENT stops start-up", func(t *testing.T) {
		set("binlog_format = 'STATEMENT'")
		assert.Contains(t, fail(t, s.settings), "binlog_format=ROW")
	})
}
