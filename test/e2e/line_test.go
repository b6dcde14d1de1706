package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type entry struct {
	ID, Status string
	Rank       int
	OrderID    string    `json:"order_id"`
	CreatedAt  time.Time `json:"created_at"`
}

func (c client) enter(userID string, v voucher) reply {
	c.t.Helper()
	return c.post(user(userID), v.path()+"/entry", nil)
}

func (c client) withdraw(userID string, v voucher) reply {
	c.t.Helper()
	return c.send(user(userID), http.MethodDelete, v.path()+"/entry", nil)
}

func (c client) newEntry(userID string, v voucher) entry {
	c.t.Helper()
	return decode[entry](c.t, created, persist(func() reply { return c.enter(userID, v) }))
}

func (c client) entry(userID string, v voucher) entry {
	c.t.Helper()
	return decode[entry](c.t, ok, c.get(user(userID), v.path()+"/entry"))
}

func (c client) awaitWin(userID string, v voucher) order {
	c.t.Helper()
	await(c.t, userID+" has won", func() bool { return c.entry(userID, v).Status == "won" })
	return c.order(order{ID: c.entry(userID, v).OrderID})
}

func TestAUnitThatComesBackByAnyWayGoesToTheHeadOfTheLine(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	v := c.newVoucher(1, fields{"waitlist": true, "pay_within_seconds": 3600, "max_attempts": 3})
	first := c.newOrder("first", v)
	assert.Equal(t, first.ID, expect(t, "already_ordered", c.enter("first", v)).orderID())
	for i, name := range []string{"ann", "quitter", "bob", "cai", "dan", "eve"} {
		assert.Equal(t, i+1, c.newEntry(name, v).Rank)
	}
	assert.Equal(t, c.entry("ann", v), decode[entry](t, ok, c.enter("ann", v)))
	for _, r := range []reply{c.withdraw("quitter", v), c.withdraw("quitter", v), c.enter("quitter", v)} {
		assert.Equal(t, "withdrawn", decode[entry](t, ok, r).Status)
	}

	expect(t, ok, c.cancel(first))
	ann := c.awaitWin("ann", v)
	assert.Equal(t, ann.CreatedAt.Add(time.Hour), *ann.ExpiresAt, "the deadline runs from the win")
	assert.Equal(t, []string{"order.placed ann/1 by system"}, told(c.history(ann)))
	assert.Equal(t, ann.ID, expect(t, "already_ordered", c.withdraw("ann", v)).orderID())

	c.edit(v, fields{"pay_within_seconds": 3})
	expect(t, ok, c.pay(ann, "receipt"))
	expect(t, ok, c.refund(ann, true))
	bob := c.awaitWin("bob", v)
	c.edit(v, fields{"pay_within_seconds": nil})
	c.awaitStatus(bob, "expired")
	c.awaitWin("cai", v)

	c.edit(v, fields{"total": 2, "pay_within_seconds": nil})
	c.awaitWin("dan", v)
	assert.True(t, c.audit(v).OK)
}

func TestNobodyTakesAUnitThatTheLineIsOwed(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	v := c.newVoucher(1, fields{"waitlist": true, "pay_within_seconds": 3})
	late := c.newOrder("late", v)
	c.newEntry("ann", v)
	c.edit(v, fields{"paused": true, "pay_within_seconds": nil}) // so the unit is free, and not yet hers
	c.awaitStatus(late, "expired")
	late = c.order(late)

	expect(t, "paused", c.enter("bob", v))
	expect(t, ok, c.enter("ann", v))
	expect(t, "sold_out", c.reinstate(support, late))
	expect(t, "order_closed", c.revive(late, "too soon"))

	// At the end she has lost, and the unit is anyone's.
	c.edit(v, fields{"paused": false, "end_time": c.voucher(v).ServerTime})
	assert.Equal(t, "lost", c.entry("ann", v).Status)
	assert.Equal(t, "lost", decode[entry](t, ok, c.withdraw("ann", v)).Status)
	expect(t, "ended", c.enter("bob", v))
	expect(t, ok, c.revive(late, "after the end"))

	// Without the waitlist nobody else joins, but she keeps her turn.
	assert.Equal(t, "sold_out", c.edit(v, fields{"end_time": nil, "waitlist": false, "total": 3}).State)
	expect(t, "no_line", c.enter("bob", v))
	c.awaitWin("ann", v)
	c.newOrder("bob", v)
}

