package e2e

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

// startReleased adds an instance of the first release.
func (s *shop) startReleased() client {
	s.t.Helper()
	testenv.NotOnVitess(s.t, "the first release cannot run there")
	options := testenv.ServiceOptions{Env: s.settings, Binary: testenv.ReleasedBinary(s.t)}
	c := newClient(s.t, testenv.Own(s.t, testenv.StartService, options))
	c.released = true
	return c
}

func (c client) shutDown() {
	c.t.Helper()
	require.NoError(c.t, c.Terminate())
}

// trade buys at one instance, and pays, cancels or refunds at the other. It may be
// called from any goroutine, and returns the status that the order is left in.
func trade(seller, closer client, v voucher, n int) (status string) {
	succeeds := func(outcome string, r reply) bool {
		return assert.Equal(seller.t, outcome, r.Outcome, "%s", r.Body)
	}
	bought := seller.buy(buyer(n), v)
	o := order{ID: bought.orderID(), UserID: buyer(n)}
	switch {
	case !succeeds(created, bought):
	case n%3 == 0 && succeeds(ok, closer.cancel(o)):
		return "cancelled"
	case n%3 == 1 && succeeds(ok, closer.pay(o, o.ID)):
		return "paid"
	case n%3 == 2 && succeeds(ok, closer.pay(o, o.ID)) && succeeds(ok, seller.refund(o, true)):
		return "refunded"
	}
	return "failed"
}

// A market is a sale in which several buyers trade without a pause.
type market struct {
	voucher voucher
	next    atomic.Int64
	mu      sync.Mutex
	told    map[string]int // orders by the status that their buyers were last told
}

// tradeDuring trades at a and b, in both directions, from before event until after it.
func (m *market) tradeDuring(t *testing.T, a, b client, event func()) {
	t.Helper()
	const traders, trades = 8, 60
	var done atomic.Bool
	var running sync.WaitGroup
	defer running.Wait()
	defer done.Store(true)
	for range traders {
		running.Go(func() {
			for !done.Load() && !t.Failed() {
				n, pair := int(m.next.Add(1)), [2]client{a, b}
				status := trade(pair[n%2], pair[1-n%2], m.voucher, n)
				m.mu.Lock()
				m.told[status]++
				m.mu.Unlock()
			}
		})
	}
	awaitTrades := func() {
		goal := m.next.Load() + trades
		await(t, "more is sold", func() bool { return m.next.Load() >= goal || t.Failed() })
	}
	awaitTrades()
	event()
	awaitTrades()
}

// expire has seller place an order, and waits until an instance has expired it.
func (m *market) expire(s *shop, seller client, beforeItIsDue func() (reader client)) {
	s.t.Helper()
	o := seller.newOrder(buyer(int(m.next.Add(1))), m.voucher)
	reader := beforeItIsDue()
	s.makeDue(o)
	reader.awaitStatus(o, "expired")
	m.told["expired"]++
}

func (m *market) assertBalanced(s *shop, auditors ...client) {
	s.t.Helper()
	assert.Equal(s.t, m.voucher.Total-m.told["paid"], s.books(m.voucher).stock)
	for _, c := range auditors {
		a := c.audit(m.voucher)
		assert.True(s.t, a.OK, a.Violations)
		assert.Subset(s.t, a.OrdersByStatus, m.told)
		assert.EqualValues(s.t, m.next.Load(), a.Orders)
	}
}

func newMarket(c client) *market {
	return &market{voucher: c.newVoucher(1_000_000, fields{"pay_within_seconds": 3600}), told: map[string]int{}}
}

func TestRaceUpgradeFromTheFirstReleaseAndBackDuringASale(t *testing.T) {
	s := newShop(t, 0)
	old, other := s.startReleased(), s.startReleased()
	stored := s.storeSale(old)
	m := newMarket(old)

	// The first instance of this build migrates the schema under the release's sale.
	var current client
	m.tradeDuring(t, old, other, func() { current = s.start() })
	other.shutDown()
	stored.assertServedBy(current)
	stored.assertServedBy(old)

	// Side by side, each closes what the other sold, and they share the last units.
	m.tradeDuring(t, old, current, func() {})
	m.expire(s, current, func() client { return old })
	m.assertBalanced(s, old, current)
	s.assertSellOutTogether(old, current)

	// This build is left alone.
	m.expire(s, old, func() client { old.shutDown(); return current })
	m.tradeDuring(t, current, current, func() {})
	m.assertBalanced(s, current)

	// The roll-back starts the release on the new schema.
	old = s.startReleased()
	m.expire(s, current, func() client { current.shutDown(); return old })
	m.tradeDuring(t, old, old, func() {})
	m.assertBalanced(s, old)
	stored.assertServedBy(old)
}

// assertSellOutTogether has each of many users click at both instances at once.
func (s *shop) assertSellOutTogether(a, b client) {
	s.t.Helper()
	const units, users = 40, 100
	v := a.newVoucher(units)
	replies := crowd(2*users, func(i int) reply {
		return persist(func() reply { return [2]client{a, b}[i%2].buy(buyer(i/2), v) })
	})
	assert.Equal(s.t, outcomes{created: units, "already_ordered": units, "sold_out": 2 * (users - units)}, tally(replies))
	orderOf := s.books(v).orderOf
	for i, r := range replies {
		assert.Equal(s.t, orderOf[buyer(i/2)], r.orderID(), buyer(i/2))
	}
}

func TestRaceTheFirstReleaseJoinsADatabaseThatThisBuildMade(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	old, m := s.startReleased(), newMarket(s.a)
	m.tradeDuring(t, old, s.a, func() {})
	m.assertBalanced(s, old, s.a)
}
