package repo_test

import (
	"database/sql"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/migrations"
)

func onKeyspace(t *testing.T) (store *repo.Store, dsn string) {
	t.Helper()
	testenv.OnlyOnVitess(t)
	dsn = repotest.Schema(t)
	return repotest.MySQL(t, dsn), dsn
}

// shardsOf has vtgate run statements again under VEXPLAIN, in a transaction that is rolled back, and say where each went.
func shardsOf(t *testing.T, dsn string, statements []repo.Statement) []string {
	t.Helper()
	require.NotEmpty(t, statements)
	conn, err := repotest.Operator(t, dsn+"?interpolateParams=true&transaction_mode=%27multi%27").Conn(t.Context())
	require.NoError(t, err)
	defer func() { assert.NoError(t, conn.Close()) }()
	tx, err := conn.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	defer func() { assert.NoError(t, tx.Rollback()) }()

	shards := map[string]bool{}
	for _, statement := range statements {
		if strings.HasPrefix(statement.SQL, "SET ") {
			continue
		}
		_, err := tx.Exec("USE `" + statement.Target + "`")
		require.NoError(t, err)
		sent := explain(t, tx, statement)
		require.NotEmpty(t, sent, statement.SQL)
		for _, shard := range sent {
			shards[shard] = true
		}
	}
	return slices.Sorted(maps.Keys(shards))
}

func explain(t *testing.T, tx *sql.Tx, statement repo.Statement) (shards []string) {
	t.Helper()
	rows, err := tx.Query("VEXPLAIN /*vt+ EXECUTE_DML_QUERIES */ QUERIES "+statement.SQL, statement.Args...)
	require.NoError(t, err, statement.SQL)
	defer func() { assert.NoError(t, rows.Close()) }()
	for rows.Next() {
		var number int
		var keyspace, shard, query string
		require.NoError(t, rows.Scan(&number, &keyspace, &shard, &query))
		shards = append(shards, shard)
	}
	require.NoError(t, rows.Err())
	return shards
}

func TestOnVitessBuyingPayingAndFindingGoToOneShard(t *testing.T) {
	store, dsn := onKeyspace(t)
	odd, even := repotest.OpenSale(t, store, 5), repotest.OpenSale(t, store, 5)
	var sent []repo.Statement
	require.NoError(t, store.OnStatement(func(s repo.Statement) { sent = append(sent, s) }))
	during := func(do func() error) []repo.Statement {
		sent = nil
		require.NoError(t, do())
		return sent
	}

	for id, shard := range map[int64][]string{odd: {"80-"}, even: {"-80"}} {
		orderID := sale.NewOrderID(time.Now(), id)
		buying := during(func() error {
			return store.Write(t.Context(), buyersOf(id, "ann"), func(l *sale.Ledger) {
				succeeds(t)(l.Place(sale.Buyer{UserID: "ann", VoucherID: id}, orderID))
			})
		})
		finding := during(func() error {
			found, err := store.Orders(t.Context(), []string{orderID})
			assert.Len(t, found, 1)
			return err
		})
		paying := during(func() error {
			rows := repo.Rows{Orders: keys(orderID), Payments: []sale.Payment{{OrderID: orderID, PaymentRef: "ref"}}, IfHeld: repo.Skip}
			return store.Write(t.Context(), rows, func(l *sale.Ledger) { succeeds(t)(l.Pay(charge(orderID, "ref"))) })
		})
		assert.Equal(t, shard, shardsOf(t, dsn, finding))
		assert.Equal(t, shard, shardsOf(t, dsn, paying))
		_, err := repotest.Operator(t, dsn).Exec("DELETE FROM voucher_order WHERE voucher_id = ?", id) // so that it can be inserted again
		require.NoError(t, err)
		assert.Equal(t, shard, shardsOf(t, dsn, buying))
		assert.Len(t, buying, 5, "lock, check, take stock, insert the order, insert its event")
	}

	listing := during(func() error {
		_, err := store.ListOrders(t.Context(), sale.OrderQuery{UserID: "ann", Limit: 1})
		return err
	})
	assert.Equal(t, []string{"-80", "80-"}, shardsOf(t, dsn, listing), "the same proof sees a statement that goes to both")
}

func TestOnVitessNoTransactionSpansShards(t *testing.T) {
	store, dsn := onKeyspace(t)
	odd, even := repotest.OpenSale(t, store, 1), repotest.OpenSale(t, store, 1)

	err := store.Write(t.Context(), repo.Rows{Vouchers: []int64{odd, even}}, func(*sale.Ledger) { assert.Fail(t, "it was applied") })
	require.ErrorContains(t, err, "several shards")
	require.NoError(t, store.Write(t.Context(), repo.Rows{Vouchers: []int64{odd, even}, IfHeld: repo.Skip}, func(l *sale.Ledger) {
		assert.Equal(t, []int64{odd}, slices.Collect(maps.Keys(l.Vouchers)), "a batch from just before a split leaves the other half for later")
	}))

	_, err = repotest.Operator(t, dsn+"?autocommit=1").Exec("UPDATE voucher SET paused = TRUE")
	require.ErrorContains(t, err, "multi-db transaction attempted", "vtgate's own flag refuses anyone's")
}

