package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

func TestRateLimitIsForEachUser(t *testing.T) {
	t.Parallel()
	// So slow a refill that the burst is all there is.
	c := anywhere(t, settings{"SECKILL_RATE_LIMIT": "0.001"})
	closed, open := c.newVoucher(0), c.newVoucher(5)

	replies := crowd(220, func(int) reply { return c.buy("ann", closed) })
	assert.Equal(t, outcomes{"sold_out": 200, "rate_limited": 20}, tally(replies))
	expect(t, "rate_limited", c.buy("ann", open))
	expect(t, created, c.buy("bob", open))
	assert.Equal(t, 1, c.audit(open).Orders)
}

func TestRaceWorkPastTheCapIsShed(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1, settings{"SECKILL_MAX_IN_FLIGHT": "3"})
	v := s.a.newVoucher(10)
	row := s.holdVoucher(v)
	admitted := startCrowd(t, 3, func(i int) reply { return s.a.buy(buyer(i), v) })
	for i := range 3 {
		s.awaitLock(buyer(i), v)
	}

	expect(t, "overloaded", s.a.buy("shed", v))
	for _, path := range []string{"/livez", "/readyz", "/metrics", v.path() + "/audit"} {
		expect(t, ok, s.a.get(admin, path))
	}
	row.release()

	assert.Equal(t, outcomes{created: 3}, tally(admitted()))
	s.a.newOrder("shed", v)
}

func TestRaceAHeldVoucherLeavesPlacesForAnother(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1, settings{"SECKILL_MAX_IN_FLIGHT": "8"})
	stuck, free := s.a.newVoucher(10), s.a.newVoucher(10)
	row := s.holdVoucher(stuck)
	admitted := startCrowd(t, 6, func(i int) reply { return s.a.buy(buyer(i), stuck) })
	for i := range 6 {
		s.awaitLock(buyer(i), stuck)
	}

	expect(t, "overloaded", s.a.buy("shed", stuck))
	s.a.newOrder("ann", free)
	expect(t, ok, s.a.get(nobody, stuck.path()))
	row.release()
	assert.Equal(t, outcomes{created: 6}, tally(admitted()))
}

// dial opens a connection on which the test speaks HTTP by hand.
func (c client) dial(opening string) net.Conn {
	c.t.Helper()
	conn, err := net.Dial("tcp", c.Addr)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { conn.Close() })
	require.NoError(c.t, conn.SetDeadline(time.Now().Add(patience)))
	_, err = io.WriteString(conn, opening)
	require.NoError(c.t, err)
	return conn
}

func TestSlowAndOversizedRequestsAreCutOff(t *testing.T) {
	t.Parallel()
	c := anywhere(t, settings{"SECKILL_MAX_IN_FLIGHT": "1"})
	const head = "POST /voucher-order HTTP/1.1\r\nHost: shop\r\nX-User-Id: slow\r\n"
	slowHeaders := c.dial(head)
	slowBody := c.dial(head + "Content-Length: 17\r\n\r\n{")
	hugeHeaders := c.dial(head + "Cookie: " + strings.Repeat("x", 32<<10) + "\r\n\r\n")

	expect(t, created, c.buy("ann", voucher{ID: 1})) // none of them holds the one place

	for conn, status := range map[net.Conn]int{hugeHeaders: http.StatusRequestHeaderFieldsTooLarge, slowBody: http.StatusBadRequest} {
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err)
		assert.Equal(t, status, response.StatusCode)
		assert.True(t, response.Close)
		require.NoError(t, response.Body.Close())
	}
	_, err := io.ReadAll(slowHeaders)
	assert.NoError(t, err, "the service hangs up before the test's own deadline")
}

func TestSlowClientsOnEveryConnectionDoNotKeepABuyerWaiting(t *testing.T) {
	t.Parallel()
	c := anywhere(t, settings{"SECKILL_MAX_CONNECTIONS": "20"})
	for range 40 { // each would otherwise keep its connection for 90 s
		c.dial("GET /livez HTTP/1.1\r\nHost: shop\r\n\r\n")
	}
	largest := headers{"X-User-Id": "ann", "Cookie": strings.Repeat("x", 16_000)}
	expect(t, created, c.post(largest, "/voucher-order", fmt.Sprintf("%-65536s", `{"voucher_id": 1}`)))
}

func TestClientThatNeverReadsHoldsNoPlace(t *testing.T) {
	t.Parallel()
	c := anywhere(t, settings{"SECKILL_MAX_IN_FLIGHT": "1"})
	for range 20 {
		c.newVoucher(1, fields{"title": strings.Repeat("<", 200)})
	}

	// The replies come to far more than the sockets between the two can hold.
	const requests = 1000
	c.dial(strings.Repeat("GET /voucher HTTP/1.1\r\nHost: shop\r\n\r\n", requests))
	answered, since := 0.0, time.Now()
	await(t, "the service is stuck writing", func() bool {
		if now := c.metrics()[`seckill_requests_total{outcome="ok",route="GET /voucher"}`]; now != answered || now == 0 {
			answered, since = now, time.Now()
		}
		return time.Since(since) > time.Second
	})
	require.Less(t, answered, float64(requests))

	// Far sooner than the write times out.
	for deadline := time.Now().Add(10 * time.Second); c.buy("ann", voucher{ID: 1}).Outcome != created; time.Sleep(100 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "buyers are shed for the sake of a client that does not read")
	}
}

func TestFloodsOfVoucherReadsCostFewStatements(t *testing.T) {
	testenv.NotOnVitess(t, "it counts one server's statements")
	s := sharedShop(t)
	v := s.a.newVoucher(1)
	s.a.sampled = true
	statements := func() int {
		return s.count(`
			SELECT COALESCE(SUM(count_star), 0) FROM performance_schema.events_statements_summary_by_digest
			WHERE schema_name = DATABASE() AND digest_text LIKE ? AND digest_text NOT LIKE ?`,
			"%FROM `voucher` %", "%line_stage%") // the job that looks for due lines runs with or without a flood
	}

	const requests = 1500
	for outcome, request := range map[string]func(i int) reply{
		ok: func(int) reply { return s.a.get(nobody, v.path()) },
		"voucher_not_found": func(i int) reply {
			if unknown := (voucher{ID: 1_000_000 + int64(i)}); i%2 == 0 {
				return s.a.buy(buyer(i), unknown)
			}
			return s.a.get(nobody, fmt.Sprint("/voucher/", 1_000_000+i))
		},
	} {
		before, began := statements(), time.Now()
		assert.Equal(t, outcomes{outcome: requests}, tally(crowd(requests, request)))
		cost := statements() - before
		t.Logf("%d replies of %s cost %d statements", requests, outcome, cost)
		assert.Positive(t, cost, "the count sees the service's reads")
		// The limit is by the second, so it holds however slowly the flood arrives.
		assert.LessOrEqual(t, float64(cost), 10+50*time.Since(began).Seconds())
	}

	next := voucher{ID: v.ID + 1}
	expect(t, "voucher_not_found", s.a.get(nobody, next.path()))
	require.Equal(t, next.ID, s.b.newVoucher(1).ID)
	time.Sleep(staleLimit)
	expect(t, created, s.a.buy("ann", next))
}
