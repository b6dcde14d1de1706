package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
)

const redisDatabases = 2048

// Each shared server starts when a test first asks for it.
var (
	sharedMySQL     = share(StartDatabaseServer, MySQLOptions{})
	sharedRedis     = share(StartRedis, RedisOptions{Args: []string{"--databases", strconv.Itoa(redisDatabases)}})
	sharedZooKeeper = share(StartZooKeeper, ZooKeeperOptions{})
	sharedEtcd      = share(StartEtcd, EtcdOptions{})

	lastRedisDatabase atomic.Int64

	shared struct {
		sync.Mutex
		inRun   bool
		servers []Server
	}
)

// Main is the whole of a TestMain: it runs the tests, stops the shared servers
// and exits.
func Main(m *testing.M) { os.Exit(Run(m)) }

// Run is [Main] for a TestMain that has more to do. It returns the exit status.
func Run(m *testing.M) int {
	shared.Lock()
	shared.inRun = true
	shared.Unlock()

	status := m.Run()

	shared.Lock()
	defer shared.Unlock()
	if err := stopAll(shared.servers); err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		return 1
	}
	return status
}

func share[Options any, S Server](start func(context.Context, Options) (S, error), options Options) func() (S, error) {
	return sync.OnceValues(func() (server S, err error) {
		shared.Lock()
		inRun := shared.inRun
		shared.Unlock()
		if !inRun {
			return server, errors.New("a shared server needs `func TestMain(m *testing.M) { testenv.Main(m) }` to stop it")
		}
		if server, err = start(context.Background(), options); err == nil {
			shared.Lock()
			defer shared.Unlock()
			shared.servers = append(shared.servers, server)
		}
		return server, err
	})
}

func stopAll[S Server](servers []S) (err error) {
	for _, server := range servers {
		err = errors.Join(err, server.Stop())
	}
	return err
}

func need[S any](t testing.TB, get func() (S, error)) S {
	t.Helper()
	server, err := get()
	Require(t, err)
	return server
}

// StartDatabaseServer starts MySQL, or MariaDB under SECKILL_TEST_DB=mariadb.
func StartDatabaseServer(ctx context.Context, options MySQLOptions) (*MySQL, error) {
	switch name := os.Getenv("SECKILL_TEST_DB"); name {
	case "", "mysql", "vitess":
		return StartMySQL(ctx, options)
	case "mariadb":
		return StartMariaDB(ctx, options)
	default:
		return nil, fmt.Errorf("SECKILL_TEST_DB is %q: use mysql, mariadb or vitess", name)
	}
}

// SharedMySQL returns the test binary's one MySQL, which no test may break.
func SharedMySQL(t testing.TB) *MySQL { t.Helper(); return need(t, sharedMySQL) }

// SharedRedis returns the test binary's one Redis, which no test may break.
func SharedRedis(t testing.TB) *Redis { t.Helper(); return need(t, sharedRedis) }

// SharedZooKeeper returns the test binary's one ZooKeeper, which no test may break.
func SharedZooKeeper(t testing.TB) *ZooKeeper { t.Helper(); return need(t, sharedZooKeeper) }

// SharedEtcd returns the test binary's one etcd, which no test may break.
func SharedEtcd(t testing.TB) *Etcd { t.Helper(); return need(t, sharedEtcd) }

// Database returns the DSN of a new, empty database on the shared MySQL, or [OnVitess] of a keyspace.
func Database(t testing.TB) string {
	t.Helper()
	if OnVitess() {
		keyspace := borrowKeyspace(t)
		t.Cleanup(func() { returnKeyspace(keyspace) })
		return SharedVitess(t).DSN(keyspace)
	}
	return lastingDatabase(t)
}

func lastingDatabase(t testing.TB) string {
	t.Helper()
	if OnVitess() {
		return SharedVitess(t).DSN(borrowKeyspace(t))
	}
	dsn, err := SharedMySQL(t).CreateDatabase(t.Context())
	Require(t, err)
	return dsn
}

// RedisURL returns the URL of an unused database on the shared Redis, so that
// parallel tests may use the same keys. Empty it with FLUSHDB, never FLUSHALL.
func RedisURL(t testing.TB) string {
	t.Helper()
	server, number := SharedRedis(t), lastRedisDatabase.Add(1)
	if number >= redisDatabases {
		t.Fatalf("all %d databases of the shared Redis have been used", redisDatabases)
	}
	return fmt.Sprintf("%s/%d", server.URL(), number)
}
