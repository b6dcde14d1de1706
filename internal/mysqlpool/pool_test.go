package mysqlpool_test

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/mysqlpool"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) { testenv.Main(m) }

func open(t *testing.T, dsn string, size int, trustFor time.Duration) *sql.DB {
	t.Helper()
	pool, err := mysqlpool.Open(mysqlpool.Config{
		DSN: dsn, Size: size, Isolation: "READ COMMITTED", Timeout: patience, LockWait: 7 * time.Second,
		TrustFor: trustFor, Logger: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, pool.Close()) })
	return pool
}

func run(t *testing.T, server *testenv.MySQL, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		require.NoError(t, server.Exec(t.Context(), statement), statement)
	}
}

// warm leaves n idle connections in the pool.
func warm(t *testing.T, pool *sql.DB, n int) {
	t.Helper()
	for range n {
		conn, err := pool.Conn(t.Context())
		require.NoError(t, err)
		require.NoError(t, conn.PingContext(t.Context()))
		defer conn.Close()
	}
}

func sessionsIn(t require.TestingT, server *testenv.MySQL, database string) (n int) {
	count, err := server.Value(context.Background(), "SELECT COUNT(*) FROM information_schema.processlist WHERE db = '"+database+"'")
	require.NoError(t, err)
	_, err = fmt.Sscan(count, &n)
	require.NoError(t, err)
	return n
}

func TestAPoolFollowsThePrimary(t *testing.T) {
	t.Parallel()
	var servers [2]*testenv.MySQL
	for i := range servers {
		servers[i] = testenv.Own(t, testenv.StartDatabaseServer, testenv.MySQLOptions{NoSync: true})
		run(t, servers[i], "CREATE DATABASE shop", "CREATE TABLE shop.place (server INT)", fmt.Sprintf("INSERT INTO shop.place VALUES (%d)", i))
	}
	name := testenv.Own(t, faultnet.StartRelay, servers[0].Addr)
	dsn := "root@tcp(" + name.Addr + ")/shop" // whom read_only does not stop from writing

	primary := 0
	switchOver := func(t *testing.T) {
		run(t, servers[primary], "SET GLOBAL read_only = ON")
		primary = 1 - primary
		run(t, servers[primary], "SET GLOBAL read_only = OFF")
		name.Point(servers[primary].Addr)
	}
	const where = "SELECT server FROM place LIMIT 1"

	for use, ask := range map[string]func(*sql.DB) (int, error){
		"a read": func(pool *sql.DB) (server int, err error) { return server, pool.QueryRow(where).Scan(&server) },
		"a write": func(pool *sql.DB) (int, error) {
			result, err := pool.Exec("UPDATE place SET server = 1 WHERE server = 1")
			if err != nil {
				return 0, err
			}
			matched, err := result.RowsAffected()
			return int(matched), err
		},
		"a transaction": func(pool *sql.DB) (server int, err error) {
			tx, err := pool.Begin()
			if err != nil {
				return 0, err
			}
			require.NoError(t, tx.QueryRow(where).Scan(&server))
			return server, tx.Commit()
		},
	} {
		t.Run("at once for "+use, func(t *testing.T) {
			pool := open(t, dsn, 5, 0)
			warm(t, pool, 5)
			switchOver(t)
			for range 6 {
				server, err := ask(pool)
				require.NoError(t, err)
				require.Equal(t, primary, server)
			}
		})
	}

	t.Run("when its trust runs out", func(t *testing.T) {
		pool := open(t, dsn, 1, 100*time.Millisecond)
		warm(t, pool, 1)
		switchOver(t)
		require.Eventually(t, func() bool {
			var server int
			return pool.QueryRow(where).Scan(&server) == nil && server == primary
		}, patience, 10*time.Millisecond)
	})

	t.Run("when nobody uses it", func(t *testing.T) {
		pool := open(t, dsn, 5, 0)
		warm(t, pool, 5)
		switchOver(t)
		require.Eventually(t, func() bool { return pool.Stats().MaxIdleTimeClosed == 5 }, patience, 10*time.Millisecond)
	})

	t.Run("and gives no answer while there is none", func(t *testing.T) {
		pool := open(t, dsn, 5, 0)
		warm(t, pool, 5)
		run(t, servers[primary], "SET GLOBAL read_only = ON")
		connections := func() (n int) {
			db, err := sql.Open("mysql", servers[primary].DSN(""))
			require.NoError(t, err)
			defer db.Close()
			require.NoError(t, db.QueryRow("SHOW GLOBAL STATUS LIKE 'Connections'").Scan(new(string), &n))
			return n
		}
		before, began := connections(), time.Now()
		for range 200 {
			err := pool.QueryRow(where).Scan(new(int))
			require.ErrorIs(t, err, mysqlpool.ErrNotPrimary)
			require.True(t, mysqlpool.IsAway(err))
		}
		assert.LessOrEqual(t, float64(connections()-before), 2+20*time.Since(began).Seconds(), "dials")
	})
}

func TestAConnectionThatSaysItsServerIsAwayIsNotUsedAgain(t *testing.T) {
	pool := open(t, testenv.Database(t), 1, 0)
	session := func() (id int) {
		require.NoError(t, pool.QueryRow("SELECT CONNECTION_ID()").Scan(&id))
		return id
	}
	for number, isAway := range map[int]bool{1047: true, 9001: true, 1213: false, 1146: false} {
		before := session()
		_, err := pool.Exec(fmt.Sprintf("SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = %d", number))
		require.Error(t, err)
		assert.Equal(t, isAway, session() != before, number)
	}
}

