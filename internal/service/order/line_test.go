package order

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/voucher"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

func (s *Service) finishLines(ctx context.Context, ids ...int64) (err error) {
	for len(ids) > 0 && err == nil {
		ids, err = s.AdvanceLines(ctx, ids)
	}
	return err
}

// openLine makes a waitlist, or a draw that is an hour away, enters users 0 to n-1, and then stocks it.
func openLine(t *testing.T, orders *Service, vouchers *voucher.Service, stock int64, isDraw bool, n int) int64 {
	t.Helper()
	terms := sale.Edit{Title: sale.To("A line"), Waitlist: sale.To(!isDraw)}
	if isDraw {
		terms.DrawTime = sale.To(new(time.Now().Add(time.Hour)))
	}
	v, err := vouchers.Create(t.Context(), sale.System, sale.Draft{Terms: terms})
	require.NoError(t, err)
	for first := 0; first < n; first += 2000 {
		rows := repo.Rows{Vouchers: []int64{v.ID}}
		for user := first; user < min(first+2000, n); user++ {
			rows.Buyers = append(rows.Buyers, buyer(fmt.Sprint(user), v.ID))
		}
		require.NoError(t, orders.store.Write(t.Context(), rows, func(ledger *sale.Ledger) {
			for _, b := range rows.Buyers {
				_, _, err := ledger.Enter(b)
				require.NoError(t, err)
			}
		}))
	}
	_, err = vouchers.Edit(t.Context(), sale.System, v.ID, sale.Edit{Total: sale.To(stock)})
	require.NoError(t, err)
	return v.ID
}

func (s *Service) set(t *testing.T, voucherID int64, column string, value any) {
	t.Helper()
	err := repotest.Exec(t.Context(), s.store, "UPDATE voucher SET "+column+" = ? WHERE id = ?", value, voucherID)
	require.NoError(t, err)
}

func aMomentAgo() time.Time { return time.Now().Add(-time.Second).UTC() }

func TestEveryStepOfADrawIsBoundedAndTheStoreKnowsWhichAreDue(t *testing.T) {
	repotest.OnBoth(t, func(t *testing.T, store *repo.Store) {
		orders, vouchers := newServices(t, store)
		id := openLine(t, orders, vouchers, 600, true, 5100)
		// step requires that the two queries find the voucher exactly when it has work.
		step := func(wantDraws, wantLines int, want sale.Line) {
			t.Helper()
			draws, err := store.DueDraws(t.Context(), 10)
			require.NoError(t, err)
			lines, err := store.DueLines(t.Context(), 10)
			require.NoError(t, err)
			assert.Equal(t, [2]int{wantDraws, wantLines}, [2]int{len(draws), len(lines)})

			_, err = orders.AdvanceLines(t.Context(), []int64{id})
			require.NoError(t, err)
			stored, err := store.Vouchers(t.Context(), []int64{id})
			require.NoError(t, err)
			want.Entries, want.Next = 5100, stored[0].Line.Next
			require.Equal(t, want, stored[0].Line)
		}
		step(0, 0, sale.Line{Stage: sale.Entering, Waiting: 5100})
		orders.set(t, id, "draw_time", aMomentAgo())
		orders.set(t, id, "paused", true)
		step(1, 0, sale.Line{Stage: sale.Ranking, Waiting: 5100})
		step(1, 0, sale.Line{Stage: sale.Ranking, Waiting: 5100, Ranked: 5000})
		step(1, 0, sale.Line{Stage: sale.Ranking, Waiting: 5100, Ranked: 5100})
		step(1, 0, sale.Line{Stage: sale.Awarding, Waiting: 5100, Ranked: 5100})
		step(0, 0, sale.Line{Stage: sale.Awarding, Waiting: 5100, Ranked: 5100})
		orders.set(t, id, "paused", false)
		step(0, 1, sale.Line{Stage: sale.Awarding, Waiting: 4600, Ranked: 5100})
		step(0, 1, sale.Line{Stage: sale.Queueing, Waiting: 4500, Ranked: 5100})
		step(0, 0, sale.Line{Stage: sale.Queueing, Waiting: 4500, Ranked: 5100})

		_, err := vouchers.Edit(t.Context(), sale.System, id, sale.Edit{Total: sale.To[int64](601)})
		require.NoError(t, err)
		orders.set(t, id, "end_time", aMomentAgo())
		step(0, 0, sale.Line{Stage: sale.Queueing, Waiting: 4500, Ranked: 5100})
		orders.set(t, id, "end_time", nil)
		step(0, 1, sale.Line{Stage: sale.Queueing, Waiting: 4499, Ranked: 5100})
		requireSound(t, store, id, 0, 601)
	})
}

func TestManyLinesShareATransactionAndAHeldOneStopsNoOther(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, vouchers := newServices(t, store)
	var ids []int64
	for i := range 6 {
		ids = append(ids, openLine(t, orders, vouchers, 2, false, 1+i))
	}
	repotest.Hold(t, operator, "voucher", ids[5])

	unfinished, err := orders.AdvanceLines(t.Context(), ids)
	require.ErrorIs(t, err, repo.ErrHeld)
	assert.Empty(t, unfinished)
	var served, transactions int
	require.NoError(t, operator.QueryRow(
		"SELECT COUNT(*), COUNT(DISTINCT created_at) FROM voucher_order WHERE user_id IN ('0', '1')").Scan(&served, &transactions))
	shards := map[repo.Shard]bool{store.ShardOf(ids[0]): true, store.ShardOf(ids[1]): true}
	assert.Equal(t, [2]int{9, len(shards)}, [2]int{served, transactions})
}

