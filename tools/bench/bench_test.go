package main

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/loadtest/auditor"
)

func names(trials []trial) (found []string) {
	for _, t := range trials {
		found = append(found, t.name)
	}
	return found
}

func TestMeasuresAndTrialsMatch(t *testing.T) {
	all := names(allTrials())
	assert.Equal(t, all, names(trialsFor(allMeasures(flags{}), true)), "a trial serves no measure")
	for _, m := range allMeasures(flags{}) {
		for _, s := range []source{m.value, m.baseline, m.reference} {
			assert.True(t, s.trial == "" || slices.Contains(all, s.trial), s.trial)
		}
	}
	for i, trial := range allTrials() {
		assert.Less(t, slices.Index(all, trial.pacedBy), i, trial.name)
	}
	assert.Equal(t, []string{"textbook", "orders", "half-load-textbook", "half-load"},
		names(trialsFor(chooseMeasures(flags{Measures: []string{"half-load"}}), false)))
}

func TestARowIsARatioOfMedians(t *testing.T) {
	s := summarise(setup{Hardware: "<chip> & co"}, chooseMeasures(flags{Measures: []string{"orders", "overload"}}), runs{
		"orders":   {{rate: 9000}, {rate: 100}, {rate: 6000}},
		"textbook": {{rate: 200}, {rate: 400}},
	})
	assert.Contains(t, s.markdown(), "| Committed orders/s, over the textbook flow | 6,000 | 300 | 20 |\n")
	assert.Contains(t, s.markdown(), "| … its p99, ms | none seen |  |  |\n")
	assert.Contains(t, s.chart(), `width="400.0"`)
	assert.Contains(t, s.chart(), `width="20.0"`)
	assert.NoError(t, xml.Unmarshal([]byte(s.chart()), new(struct{})))
}

func TestAMissedOrUnmeasuredBarFailsTheRun(t *testing.T) {
	measures := chooseMeasures(flags{Measures: []string{"payments", "expiry-spread"}, Baseline: "old"})
	results := runs{
		"orders": {{rate: 1000}}, "baseline-orders": {{rate: 1050}}, "payments": {{rate: 700}}, "expiry-spread": {{lateness: 3}},
		"sold-out": {{rate: 900}}, "baseline-sold-out": {{rate: 1000}},
	}
	s := summarise(setup{}, measures, results)
	require.NoError(t, s.missedBars())
	assert.Contains(t, s.markdown(), "| Payments/s, over orders/s | 700 | 1,000 | 0.70 | at least 0.70: met |\n")

	results["payments"], results["expiry-spread"] = []figures{{rate: 690}}, []figures{{lateness: 3.1}}
	delete(results, "baseline-orders")
	s = summarise(setup{}, measures, results)
	require.EqualError(t, s.missedBars(), "missed a bar: baseline, payments, expiry-spread")
	assert.Contains(t, s.markdown(), "| 3.10 |  |  | at most 3: MISSED |\n")
}

func TestChangesAndLatenessOnRealServers(t *testing.T) {
	b := &bench{flags: flags{Duration: time.Second, Connections: 8}}
	t.Cleanup(func() { assert.NoError(t, b.Stop()) })
	testenv.Require(t, b.start(t.Context()))
	b.Baseline = b.Binary

	result, err := on(subject{table: baselineTables}, changeOrders(payment))(t.Context(), b)
	require.NoError(t, err)
	assert.Positive(t, result[rate])
	assert.NotContains(t, result, others)
	b.runs = runs{"orders": {{rate: 200}}}
	for _, l := range []load{catchUp, feedDelay} {
		result, err = on(subject{}, l)(t.Context(), b)
		require.NoError(t, err)
		assert.Positive(t, result[rate])
	}

	b.DrawEntries = 1000
	for figure, l := range map[key]load{rate: enter, lateness: returnUnits(3), drawSeconds: runDraw(1, true)} {
		result, err = on(subject{}, l)(t.Context(), b)
		require.NoError(t, err)
		assert.Positive(t, result[figure])
	}

	_, err = on(subject{}, changeOrders(change{"paid", cancellation.post}))(t.Context(), b)
	require.ErrorContains(t, err, "but only 0 orders are paid")
	assert.NotEqual(t, b.databases[noOrders].dsn, b.databases[baselineTables].dsn)

	// No instance is running, so this order stays overdue.
	d := &deployment{bench: b, database: b.databases[noOrders]}
	_, err = d.db.ExecContext(t.Context(), `INSERT INTO voucher_order (id, user_id, voucher_id, expires_at)
		VALUES ('overdue', 'ann', 1, UTC_TIMESTAMP(6) - INTERVAL 1 HOUR)`)
	require.NoError(t, err)
	late, err := d.worstLateness(t.Context(), "TRUE", func() error { return nil })
	require.NoError(t, err)
	assert.InDelta(t, 60, late.Minutes(), 5)
	late, err = d.worstLateness(t.Context(), "id <> 'overdue'", func() error { return nil })
	require.NoError(t, err)
	assert.Zero(t, late)
}

// This checks the machinery on real servers. It judges no speed.
func TestOnRealServers(t *testing.T) {
	b := &bench{runs: runs{}, flags: flags{Rounds: 1, Duration: time.Second, Connections: 8, StoredFew: 300, Profile: true, Out: t.TempDir()}}
	t.Cleanup(func() { assert.NoError(t, b.Stop()) })
	testenv.Require(t, b.start(t.Context()))

	work, err := b.workDuring(t.Context(), func() error {
		_, err := b.root.ExecContext(t.Context(), "DO 1")
		require.NoError(t, err)
		require.NoError(t, b.redisClient.Ping(t.Context()).Err())
		return b.redisClient.DBSize(t.Context()).Err()
	})
	require.NoError(t, err)
	assert.EqualValues(t, 1, work.statements)
	assert.EqualValues(t, 2, work.redisCommands)

	limit, err := b.maxInFlight(t.Context())
	require.NoError(t, err)
	assert.Positive(t, limit)

	require.NoError(t, b.play(t.Context(), slices.DeleteFunc(allTrials(), func(t trial) bool { return t.name != "sold-out" && t.name != "stored-few" })))
	assert.Positive(t, b.runs["sold-out"][0][statements])
	assert.FileExists(t, filepath.Join(b.Out, "stored-few.pprof"))
	seeded, err := auditor.AuditCounts(t.Context(), auditor.Counts{Created: b.StoredFew}, auditor.SQL{DB: b.databases[fewOrders].db}, 1)
	require.NoError(t, err)
	assert.NoError(t, seeded.Err())

	setup, err := b.describe(t.Context())
	require.NoError(t, err)
	require.NoError(t, summarise(setup, allMeasures(b.flags), b.runs).save(b.Out))
	document, err := os.ReadFile(filepath.Join(b.Out, "bench.json"))
	require.NoError(t, err)
	var saved summary
	require.NoError(t, json.Unmarshal(document, &saved))
	assert.Equal(t, b.runs, saved.Runs)
	assert.Contains(t, saved.Setup.MySQL, "innodb_flush_log_at_trx_commit=1, sync_binlog=1, log_bin=1")
}
