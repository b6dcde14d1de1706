package e2e

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"net/http"
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// export returns each row's cells by their column's name.
func (c client) export(filters string) (rows []map[string]string) {
	c.t.Helper()
	file, hasMark := bytes.CutPrefix(expect(c.t, ok, c.get(reader, "/voucher-order?format=csv&"+filters)).Body, []byte("\uFEFF"))
	require.True(c.t, hasMark)
	lines, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	require.NoError(c.t, err)
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, name := range lines[0] {
			row[name] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestTheExportAndTheListTakeTheSameFilters(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	one, two := c.newVoucher(5, fields{"price_cents": 990}), c.newVoucher(5)
	var placed []order
	for _, v := range []voucher{one, two, one} {
		o := c.newOrder([]string{`=1+1,"张"`, "bob", "007"}[len(placed)], v)
		await(t, "the clock moves on", func() bool { return time.Since(o.CreatedAt) > 2*time.Millisecond })
		placed = append(placed, o)
	}
	first, second, third := placed[0], placed[1], placed[2]
	paid := decode[order](t, ok, c.pay(first, "line\nbreak"))
	inShanghai := second.CreatedAt.In(time.FixedZone("", 8*60*60)).Format(time.RFC3339Nano)

	for filters, want := range map[string][]order{
		"": {third, second, first},
		"voucher_id=" + one.path()[len("/voucher/"):]: {third, first},
		"status=unpaid":                             {third, second},
		"payment_ref=line%0Abreak":                  {first},
		"user_id=bob":                               {second},
		"created_from=" + inShanghai:                {third, second}, // with its + as people type it
		"created_to=" + url.QueryEscape(inShanghai): {first},
		"status=refunded":                           nil,
	} {
		var wanted, exported, listed []string
		for _, o := range want {
			wanted = append(wanted, o.ID)
		}
		for _, row := range c.export(filters) {
			exported = append(exported, row["id"])
		}
		for _, o := range allPages[order](c, support, "/voucher-order", filters) {
			listed = append(listed, o.ID)
		}
		assert.Equal(t, wanted, exported, filters)
		assert.Equal(t, wanted, listed, filters)
	}

	assert.Subset(t, c.export("status=paid")[0], map[string]string{
		"user_id": `'=1+1,"张"`, "payment_ref": "line\nbreak", "price_cents": "990", "version": "2",
		"expires_at": "", "paid_at": paid.PaidAt.Format(time.RFC3339Nano),
	})
	assert.Empty(t, allPages[order](c, user("bob"), "/voucher-order", "status=paid"), "a filter shows a buyer nobody else's")
	for query, field := range map[string]string{
		"format=xlsx": "format", "format=csv&limit=5": "limit", "created_from=2030-01-31": "created_from", "voucher_id=0": "voucher_id",
	} {
		assert.Equal(t, field, expect(t, "invalid_request", c.get(reader, "/voucher-order?"+query)).Problem.Field, query)
	}
}

// SECKILL_TEST_FULL=1 exports a million orders.
func TestAnExportStreamsInFlatMemory(t *testing.T) {
	stored := 100_000
	if os.Getenv("SECKILL_TEST_FULL") == "1" {
		stored = 1_000_000
	}
	// With no slack for the collector, the heap shows what is held.
	s := newShop(t, 1, settings{"GOGC": "10"})
	s.exec(`
		INSERT INTO voucher_order (id, user_id, voucher_id)
		WITH RECURSIVE d (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 999)
		SELECT LPAD(n, 20, '0'), CONCAT('user-', LPAD(n, 7, '0')), ?
		FROM (SELECT a.i * 1000 + b.i AS n FROM d a, d b WHERE a.i < ? / 1000) AS numbers ORDER BY n`, s.a.newVoucher(0).ID, stored)
	heap := func() float64 { return s.a.metrics()["go_memstats_heap_alloc_bytes"] / (1 << 20) }
	before, most := heap(), 0.0

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.a.URL+"/voucher-order?format=csv", nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", reader["Authorization"])
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	lines, file := 0, bufio.NewScanner(response.Body)
	for ; file.Scan(); lines++ {
		if lines%(stored/20) == 0 {
			most = max(most, heap())
		}
	}
	require.NoError(t, file.Err())
	assert.Equal(t, 1+stored, lines)
	t.Logf("the heap was %.0f MiB before, and at most %.0f MiB", before, most)
	assert.Less(t, most-before, 14.0, "100,000 orders alone would take over 20 MiB")
}
