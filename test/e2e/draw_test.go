package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (c client) newDraw(stock int, terms ...fields) voucher {
	c.t.Helper()
	return c.newVoucher(stock, append(terms, fields{"draw_time": time.Now().Add(time.Hour)})...)
}

// drawIn moves a draw's time, which the API would not once anyone has entered.
func (s *shop) drawIn(v voucher, d time.Duration) {
	s.t.Helper()
	s.exec("UPDATE voucher SET draw_time = UTC_TIMESTAMP(6) + INTERVAL ? MICROSECOND WHERE id = ?", d.Microseconds(), v.ID)
}

// drawn waits for the end of a draw, and reads all of its list.
func (c client) drawn(v voucher) (entries []entry) {
	c.t.Helper()
	await(c.t, "the draw has finished", func() bool { return c.get(nobody, v.path()+"/draw?limit=1").Outcome == ok })
	for cursor := ""; ; {
		p := decode[page[entry]](c.t, ok, c.get(nobody, v.path()+"/draw?limit=40&cursor="+cursor))
		if entries, cursor = append(entries, p.Items...), p.NextCursor; cursor == "" {
			return entries
		}
	}
}

func (c client) drawnEvents() (drawn []event) {
	c.t.Helper()
	marker := c.newVoucher(1)
	for cursor, done := "", false; !done; {
		var events []event
		events, cursor = c.follow(cursor, 1)
		for _, e := range events {
			if done = done || e.Voucher.ID == marker.ID; e.Type == "voucher.drawn" {
				drawn = append(drawn, e)
			}
		}
	}
	return drawn
}

func TestRaceTheSeedIsSecretUntilTheCloseHasCommitted(t *testing.T) {
	t.Parallel()
	s := newShop(t, 2, settings{"SECKILL_LOG_LEVEL": "debug"})
	v := s.a.newDraw(1)
	var seed string
	require.NoError(t, s.db.QueryRow("SELECT draw_seed FROM voucher").Scan(&seed))
	assert.Equal(t, hashOf(seed), v.Commitment)
	assert.Equal(t, "drawing", v.State)
	assert.Zero(t, s.a.newEntry("ann", v).Rank)
	expect(t, "draw_pending", s.b.buy("ann", v))
	assert.Equal(t, "draw_time", expect(t, "invalid_request", s.a.patch(v, fields{"draw_time": time.Now().Add(time.Minute)})).Problem.Field)
	shown := []reply{s.a.patch(v, fields{"title": "Renamed"})}

	// Its time passes while the close cannot commit.
	s.drawIn(v, 3*time.Second)
	row := s.holdVoucher(v)
	await(t, "the time has passed", func() bool { now := s.a.voucher(v); return now.ServerTime.After(now.DrawTime) })
	expect(t, "draw_pending", s.a.get(nobody, v.path()+"/draw"))
	assert.Contains(t, fail(t, nil, "verify-draw", s.a.URL+v.path()), "has not closed")
	for _, path := range []string{v.path(), "/voucher", "/voucher?state=drawing", v.path() + "/audit", "/events?wait=5", "/metrics"} {
		shown = append(shown, expect(t, ok, s.b.get(admin, path)))
	}
	for _, r := range shown {
		assert.NotContains(t, string(r.Body), seed)
	}
	assert.NotContains(t, s.a.Log()+s.b.Log(), seed)

	// Whoever reaches the row after that time is late, even ahead of the job.
	late := inFlight(t, func() reply { return s.b.enter("bob", v) })
	s.awaitLock("bob", v)
	row.release()
	assert.Equal(t, 2, decode[entry](t, created, late()).Rank)
	assert.Len(t, s.a.drawn(v), 1)
	assert.Equal(t, seed, s.a.voucher(v).Seed)
	assert.Equal(t, "sold_out", s.a.voucher(v).State)
	s.a.awaitWin("ann", v)
}

