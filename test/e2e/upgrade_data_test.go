package e2e

import (
	"encoding/json"
	"flag"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

const (
	releasedDump    = "testdata/released.sql"
	releasedReplies = "testdata/released.json"
	dumpHeader      = "-- What the first release stored. released.json has what it answered. To make both again:\n" +
		"--   go test ./test/e2e -run TestADumpOfTheFirstRelease -remake-dump\n"
)

var remakeDump = flag.Bool("remake-dump", false, "have the first release write "+releasedDump+" again")

// A storedSale is what the first release answered about its data.
type storedSale struct {
	Replies map[string]any // by path
	Unpaid  order          // it has no deadline
	Overdue order          // its deadline passes while a dump is kept, so it is not in Replies
}

// storeSale leaves orders in every status, and a value in every column.
func (s *shop) storeSale(c client) storedSale {
	s.t.Helper()
	plain := c.newVoucher(10, fields{"price_cents": 990})
	unpaid := c.newOrder("ann", plain)
	expect(s.t, ok, c.pay(c.newOrder("Ann", plain), "pay-1"))
	expect(s.t, ok, c.cancel(c.newOrder(`o'\`, plain)))
	for userID, restock := range map[string]bool{"张三": true, "bob": false} {
		o := c.newOrder(userID, plain)
		expect(s.t, ok, c.pay(o, "pay-"+userID))
		expect(s.t, ok, c.refund(o, restock))
	}

	timed := c.newVoucher(3, fields{
		"title": "秒杀 <b>50%</b> 🎉", "price_cents": 1250, "external_ref": "Ref-é",
		"begin_time": "2020-01-01T00:00:00.123456Z", "end_time": "2999-01-01T00:00:00Z", "pay_within_seconds": 3600,
	})
	expect(s.t, ok, c.pay(c.newOrder("ann", timed), "pay-1"))
	late := c.newOrder("bob", timed)
	s.makeDue(late)
	c.awaitStatus(late, "expired")
	c.edit(timed, fields{"paused": true})

	stored := storedSale{Replies: map[string]any{}, Unpaid: unpaid}
	stored.Overdue = c.newOrder("ann", c.newVoucher(1, fields{"pay_within_seconds": 3600}))
	for _, v := range []voucher{plain, timed} {
		for _, path := range []string{v.path(), v.path() + "/audit", v.path() + "/orders"} {
			body := decode[map[string]any](s.t, ok, c.get(admin, path))
			delete(body, "server_time")
			stored.Replies[path] = body
		}
	}
	return stored
}

func (stored storedSale) assertServedBy(c client) {
	c.t.Helper()
	require.NotEmpty(c.t, stored.Replies)
	for path, want := range stored.Replies {
		got := decode[any](c.t, ok, c.get(admin, path))
		assert.Equal(c.t, want, withoutNewFields(got, want), path)
	}
}

// withoutNewFields drops from a JSON value the fields that old does not have.
func withoutNewFields(value, old any) any {
	switch value := value.(type) {
	case map[string]any:
		old, _ := old.(map[string]any)
		for name := range value {
			if _, known := old[name]; known {
				value[name] = withoutNewFields(value[name], old[name])
			} else {
				delete(value, name)
			}
		}
	case []any:
		old, _ := old.([]any)
		for i := range min(len(value), len(old)) {
			value[i] = withoutNewFields(value[i], old[i])
		}
	}
	return value
}

func TestADumpOfTheFirstReleaseOpensWhole(t *testing.T) {
	testenv.NotOnVitess(t, "a dump is restored on MySQL, and then moved")
	t.Parallel()
	if *remakeDump {
		writeDump(t)
	}
	s := newShop(t, 0)
	stored := s.restoreDump()
	c := s.start()
	stored.assertServedBy(c)

	// Its sale goes on.
	plain := voucher{ID: stored.Unpaid.VoucherID}
	assert.Equal(t, stored.Unpaid.ID, expect(t, "already_ordered", c.buy(stored.Unpaid.UserID, plain)).orderID())
	expect(t, ok, c.pay(stored.Unpaid, "pay-2"))
	expect(t, ok, c.refund(stored.Unpaid, true))
	expect(t, ok, c.cancel(c.newOrder("newcomer", plain)))
	s.makeDue(stored.Overdue)
	c.awaitStatus(stored.Overdue, "expired")
	for _, v := range []voucher{plain, {ID: stored.Overdue.VoucherID}} {
		a := c.audit(v)
		assert.True(t, a.OK, a.Violations)
		assert.Equal(t, s.books(v).stock, a.Stock)
	}
}

func (s *shop) restoreDump() (stored storedSale) {
	s.t.Helper()
	dump, err := os.ReadFile(releasedDump)
	require.NoError(s.t, err)
	script := string(dump)
	if s.count("SELECT VERSION() LIKE '%MariaDB%'") == 1 {
		script = strings.ReplaceAll(script, "utf8mb4_0900_ai_ci", "utf8mb4_general_ci")
	}
	dsn := s.settings["SECKILL_MYSQL_DSN"] + "?multiStatements=true"
	connect(s.t, merged(s.settings, settings{"SECKILL_MYSQL_DSN": dsn})).exec(script)

	replies, err := os.ReadFile(releasedReplies)
	require.NoError(s.t, err)
	require.NoError(s.t, json.Unmarshal(replies, &stored))
	return stored
}

func writeDump(t *testing.T) {
	s := newShop(t, 0)
	replies, err := json.MarshalIndent(s.storeSale(s.startReleased()), "", "  ")
	require.NoError(t, err)

	config, err := mysql.ParseDSN(s.settings["SECKILL_MYSQL_DSN"])
	require.NoError(t, err)
	host, port, err := net.SplitHostPort(config.Addr)
	require.NoError(t, err)
	dump, err := exec.CommandContext(t.Context(), testenv.Program(t, "mysqldump"), "--no-defaults",
		"--host="+host, "--port="+port, "--user="+config.User, "--default-character-set=utf8mb4",
		"--compact", "--hex-blob", "--skip-extended-insert", "--set-gtid-purged=OFF", config.DBName).Output()
	require.NoError(t, err)

	require.NoError(t, os.WriteFile(releasedDump, append([]byte(dumpHeader), dump...), 0o644))
	require.NoError(t, os.WriteFile(releasedReplies, append(replies, '\n'), 0o644))
}