func TestJoiningAWaitlistWithUnitsToSpareShutsNobodyOut(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	v := c.newVoucher(2, fields{"waitlist": true})
	won := c.newEntry("ann", v)
	assert.Equal(t, "won", won.Status)
	assert.Equal(t, []string{"order.placed ann/1 by system"}, told(c.history(order{ID: won.OrderID})))
	expect(t, created, c.buy("bob", v))
}

func TestAnEntryIsRefusedWithoutTheLock(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	hidden, paused := s.a.newVoucher(0, fields{"waitlist": true, "hidden": true}), s.a.newVoucher(0, fields{"waitlist": true})
	s.a.newEntry("ann", paused)
	s.a.edit(paused, fields{"paused": true})
	for _, key := range []string{lockKey("ann", hidden), lockKey("ann", paused), lockKey("bob", paused)} {
		require.NoError(t, s.redis.Set(t.Context(), key, "someone else", time.Minute).Err())
	}
	expect(t, "voucher_not_found", s.a.enter("ann", hidden))
	expect(t, ok, s.a.enter("ann", paused))
	expect(t, "paused", s.a.enter("bob", paused))
}

func TestWhoMayEnterIsWhoMayBuy(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	terms := fields{"waitlist": true, "requires": fields{"tier": []string{"gold"}}, "limit_by": "phone", "campaign": "shoe"}
	small, large := c.newVoucher(0, terms), c.newVoucher(1, terms)
	const gold = `"tier": "gold", "phone": "1"`
	enterWith := func(userID, claims string) reply {
		return c.post(merged(user(userID), headers{"X-User-Claims": "{" + claims + "}"}), small.path()+"/entry", nil)
	}
	expect(t, "not_eligible", enterWith("ann", `"phone": "1"`))
	expect(t, "not_eligible", enterWith("ann", `"tier": "gold"`))
	expect(t, created, enterWith("ann", gold))
	assert.Empty(t, expect(t, "limit_reached", enterWith("ann too", gold)).orderID())
	expect(t, "voucher_in_use", c.send(admin, http.MethodDelete, small.path(), nil))

	expect(t, created, enterWith("bob", `"tier": "gold", "phone": "2"`))
	other := decode[order](t, created, c.buyWith("ann too", gold, large))
	c.edit(small, fields{"total": 2, "hidden": true})
	c.awaitWin("bob", small)
	assert.Equal(t, "passed_over", c.entry("ann", small).Status)
	for _, r := range []reply{
		c.enter("cai", small), c.withdraw("cai", small), c.get(user("cai"), small.path()+"/entry"), c.get(user("cai"), small.path()+"/draw"),
	} {
		expect(t, "voucher_not_found", r)
	}

	// Her entry is still her person's one try, but it does not stand in her own way.
	c.edit(small, fields{"hidden": false})
	expect(t, ok, c.cancel(other))
	expect(t, "limit_reached", c.buyWith("ann too", gold, small))
	expect(t, created, c.buyWith("ann", gold, small))
}

func TestRaceScriptsNeverGetAheadOfAWaitlist(t *testing.T) {
	t.Parallel()
	s := newShop(t, 2, settings{"SECKILL_LOCK": "none", "SECKILL_RATE_LIMIT": "0"})
	v := s.a.newVoucher(1, fields{"waitlist": true, "max_attempts": 100})
	holder := s.a.newOrder("first", v)
	const waiters = 6
	entries := crowd(3*waiters, func(i int) reply { return s.either(i).enter(buyer(i/3), v) })
	require.Equal(t, outcomes{created: waiters, ok: 2 * waiters}, tally(entries))
	byRank := map[int]string{}
	for i := range waiters {
		byRank[s.a.entry(buyer(i), v).Rank] = buyer(i)
	}

	for rank := 1; rank < waiters; rank++ {
		cancelled := decode[order](t, ok, s.either(rank).cancel(holder))
		grabs := crowd(20, func(i int) reply {
			if i%4 < 2 {
				return s.either(i).reinstate(user(cancelled.UserID), cancelled)
			}
			return s.either(i).buy("script", v)
		})
		assert.Equal(t, outcomes{"sold_out": 20}, tally(grabs))
		holder = s.b.awaitWin(byRank[rank], v)
	}
	assert.Len(t, s.books(v).orderOf, waiters)
}