func TestRaceACrowdThatEntersThroughTheCloseWithNoLock(t *testing.T) {
	t.Parallel()
	s := newShop(t, 2, settings{"SECKILL_LOCK": "none"})
	v := s.a.newDraw(10)
	s.a.sampled, s.b.sampled = true, true
	var entries []entry
	wave := func() (anyLate bool) {
		for _, r := range crowd(60, func(i int) reply { return s.either(i).enter(buyer(len(entries)+i), v) }) {
			entries = append(entries, decode[entry](t, created, r))
			anyLate = anyLate || entries[len(entries)-1].Rank > 0
		}
		return anyLate
	}
	wave()
	s.drawIn(v, 200*time.Millisecond)
	await(t, "someone is late", wave)
	wave()

	list, after := s.b.drawn(v), s.b.voucher(v)
	inTime := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !e.CreatedAt.Before(after.DrawTime) })
	slices.SortFunc(inTime, func(a, b entry) int { return strings.Compare(hashOf(after.Seed+":"+a.ID), hashOf(after.Seed+":"+b.ID)) })
	require.Len(t, list, len(inTime))
	for i, e := range list {
		assert.Equal(t, []any{inTime[i].ID, i + 1, i < 10}, []any{e.ID, e.Rank, e.Status == "won"})
	}
	assert.Equal(t, len(entries), s.count("SELECT COUNT(DISTINCT line_rank) FROM seckill_rank WHERE line_rank BETWEEN 1 AND ?", len(entries)))
	assert.Len(t, s.books(v).orderOf, 10)
	assert.Len(t, s.a.drawnEvents(), 1)
}

// seedEntries stores as many entries as would take the API too long.
const seedEntries = `
	INSERT INTO seckill_entry (voucher_id, place, id, user_id, created_at)
	WITH RECURSIVE d (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 109)
	SELECT voucher.id, CAST(CONV(LEFT(SHA2(CONCAT(draw_seed, ':', LPAD(n, 20, '0')), 256), 16), 16, 10) AS UNSIGNED) >> 2,
	       LPAD(n, 20, '0'), CONCAT('user-', n), created_at
	FROM voucher, (SELECT a.i * 110 + b.i AS n FROM d a, d b) AS numbers`

func TestRaceADrawGoesOnFromWhereItsInstancesDied(t *testing.T) {
	t.Parallel()
	const entries, units = 110 * 110, 1200
	s := newShop(t, 2, settings{"SECKILL_LOCK": "none"})
	v := s.a.newDraw(units)
	tables := s.beside(v.ID)
	tables.exec(seedEntries)
	tables.exec("UPDATE voucher SET line_entries = ?, line_waiting = ?", entries, entries)

	// Each time, the second step is stopped half way by a row that it needs.
	dieAt := func(rank int, block, statement, firstStepIsDone string, before func()) {
		var place int64
		require.NoError(t, s.db.QueryRow("SELECT place FROM seckill_entry ORDER BY place LIMIT 1 OFFSET ?", rank).Scan(&place))
		blocker, err := tables.db.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		_, err = blocker.Exec(block, v.ID, place)
		require.NoError(t, err)
		before()
		await(t, "a step is stopped", func() bool {
			return s.count("SELECT "+firstStepIsDone+" FROM voucher") == 1 &&
				tables.count("SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE ?", statement) > 0
		})
		require.NoError(t, s.a.Kill())
		require.NoError(t, s.b.Kill())
		require.NoError(t, blocker.Rollback())
	}
	restart := func() { s.a, s.b = s.start(), s.start() }

	s.a.edit(v, fields{"paused": true})
	dieAt(7000, "INSERT INTO seckill_rank VALUES (?, ?, 0)", "INSERT %INTO seckill_rank%", "line_ranked > 0", func() { s.drawIn(v, 0) })
	assert.Equal(t, 5000, s.count("SELECT COUNT(*) FROM seckill_rank"))
	restart()
	await(t, "all are ranked", func() bool { return s.count("SELECT line_stage = 'awarding' FROM voucher") == 1 })
	dieAt(700, "UPDATE seckill_entry SET person = 'x' WHERE voucher_id = ? AND place = ?", "UPDATE %seckill_entry%order_id%", "stock < total",
		func() { s.a.edit(v, fields{"paused": false}) })
	assert.Len(t, s.books(v).orderOf, 500)
	restart()

	s.a.awaitState(v, "sold_out")
	assert.Len(t, s.books(v).orderOf, units)
	assert.Contains(t, succeed(t, nil, "verify-draw", s.a.URL+v.path()), "All 12100 entries rank as the seed says")
	assert.Len(t, s.a.drawnEvents(), 1)
}