func TestSessionsThatOutliveTheirConnectionsCountAgainstThePool(t *testing.T) {
	t.Parallel()
	const size = 3
	pair := testenv.Own(t, testenv.StartReplicatedMySQL, testenv.ReplicatedMySQLOptions{SemiSync: true, NoSync: true})
	run(t, pair.Primary(), "CREATE DATABASE shop", "CREATE TABLE shop.numbers (n INT PRIMARY KEY)")
	pool := open(t, pair.Primary().DSN("shop"), size, 0)
	insert := func(ctx context.Context, n int) error {
		_, err := pool.ExecContext(ctx, "INSERT INTO numbers VALUES (?)", n)
		return err
	}
	require.NoError(t, pair.StallReplica(t.Context()))

	// Each slot is left to a commit that its client has given up on.
	for n := range size {
		ctx, hangUp := context.WithCancel(t.Context())
		var client sync.WaitGroup
		client.Go(func() { assert.ErrorIs(t, insert(ctx, n), context.Canceled) })
		require.Eventually(t, func() bool {
			stalled, err := pair.StalledCommits(ctx)
			return err == nil && stalled == n+1
		}, patience, 10*time.Millisecond)
		hangUp()
		client.Wait()
	}

	for n := range 2 * mysqlpool.SpareSessions {
		ctx, cancel := context.WithTimeout(t.Context(), 120*time.Millisecond)
		assert.True(t, mysqlpool.IsAway(insert(ctx, 100+n)))
		cancel()
	}
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Equal(t, size, sessionsIn(t, pair.Primary(), "shop"))
	}, patience, 10*time.Millisecond)

	waiting := make(chan error)
	go func() { waiting <- insert(t.Context(), 1000) }()
	require.NoError(t, pair.ResumeReplica(t.Context()))
	require.NoError(t, <-waiting)
	var stored string
	require.NoError(t, pool.QueryRow("SELECT GROUP_CONCAT(n ORDER BY n) FROM numbers").Scan(&stored))
	assert.Equal(t, "0,1,2,1000", stored)
}

func TestNeitherTheServersDefaultsNorTheDSNChangeASession(t *testing.T) {
	t.Parallel()
	server := testenv.Own(t, testenv.StartDatabaseServer, testenv.MySQLOptions{NoSync: true})
	run(t, server, "CREATE DATABASE shop", "CREATE USER app", "GRANT ALL ON shop.* TO app")
	version, err := server.Value(t.Context(), "SELECT VERSION()")
	require.NoError(t, err)

	// Each variable, with a value that would do harm and the one that is needed.
	variables := map[string][2]string{
		"autocommit": {"0", "1"}, "completion_type": {"'RELEASE'", "NO_CHAIN"}, "time_zone": {"'+08:00'", "+00:00"},
		"sql_mode": {"'ANSI_QUOTES'", "STRICT_ALL_TABLES"}, "unique_checks": {"0", "1"}, "sql_auto_is_null": {"1", "0"},
		"sql_select_limit": {"1", "18446744073709551615"}, "sql_big_selects": {"0", "1"}, "sql_safe_updates": {"1", "0"},
		"wait_timeout": {"999", "4"}, "net_read_timeout": {"999", "4"}, "net_write_timeout": {"999", "4"},
		"innodb_lock_wait_timeout": {"999", "7"}, "lock_wait_timeout": {"999", "7"},
	}
	if strings.Contains(version, "MariaDB") {
		variables["tx_isolation"], variables["tx_read_only"] = [2]string{"'SERIALIZABLE'", "READ-COMMITTED"}, [2]string{"1", "0"}
		variables["max_statement_time"], variables["check_constraint_checks"] = [2]string{"9", "0"}, [2]string{"0", "1"}
		variables["idle_transaction_timeout"] = [2]string{"999", "0"}
	} else {
		variables["transaction_isolation"], variables["transaction_read_only"] = [2]string{"'SERIALIZABLE'", "READ-COMMITTED"}, [2]string{"1", "0"}
		variables["max_execution_time"] = [2]string{"9000", "0"}
	}
	defaults := []string{"GLOBAL init_connect = 'SET autocommit = 0'"}
	for name, values := range variables {
		defaults = append(defaults, "GLOBAL "+name+" = "+values[0])
	}
	run(t, server, "SET "+strings.Join(defaults, ", "))

	pool := open(t, "app@tcp("+server.Addr+")/shop?AUTOCOMMIT=0&Sql_Select_Limit=1&timeTruncate=1h", 1, 0)
	for name, values := range variables {
		var got string
		require.NoError(t, pool.QueryRow("SELECT @@session."+name).Scan(&got))
		assert.Equal(t, values[1], got, name)
	}
	var sent string
	require.NoError(t, pool.QueryRow("SELECT ?", time.Date(2031, 1, 2, 3, 4, 5, 6000, time.UTC)).Scan(&sent))
	assert.Equal(t, "2031-01-02 03:04:05.000006", sent)
}

func TestAServerThatHasVanishedIsLeftBeforeTheStatementsDeadline(t *testing.T) {
	t.Parallel()
	dsn, server := testenv.Database(t), testenv.SharedMySQL(t)
	wire := testenv.Own(t, faultnet.StartTripwire, server.Addr)
	pool := open(t, strings.Replace(dsn, server.Addr, wire.Addr, 1), 1, 0)
	warm(t, pool, 1)

	fired := wire.Arm("@@global.read_only", faultnet.HangReply)
	ctx, cancel := context.WithTimeout(t.Context(), patience/2)
	defer cancel()
	require.NoError(t, pool.QueryRowContext(ctx, "SELECT 1").Scan(new(int)))
	<-fired
}