func TestOnVitessASessionKeepsItsSettingsAndNoMySQLConnection(t *testing.T) {
	store, dsn := onKeyspace(t)
	for id := range int64(2) {
		var settings string
		require.NoError(t, store.QueryBeside(t.Context(), id, `
			SELECT CONCAT(GROUP_CONCAT(variable_value ORDER BY variable_name), ',', @@transaction_timeout) FROM performance_schema.session_variables
			WHERE variable_name IN ('innodb_lock_wait_timeout', 'time_zone', 'transaction_isolation')`, &settings))
		assert.Equal(t, "30,+00:00,READ-COMMITTED,4000", settings)
	}

	// A session that had kept a connection to one shard would be refused on the other.
	store = repotest.MySQL(t, dsn)
	store.Pools()["orders"].SetMaxOpenConns(1)
	for _, user := range []string{"a", "b", "c"} {
		placeOrders(t, store, repotest.OpenSale(t, store, 1), user)
		require.NoError(t, store.Write(t.Context(), repo.Rows{Orders: keys(user), IfHeld: repo.Skip}, func(l *sale.Ledger) {
			succeeds(t)(l.Pay(charge(user, "ref")))
		}))
	}
}

func createWith(t *testing.T, store *repo.Store, ref, campaign string) (voucher *sale.Voucher, err error) {
	draft := sale.Draft{Stock: 1, ExternalRef: &ref, Terms: sale.Edit{Title: sale.To("Sale")}}
	if campaign != "" {
		draft.Terms.Campaign = sale.To(campaign)
	}
	var invalid error
	err = store.Write(t.Context(), repo.Rows{VoucherRef: &ref, Campaign: campaign, IfHeld: repo.ReadPast}, func(l *sale.Ledger) {
		voucher, invalid = l.Create(draft)
	})
	assert.NoError(t, invalid)
	return voucher, err
}

// campaignsOnBothShards returns the name of one on each.
func campaignsOnBothShards() (names [2]string) {
	for name := "c"; names[0] == "" || names[1] == ""; name += "c" {
		names[sale.CampaignSlot(name)%2] = name
	}
	return names
}

func TestOnVitessAnExternalReferenceIsUniqueOverShards(t *testing.T) {
	store, dsn := onKeyspace(t)
	campaigns := campaignsOnBothShards()
	for round, ref := range []string{"a", "A", "a ", "张'\\"} {
		ids := make([]int64, 6)
		var racing errgroup.Group
		for i := range ids {
			racing.Go(func() error {
				voucher, err := createWith(t, store, ref, []string{campaigns[0], campaigns[1], ""}[i%3])
				if err == nil {
					ids[i] = voucher.ID
				}
				return err
			})
		}
		require.NoError(t, racing.Wait())
		assert.Len(t, slices.Compact(ids), 1, ref)
		all, err := store.ListVouchers(t.Context(), sale.VoucherQuery{Limit: 100})
		require.NoError(t, err)
		assert.Len(t, all.Items, round+1)
		named, err := store.ListVouchers(t.Context(), sale.VoucherQuery{ExternalRef: ref, Limit: 100})
		require.NoError(t, err)
		require.Len(t, named.Items, 1)
		assert.Equal(t, ids[0], named.Items[0].ID)
	}

	for name, remove := range map[string]func(id int64){
		"deleted": func(id int64) {
			require.NoError(t, store.Write(t.Context(), rowOf(id), func(l *sale.Ledger) { require.NoError(t, l.Delete(id)) }))
		},
		// Vitess commits the lookup row first, so a crash can leave it with no voucher.
		"left behind": func(id int64) {
			_, err := repotest.Operator(t, testenv.BesideVoucher(t, dsn, id)).Exec("DELETE FROM voucher WHERE id = ?", id)
			require.NoError(t, err)
		},
	} {
		first, err := createWith(t, store, name, campaigns[0])
		require.NoError(t, err)
		remove(first.ID)
		second, err := createWith(t, store, name, campaigns[1])
		require.NoError(t, err, name)
		assert.Greater(t, second.ID, first.ID)
		assert.Equal(t, sale.CampaignSlot(campaigns[1]), sale.SlotOf(second.ID))
	}
}

func TestOnVitessAMigrationGoesOnWithTheShardsThatItHadNotReached(t *testing.T) {
	_, dsn := onKeyspace(t)
	behind := repotest.Operator(t, testenv.BesideVoucher(t, dsn, 1))
	_, err := behind.Exec("ALTER TABLE voucher DROP KEY idx_line")
	require.NoError(t, err)
	_, err = repotest.Operator(t, testenv.BesideFeed(t, dsn)).Exec("UPDATE seckill_migrations SET version = 20, dirty = TRUE")
	require.NoError(t, err)

	require.NoError(t, migrations.Up(t.Context(), dsn))
	status, err := migrations.Read(t.Context(), dsn)
	require.NoError(t, err)
	assert.Equal(t, migrations.Status{Version: status.Latest, Latest: status.Latest}, status)
	_, err = behind.Exec("SELECT 1 FROM voucher FORCE INDEX (idx_line)")
	assert.NoError(t, err)
}
