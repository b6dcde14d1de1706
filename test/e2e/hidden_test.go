package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func idsIn(t *testing.T, r reply) (ids []int64) {
	t.Helper()
	for _, v := range decode[page[voucher]](t, ok, r).Items {
		ids = append(ids, v.ID)
	}
	return ids
}

func TestAHiddenVoucherLooksLikeNoVoucher(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	shown := c.newVoucher(1, fields{"campaign": "shoe"})
	missing := voucher{ID: 999999}
	for i, terms := range []fields{{"hidden": true}, {"publish_at": "2099-01-01T00:00:00Z"}} {
		ref := fmt.Sprint("secret-", i)
		v := c.newVoucher(1, terms, fields{"title": "Secret", "campaign": "shoe", "external_ref": ref, "requires": fields{"tier": "gold"}, "paused": true})
		for _, staff := range []headers{admin, support} {
			for _, path := range []string{v.path(), "/voucher", "/voucher?campaign=shoe", "/voucher?state=paused", "/voucher?external_ref=" + ref} {
				r := expect(t, ok, c.get(staff, path))
				assert.Contains(t, string(r.Body), "Secret", path)
				assert.Equal(t, "private, no-store", r.Header.Get("Cache-Control"), path)
			}
		}
		// These come second, when a careless cache would hold the staff's answers.
		for _, who := range []headers{nobody, user("ann"), reader, merchant, cashier, bearer("wrong")} {
			requests := []func(voucher) reply{func(v voucher) reply { return c.get(who, v.path()) }, func(v voucher) reply { return c.buy("ann", v) }}
			for _, request := range requests {
				got, want := expect(t, "voucher_not_found", request(v)), request(missing)
				for _, varying := range []string{"Date", "X-Request-Id"} {
					got.Header.Del(varying)
					want.Header.Del(varying)
				}
				assert.Equal(t, want, got)
			}
			assert.Equal(t, []int64{shown.ID}, idsIn(t, c.get(who, "/voucher?limit=1")))
			assert.Empty(t, idsIn(t, c.get(who, "/voucher?external_ref="+ref)))
			assert.Empty(t, idsIn(t, c.get(who, "/voucher?state=paused")))
			list := decode[page[voucher]](t, ok, c.get(who, "/voucher?campaign=shoe&limit=1"))
			assert.Len(t, list.Items, 1)
			assert.Empty(t, list.NextCursor)
		}
	}
	assert.NotContains(t, string(c.get(nobody, "/metrics").Body), "hidden")
}

func TestHidingStopsOrdersAtOnceAndKeepsOwnersInformed(t *testing.T) {
	t.Parallel()
	s := sharedShop(t)
	v := s.a.newVoucher(5, fields{"title": "Withdrawn", "max_attempts": 2})
	o := s.b.newOrder("ann", v)
	s.a.edit(v, fields{"hidden": true})

	expect(t, "voucher_not_found", s.b.buy("bob", v))
	assert.Equal(t, o.ID, expect(t, "already_ordered", s.b.buy("ann", v)).Problem.OrderID)
	r := s.a.get(user("ann"), v.path())
	assert.Equal(t, "Withdrawn", decode[voucher](t, ok, r).Title)
	assert.Equal(t, "private, no-store", r.Header.Get("Cache-Control"))
	expect(t, "voucher_not_found", s.a.get(user("bob"), v.path()))
	expect(t, "voucher_not_found", s.b.reinstate(user("ann"), decode[order](t, ok, s.b.cancel(o))))
	expect(t, created, s.a.post(merged(support, user("tester")), "/voucher-order", fields{"voucher_id": v.ID}))

	s.a.edit(v, fields{"hidden": false, "publish_at": time.Now().Add(time.Second)})
	await(t, "it is published", func() bool { return s.b.get(nobody, v.path()).Outcome == ok })
	expect(t, created, s.b.buy("bob", v))
}

func TestTheListFindsEachStateThatAVoucherShows(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	for state, terms := range map[string]fields{
		"open": {}, "sold_out": {"stock": 0}, "not_started": {"begin_time": "2099-01-01T00:00:00Z", "stock": 0},
		"drawing": {"stock": 0, "draw_time": "2099-01-01T00:00:00Z"},
		"paused":  {"paused": true, "begin_time": "2099-01-01T00:00:00Z"},
		"ended":   {"paused": true, "begin_time": "2000-01-01T00:00:00Z", "end_time": "2001-01-01T00:00:00Z"},
	} {
		v := c.newVoucher(1, terms, fields{"campaign": "a b&c"})
		require.Equal(t, state, v.State)
		assert.Equal(t, []int64{v.ID}, idsIn(t, c.get(nobody, "/voucher?campaign=a+b%26c&state="+state)))
	}
	var products []func() reply
	for i := range 60 {
		products = append(products, inFlight(t, func() reply { return c.get(nobody, fmt.Sprint("/voucher?external_ref=sku-", i)) }))
	}
	for _, await := range products {
		assert.Empty(t, idsIn(t, await()))
	}
	for _, query := range []string{"state=closed", "campaign=", "external_ref="} {
		expect(t, "invalid_request", c.get(nobody, "/voucher?"+query))
	}
}

func TestOnlyAVoucherWithNoOrderCanBeDeleted(t *testing.T) {
	t.Parallel()
	s := newShop(t, 2)
	remove := func(v voucher) reply { return s.a.send(admin, http.MethodDelete, v.path(), nil) }
	used := s.a.newVoucher(1)
	expect(t, ok, s.a.cancel(s.a.newOrder("ann", used)))
	expect(t, "voucher_in_use", remove(used))

	terms := fields{"external_ref": "mistake", "campaign": "shoe"}
	v := s.b.voucher(s.a.newVoucher(1, terms))
	expect(t, "invalid_request", s.a.post(admin, "/voucher", fields{"title": "x", "stock": 1, "campaign": "shoe", "limit_by": "phone"}))
	expect(t, "204", remove(v))
	expect(t, "voucher_not_found", remove(v))
	expect(t, "voucher_not_found", s.b.buy("ann", v))
	assert.Greater(t, s.a.newVoucher(1, terms, fields{"limit_by": "phone"}).ID, v.ID)
	await(t, "the feed tells", func() bool { return strings.Contains(string(s.a.get(reader, "/events").Body), "voucher.deleted") })

	for range 10 {
		v := s.a.newVoucher(1)
		bought := s.b.startBuying("ann", v)
		assert.Contains(t, []string{"204 voucher_not_found", "voucher_in_use 201"}, remove(v).Outcome+" "+bought().Outcome)
	}
}