func TestVerifyDrawCatchesAChangedDatabase(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	for want, cheat := range map[string]string{
		"":                    "DO ?",
		"not the one given":   "UPDATE voucher SET draw_seed = SHA2('other', 256) WHERE id = ?",
		"has rank 9":          "UPDATE seckill_rank SET line_rank = 9 WHERE line_rank = 2 AND voucher_id = ?",
		"has won out of turn": "UPDATE seckill_entry JOIN seckill_rank USING (voucher_id, place) SET status = IF(line_rank = 1, 'waiting', 'won') WHERE line_rank IN (1, 3) AND voucher_id = ?",
		"is not in the draw":  "DELETE seckill_entry FROM seckill_entry JOIN seckill_rank USING (voucher_id, place) WHERE line_rank = 4 AND voucher_id = ?",
	} {
		v := s.a.newDraw(2)
		for i := range 4 {
			s.a.newEntry(buyer(i), v)
		}
		s.drawIn(v, 0)
		last := s.a.drawn(v)[3]
		s.beside(v.ID).exec(cheat, v.ID)
		s.a.edit(v, fields{"title": "Read afresh"})

		output, status := run(t, nil, "verify-draw", s.a.URL+v.path(), "--entry", last.ID, "--commitment", v.Commitment)
		assert.Contains(t, output, want)
		assert.Equal(t, want == "", status == 0, output)
	}
}

func TestADrawThatNobodyCanWinStillFinishes(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	empty, ended := s.a.newDraw(1), s.a.newDraw(1)
	s.a.newEntry("ann", ended)
	s.a.edit(ended, fields{"end_time": s.a.voucher(ended).ServerTime})
	s.drawIn(empty, 0)
	s.drawIn(ended, 0)

	assert.Empty(t, s.a.drawn(empty))
	s.a.newOrder("bob", empty)
	assert.Equal(t, "lost", s.a.drawn(ended)[0].Status)
	assert.Empty(t, s.books(ended).orderOf)
}

func TestADrawCanBeImportedAgainOnceItHasEntries(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	file, token := filepath.Join(t.TempDir(), "sales.csv"), settings{"SECKILL_ADMIN_TOKEN": testenv.AdminToken}
	importing := func(drawTime string) []string {
		require.NoError(t, os.WriteFile(file, []byte("external_ref,title,stock,Draw time,waitlist\nraffle,Raffle,2,"+drawTime+",yes\n"), 0o600))
		return []string{"import", file, "--url", c.URL, "--tz", "UTC"}
	}
	assert.Contains(t, succeed(t, token, importing("2099-01-01 12:00")...), "1 created")
	assert.Contains(t, succeed(t, token, importing("2099-01-02 12:00")...), "1 edited")
	c.newEntry("ann", voucher{ID: idsIn(t, c.get(nobody, "/voucher?external_ref=raffle"))[0]})
	assert.Contains(t, succeed(t, token, importing("2099-01-02 12:00")...), "1 unchanged")
	assert.Contains(t, fail(t, token, importing("2099-01-03 12:00")...), "cannot change once anyone has entered")
}
