package testenv

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var sharedVitess = share(StartVitess, VitessOptions{NoSync: true})

// keyspaces are lent to one test at a time, since a new one takes three tablets.
var keyspaces struct {
	sync.Mutex
	made int
	free []string
}

// OnVitess reports whether SECKILL_TEST_DB=vitess has put a keyspace of two shards in MySQL's place.
func OnVitess() bool { return os.Getenv("SECKILL_TEST_DB") == "vitess" }

// NotOnVitess ends a test that has no meaning there.
func NotOnVitess(t testing.TB, reason string) {
	t.Helper()
	if OnVitess() {
		t.Skip("not on Vitess: " + reason) //nolint:forbidigo // nothing is missing from this machine
	}
}

// OnlyOnVitess leaves a test to `make test-vitess`, so that the others need no build of Vitess.
func OnlyOnVitess(t testing.TB) {
	t.Helper()
	if !OnVitess() {
		t.Skip("`make test-vitess` runs this") //nolint:forbidigo // nothing is missing from this machine
	}
}

// NotInShortRun leaves a slow test out of `make test-vitess SHORT=1`.
func NotInShortRun(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("`make test-vitess` runs this without SHORT") //nolint:forbidigo // nothing is missing from this machine
	}
}

// SharedVitess returns the test binary's one cluster, which no test may break.
func SharedVitess(t testing.TB) *Vitess { t.Helper(); return need(t, sharedVitess) }

// DatabaseAddr returns the address in every DSN from [Database].
func DatabaseAddr(t testing.TB) string {
	t.Helper()
	if OnVitess() {
		return SharedVitess(t).Gate.Addr
	}
	return SharedMySQL(t).Addr
}

// BesideVoucher returns a DSN for the MySQL that has a voucher's rows, given one from [Database].
func BesideVoucher(t testing.TB, dsn string, voucherID int64) string {
	t.Helper()
	return onShard(t, dsn, shardNames(2)[voucherID%2])
}

// BesideFeed is [BesideVoucher] for the tables that belong to no voucher.
func BesideFeed(t testing.TB, dsn string) string {
	t.Helper()
	return onShard(t, dsn, GlobalShard)
}

func onShard(t testing.TB, dsn, name string) string {
	t.Helper()
	if !OnVitess() {
		return dsn
	}
	shard := SharedVitess(t).Shard(name)
	return shard.MySQL.DSN(shard.keyspace(path.Base(dsn)))
}

// borrowKeyspace returns the name of one that has no tables.
func borrowKeyspace(t testing.TB) string {
	t.Helper()
	cluster := SharedVitess(t)
	keyspaces.Lock()
	defer keyspaces.Unlock()
	if last := len(keyspaces.free) - 1; last >= 0 {
		name := keyspaces.free[last]
		keyspaces.free = keyspaces.free[:last]
		Require(t, cluster.dropTables(t.Context(), name))
		return name
	}
	if keyspaces.made++; keyspaces.made == 1 {
		return Keyspace
	}
	name := Keyspace + strconv.Itoa(keyspaces.made)
	Require(t, cluster.AddKeyspace(t.Context(), name))
	return name
}

func returnKeyspace(name string) {
	keyspaces.Lock()
	defer keyspaces.Unlock()
	keyspaces.free = append(keyspaces.free, name)
}

// dropTables goes through vtgate, so that the tablets forget the tables too.
func (v *Vitess) dropTables(ctx context.Context, sharded string) error {
	for _, shard := range v.Shards() {
		keyspace := shard.keyspace(sharded)
		tables, err := shard.MySQL.Value(ctx,
			"SELECT COALESCE(GROUP_CONCAT(table_name), 'none') FROM information_schema.tables WHERE table_schema = '"+keyspace+"'")
		if err != nil {
			return err
		}
		if err := execIn(ctx, v.DSN(keyspace+":"+shard.Name), "DROP TABLE IF EXISTS "+tables); err != nil {
			return err
		}
	}
	return nil
}

// CountRunning counts the statements that are running in db's database and meet a condition on
// the process list. That is the one view of them which MySQL and MariaDB share, and that neither caches.
func CountRunning(t testing.TB, db *sql.DB, condition string, args ...any) (total int, err error) {
	const query = "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info NOT LIKE '%processlist%' AND "
	var version string
	if err := db.QueryRow("SELECT VERSION()").Scan(&version); err != nil {
		return 0, err
	}
	if !strings.Contains(version, "Vitess") {
		err = db.QueryRow(query+condition, args...).Scan(&total)
		return total, err
	}
	var keyspace string
	if err := db.QueryRow("SELECT DATABASE()").Scan(&keyspace); err != nil {
		return 0, err
	}
	for _, shard := range SharedVitess(t).Shards() {
		direct, err := sql.Open("mysql", shard.MySQL.DSN(shard.keyspace(keyspace)))
		if err != nil {
			return 0, err
		}
		var count int
		if err := errors.Join(direct.QueryRow(query+condition, args...).Scan(&count), direct.Close()); err != nil {
			return 0, fmt.Errorf("on %s: %w", shard.Name, err)
		}
		total += count
	}
	return total, nil
}
