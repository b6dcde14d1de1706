package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

type event struct {
	ID, Type, Code string
	At             time.Time
	Actor          struct{ Role, ID string }
	Order          order
	Voucher        voucher
	Previous       fields
	PaymentRef     string `json:"payment_ref"`
}

// told sums up each event as its type, its order's user and version, and its actor.
func told(events []event) (lines []string) {
	for _, e := range events {
		subject := ""
		if e.Order.ID != "" {
			subject = fmt.Sprintf(" %s/%d", e.Order.UserID, e.Order.Version)
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s%s by %s %s", e.Type, subject, e.Actor.Role, e.Actor.ID)))
	}
	return lines
}

// follow reads the feed from a cursor until it has this many events, and then to its end.
func (c client) follow(cursor string, atLeast int) (events []event, next string) {
	c.t.Helper()
	await(c.t, fmt.Sprint("the feed has ", atLeast, " more events"), func() bool {
		p := decode[page[event]](c.t, ok, persist(func() reply { return c.get(reader, "/events?limit=3&after="+cursor) }))
		require.NotEmpty(c.t, p.NextCursor)
		events, cursor = append(events, p.Items...), p.NextCursor
		return len(p.Items) == 0 && len(events) >= atLeast
	})
	return events, cursor
}

func (c client) history(o order) []event {
	c.t.Helper()
	return decode[page[event]](c.t, ok, c.get(support, o.path()+"/events")).Items
}

func TestEveryChangeIsToldOnceWithItsActor(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	start := decode[page[event]](t, ok, c.get(reader, "/events?after=now"))
	require.Empty(t, start.Items)

	var v voucher
	var ann, bob order
	for range 2 { // the second time, each request changes nothing
		v = c.newVoucher(5, fields{"external_ref": "told", "price_cents": 100})
		c.edit(v, fields{"total": 6, "price_cents": 100, "pay_within_seconds": 3600})
		ann = order{ID: c.buy("ann", v).orderID(), UserID: "ann"}
		bob = order{ID: c.buy("bob", v).orderID(), UserID: "bob"}
		expect(t, ok, c.pay(ann, "first"))
		expect(t, "order_closed", c.pay(ann, "second"))
		expect(t, ok, c.refund(ann, true))
		expect(t, ok, c.post(support, bob.path()+"/cancel", nil))
	}
	c.edit(v, fields{"pay_within_seconds": 1})
	cai := c.newOrder("cai", v)
	c.awaitStatus(cai, "expired")

	events, _ := c.follow(start.NextCursor, 0)
	require.Equal(t, []string{
		"voucher.created by admin", "voucher.edited by admin",
		"order.placed ann/1 by buyer ann", "order.placed bob/1 by buyer bob",
		"order.paid ann/2 by payment", "payment.refused ann/2 by payment", "order.refunded ann/3 by payment",
		"order.cancelled bob/2 by support", "voucher.edited by admin",
		"order.placed cai/1 by buyer cai", "order.expired cai/2 by system",
	}, told(events))
	assert.Equal(t, v.ID, events[0].Voucher.ID)
	assert.Equal(t, fields{"total": 5.0, "pay_within_seconds": nil}, events[1].Previous)
	assert.Equal(t, [3]string{"second", "order_closed", "first"}, [3]string{events[5].PaymentRef, events[5].Code, events[5].Order.PaymentRef})
	assert.Equal(t, c.order(ann), events[6].Order)
	assert.Equal(t, events[6].Order.UpdatedAt, events[6].At)

	history := []event{events[2], events[4], events[5], events[6]}
	assert.Equal(t, history, c.history(ann))
	assert.Equal(t, history, allPages[event](c, support, ann.path()+"/events", ""))
}

func TestTheFeedRefusesBadInputByName(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	for query, field := range map[string]string{
		"after=17": "after", "limit=0": "limit", "limit=1001": "limit", "wait=31": "wait", "wait=NaN": "wait", "wait=-1": "wait", "cursor=x": "cursor",
	} {
		assert.Equal(t, field, expect(t, "invalid_request", c.get(reader, "/events?"+query)).Problem.Field, query)
	}
	_, cursor := c.follow("", 0)
	assert.Equal(t, cursor, decode[page[event]](t, ok, c.get(reader, "/events?wait=0.1&after="+cursor+"%0D%0A")).NextCursor)
}

func TestRaceACursorWorksOnAnyInstanceAndAfterAKill(t *testing.T) {
	t.Parallel()
	s := newShop(t, 0)
	wire := s.startBehindTripwire()
	v := s.a.newVoucher(5)
	_, cursor := s.a.follow("", 1)

	// The only instance dies with an order committed and not yet published.
	mark := s.holdMark()
	s.a.newOrder("ann", v)
	require.NoError(t, s.a.Kill())
	mark.release()

	// Another loses the reply to its COMMIT of publishing, and later the COMMIT itself.
	for i, fate := range []faultnet.Fate{faultnet.CutReply, faultnet.CutRequest} {
		fired := wire.ArmAfter("INSERT INTO seckill_feed ", faultnet.MySQLCommit, fate)
		if i == 0 {
			s.start(s.mysqlThrough(wire.Addr))
		} else {
			s.b.newOrder("bob", v)
		}
		receive(t, "the publisher's COMMIT", fired)
	}

	events, _ := s.start().follow(cursor, 2)
	assert.Equal(t, []string{"order.placed ann/1 by buyer ann", "order.placed bob/1 by buyer bob"}, told(events))
}

// holdMark keeps every instance from publishing.
func (s *shop) holdMark() heldRow {
	s.t.Helper()
	tx, err := s.besideFeed().db.BeginTx(s.t.Context(), nil)
	require.NoError(s.t, err)
	require.NoError(s.t, tx.QueryRow("SELECT 1 FROM seckill_feed_mark WHERE name = 'published' FOR UPDATE").Scan(new(int)))
	return heldRow{shop: s, tx: tx}
}

func TestRaceASaleGoesOnWhileNothingCanBePublished(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	mark := s.holdMark()
	o := s.a.newOrder("ann", s.a.newVoucher(1))
	expect(t, ok, s.a.pay(o, "receipt"))
	assert.Len(t, s.a.history(o), 2)
	await(t, "the lag shows", func() bool { return s.a.metrics()["seckill_feed_lag_seconds"] > 0.5 })

	mark.release()
	s.a.follow("", 3)
	await(t, "the lag is gone", func() bool { return s.a.metrics()["seckill_feed_lag_seconds"] == 0 })
}

func TestRaceWaitingReadersTakeNoPlacesAndLetAnInstanceStop(t *testing.T) {
	const readers = 1100 // more than the staff's gate holds
	s := newShop(t, 1, settings{"SECKILL_MAX_IN_FLIGHT": "4"})
	s.a.sampled = true
	v := s.a.newVoucher(5)
	_, cursor := s.a.follow("", 1)
	wait := func(n int) (replies []func() reply) {
		for range n {
			replies = append(replies, inFlight(t, func() reply { return s.a.get(reader, "/events?wait=30&after="+cursor) }))
		}
		await(t, "all are waiting", func() bool { return s.a.metrics()["seckill_requests_in_flight"] > float64(n) })
		return replies
	}

	waiting := wait(readers)
	assert.True(t, s.a.audit(v).OK)
	expect(t, created, s.a.buy("ann", v))
	for _, r := range waiting {
		p := decode[page[event]](t, ok, r())
		require.Equal(t, []string{"order.placed ann/1 by buyer ann"}, told(p.Items))
		cursor = p.NextCursor
	}

	last := wait(1)[0]
	s.a.shutDown()
	assert.Equal(t, cursor, decode[page[event]](t, ok, last()).NextCursor)
}

func TestRaceRetentionExpiresOldCursorsOnly(t *testing.T) {
	t.Parallel()
	s := newShop(t, 2, settings{"SECKILL_EVENT_RETENTION": "1d"})
	v := s.a.newVoucher(5)
	_, old := s.a.follow("", 1)
	o := s.a.newOrder("ann", v)
	_, recent := s.a.follow(old, 1)
	s.besideFeed().exec("UPDATE seckill_feed SET published_at = published_at - INTERVAL 25 HOUR")
	expect(t, ok, s.a.pay(o, "receipt"))

	for _, c := range []client{s.a, s.b} {
		await(t, "the old cursor expires", func() bool { return c.get(reader, "/events?after="+old).Outcome == "cursor_expired" })
		for _, cursor := range []string{"", recent} {
			events, _ := c.follow(cursor, 1)
			assert.Equal(t, []string{"order.paid ann/2 by payment"}, told(events))
		}
	}
	assert.Equal(t, []string{"order.paid ann/2 by payment"}, told(s.a.history(o)))
}

func TestANewReaderOfAReleasedDatabaseGetsEveryOrder(t *testing.T) {
	testenv.NotOnVitess(t, "a dump is restored on MySQL, and then moved")
	t.Parallel()
	s := newShop(t, 0)
	stored := s.restoreDump()
	c := s.start()
	assert.Empty(t, c.history(stored.Unpaid))

	// As docs/events.md says: a cursor, the export, and then the feed.
	cursor := decode[page[event]](t, ok, c.get(reader, "/events?after=now")).NextCursor
	c.newOrder("early", voucher{ID: stored.Unpaid.VoucherID})
	statuses := map[string]string{}
	for _, row := range c.export("") {
		statuses[row["id"]] = row["status"]
	}
	expect(t, ok, c.pay(stored.Unpaid, "pay-2"))
	s.makeDue(stored.Overdue)
	c.awaitStatus(stored.Overdue, "expired")
	events, _ := c.follow(cursor, 2)
	for _, e := range events {
		statuses[e.Order.ID] = e.Order.Status
	}

	want := map[string]string{}
	for _, o := range allPages[order](c, reader, "/voucher-order", "") {
		want[o.ID] = o.Status
	}
	assert.Equal(t, want, statuses)
	assert.Equal(t, []string{"order.paid ann/2 by payment"}, told(c.history(stored.Unpaid)))
}
