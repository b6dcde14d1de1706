package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

// move runs deploy/vitess/move.sh, and returns what it printed.
func move(t *testing.T, from, to *shop) (string, error) {
	t.Helper()
	var args []string
	for _, s := range []*shop{from, to} {
		config, err := mysql.ParseDSN(s.settings["SECKILL_MYSQL_DSN"])
		require.NoError(t, err)
		host, port, err := net.SplitHostPort(config.Addr)
		require.NoError(t, err)
		file := filepath.Join(t.TempDir(), "a client.cnf")
		require.NoError(t, os.WriteFile(file, fmt.Appendf(nil, "[client]\nhost=%s\nport=%s\nuser=%s\n", host, port, config.User), 0o600))
		args = append(args, file, config.DBName)
	}
	script := exec.CommandContext(t.Context(), filepath.Join(testenv.Root(), "deploy", "vitess", "move.sh"), args...)
	script.Env = []string{"PATH=" + filepath.Dir(testenv.Program(t, "mysqldump")) + string(os.PathListSeparator) + os.Getenv("PATH")}
	output, err := script.CombinedOutput()
	return string(output), err
}

func TestTheFirstReleasesDataMovesToVitessWithAllThatCameLater(t *testing.T) {
	testenv.OnlyOnVitess(t)
	moved := newShop(t, 0)
	dsn, err := testenv.SharedMySQL(t).CreateDatabase(t.Context())
	require.NoError(t, err)
	old := connect(t, merged(moved.settings, settings{"SECKILL_MYSQL_DSN": dsn}))
	released := old.restoreDump()
	refuses := func(because string) {
		t.Helper()
		output, err := move(t, old, moved)
		require.Error(t, err, output)
		require.Contains(t, output, because)
	}
	succeed(t, moved.settings, "migrate", "up")
	refuses("run this release's `seckill migrate up`")

	// This release adds what the first lacked.
	c := old.start()
	old.makeDue(released.Overdue)
	c.awaitStatus(released.Overdue, "expired")
	size := c.newVoucher(5, fields{"campaign": "shoes", "external_ref": "size 40", "metadata": fields{"名": "🎉"}})
	otherSize := c.newVoucher(5, fields{"campaign": "shoes"})
	paid := c.newOrder("ann", size)
	expect(t, ok, c.pay(paid, "first"))
	refusal := c.pay(paid, "second").Outcome
	code := c.codeOf(paid)
	draw := c.newDraw(1)
	for _, name := range []string{"ann", "bob"} {
		expect(t, created, c.post(user(name), draw.path()+"/entry", nil))
	}
	old.drawIn(draw, 0)
	ranked := c.drawn(draw)
	deleted := c.newVoucher(1)
	require.Less(t, c.send(admin, "DELETE", deleted.path(), nil).Status, 300)
	toldBefore, cursor := c.follow("", 1)
	c.shutDown()

	old.exec("INSERT INTO seckill_outbox (voucher_id, batch_id, happened_at, size, events) VALUES (1, 'late', NOW(), 1, '')")
	refuses("not published yet")
	old.exec("DELETE FROM seckill_outbox")
	output, err := move(t, old, moved)
	require.NoError(t, err, output)
	refuses("has data already")

	c = moved.start()
	released.assertServedBy(c)
	toldAfter, _ := c.follow("", 1)
	assert.Equal(t, toldBefore, toldAfter)
	assert.Equal(t, ranked, c.drawn(draw))
	assert.Equal(t, size.ID, c.newVoucher(5, fields{"external_ref": "size 40"}).ID)
	assert.Less(t, c.newVoucher(5, fields{"external_ref": "Ref-é"}).ID, size.ID)
	expect(t, "limit_reached", c.buy("ann", otherSize))
	expect(t, refusal, c.pay(paid, "second"))
	expect(t, ok, c.redeem(code, "till"))
	assert.Greater(t, c.newVoucher(1).ID, deleted.ID)

	// The first release's IDs say nothing of their shard, and there are some on each.
	require.NotEqualValues(t, released.Unpaid.VoucherID%2, moved.count("SELECT id % 2 FROM voucher WHERE external_ref = 'Ref-é'"))
	for _, o := range decode[page[order]](t, ok, c.get(user("ann"), "/voucher-order")).Items {
		assert.Equal(t, o.Status, c.order(o).Status)
	}
	assert.Equal(t, released.Unpaid.ID, expect(t, "already_ordered", c.buy("ann", voucher{ID: released.Unpaid.VoucherID})).orderID())
	expect(t, ok, c.pay(released.Unpaid, "pay-2"))
	expect(t, ok, c.redeem(c.codeOf(released.Unpaid), "till"))
	assert.Equal(t, []string{"order.paid ann/2 by payment", "order.redeemed ann/3 by merchant"}, told(c.history(released.Unpaid)))
	later, _ := c.follow(cursor, 4)
	assert.Len(t, later, 4, "a reader's cursor still holds")
}