func TestABlockedEntryStopsNoOtherLine(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, vouchers := newServices(t, store)
	blocked, free := openLine(t, orders, vouchers, 1, false, 1), openLine(t, orders, vouchers, 1, false, 1)
	holder := repotest.Hold(t, operator, "voucher")
	require.NoError(t, holder.QueryRow("SELECT status FROM seckill_entry WHERE voucher_id = ? AND user_id = '0' FOR UPDATE", blocked).Scan(new(string)))

	_, err := orders.AdvanceLines(t.Context(), []int64{blocked, free})
	require.ErrorIs(t, err, repo.ErrHeld)
	requireSound(t, store, free, 0, 1)
	requireSound(t, store, blocked, 1, 0)
}

func TestADrawNeedsItsCampaignOnlyToGiveOrders(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, vouchers := newServices(t, store)
	id := openSize(t, vouchers)
	_, err := operator.Exec("UPDATE voucher SET draw_time = '2099-01-01', line_stage = 'entering'")
	require.NoError(t, err)
	_, _, err = orders.Enter(t.Context(), asksAs("ann", "ann", id).Buyer)
	require.NoError(t, err)
	orders.set(t, id, "draw_time", aMomentAgo())
	holder := repotest.Hold(t, operator, "voucher")
	require.NoError(t, holder.QueryRow("SELECT 1 FROM seckill_campaign FOR UPDATE").Scan(new(int)))

	require.ErrorIs(t, orders.finishLines(t.Context(), id), repo.ErrHeld)
	stored, err := store.Vouchers(t.Context(), []int64{id})
	require.NoError(t, err)
	assert.Equal(t, sale.Awarding, stored[0].Line.Stage)
	require.NoError(t, holder.Commit())
	require.NoError(t, orders.finishLines(t.Context(), id))
	requireSound(t, store, id, 4, 1)
}

func TestAnOwnerIsPassedOverAndTheAuditSeesAWinOutOfTurn(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, vouchers := newServices(t, store)
	id := openLine(t, orders, vouchers, 1, false, 3)
	_, err := operator.Exec("INSERT INTO voucher_order (id, user_id, voucher_id, status) VALUES ('by hand', '0', ?, 'cancelled')", id)
	require.NoError(t, err)

	require.NoError(t, orders.finishLines(t.Context(), id))
	audit, err := store.Audit(t.Context(), id)
	require.NoError(t, err)
	assert.Empty(t, audit.Violations())
	assert.Equal(t, map[sale.EntryStatus]int64{"passed_over": 1, "won": 1, "waiting": 1, "withdrawn": 0}, audit.EntriesByStatus)

	_, err = operator.Exec("UPDATE seckill_entry SET status = 'waiting' WHERE user_id = '0'")
	require.NoError(t, err)
	audit, err = store.Audit(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, []string{"2 entries are waiting, and the voucher counts 1", "an entry has won ahead of its turn"}, audit.Violations())
}

func TestAFailedCommitWithNoEventIsNeverCalledARefusal(t *testing.T) {
	store, wire := repotest.BehindTripwire(t, repotest.Schema(t))
	orders, vouchers := newServices(t, store)
	id := openLine(t, orders, vouchers, 0, true, 0)
	for _, fate := range []faultnet.Fate{faultnet.CutReply, faultnet.CutRequest} {
		b := buyer(fmt.Sprint(fate), id)
		fired := wire.Arm(faultnet.MySQLCommit, fate)
		entry, isNew, err := orders.Enter(t.Context(), b)
		<-fired
		require.NoError(t, err)
		assert.True(t, isNew)
		stored, err := store.Entries(t.Context(), []sale.Owner{b.Owner()})
		require.NoError(t, err)
		assert.Equal(t, stored[b.Owner()], entry)

		fired = wire.Arm(faultnet.MySQLCommit, fate)
		_, err = orders.Withdraw(t.Context(), b)
		<-fired
		require.ErrorIs(t, err, sale.ErrOutcomeUnknown)
	}
	requireSound(t, store, id, 0, 0)
}

func TestNobodyIsToldLostWhileTheirWinIsCommitting(t *testing.T) {
	dsn := repotest.Schema(t)
	store, operator := repotest.MySQL(t, dsn), repotest.Operator(t, dsn)
	orders, vouchers := newServices(t, store)
	id := openLine(t, orders, vouchers, 1, false, 1)
	orders.set(t, id, "end_time", aMomentAgo())
	ended, err := store.Vouchers(t.Context(), []int64{id})
	require.NoError(t, err)
	winning := repotest.Hold(t, operator, "voucher", id)
	_, err = winning.Exec("UPDATE seckill_entry SET status = 'won'")
	require.NoError(t, err)

	told := make(chan sale.Entry, 1)
	go func() {
		entry, err := orders.Entry(t.Context(), ended[0], buyer("0", id))
		assert.NoError(t, err)
		told <- entry
	}()
	repotest.AwaitStatements(t, operator, "%FOR UPDATE%", 1)
	require.NoError(t, winning.Commit())
	assert.Equal(t, sale.Won, (<-told).Status)
}
