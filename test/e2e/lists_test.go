package e2e

import (
	"net/url"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// allPages follows the cursor to the end, three items at a time.
func allPages[T any](c client, who headers, path, filter string) (items []T) {
	c.t.Helper()
	query, err := url.ParseQuery(filter)
	require.NoError(c.t, err)
	query.Set("limit", "3")
	for range 100 {
		p := decode[page[T]](c.t, ok, c.get(who, path+"?"+query.Encode()))
		items = append(items, p.Items...)
		if p.NextCursor == "" {
			require.LessOrEqual(c.t, len(p.Items), 3)
			return items
		}
		require.Len(c.t, p.Items, 3)
		query.Set("cursor", p.NextCursor)
	}
	c.t.Fatal("the list has no end")
	return nil
}

func TestListsPageAndFilter(t *testing.T) {
	t.Parallel()
	c := anywhere(t)
	v, other := c.newVoucher(20), c.newVoucher(20)

	var orders []order // newest first
	for i := range 12 {
		o := c.newOrder(buyer(i), v)
		switch i % 3 {
		case 1:
			o = decode[order](t, ok, c.pay(o, "receipt-"+o.UserID))
		case 2:
			o = decode[order](t, ok, c.cancel(o))
		}
		orders = slices.Insert(orders, 0, o)
	}
	elsewhere := decode[order](t, ok, c.pay(c.newOrder(buyer(1), other), "receipt-buyer-1"))

	for filter, matches := range map[string]func(order) bool{
		"":                            func(order) bool { return true },
		"status=unpaid":               func(o order) bool { return o.Status == "unpaid" },
		"status=cancelled":            func(o order) bool { return o.Status == "cancelled" },
		"user_id=buyer-1":             func(o order) bool { return o.UserID == "buyer-1" },
		"payment_ref=receipt-buyer-1": func(o order) bool { return o.UserID == "buyer-1" },
		"status=paid&user_id=buyer-4": func(o order) bool { return o.UserID == "buyer-4" },
	} {
		want := slices.DeleteFunc(slices.Clone(orders), func(o order) bool { return !matches(o) })
		assert.Equal(t, want, allPages[order](c, admin, v.path()+"/orders", filter), filter)
	}
	for _, filter := range []string{"status=expired", "status=paid&user_id=buyer-0", "user_id=BUYER-1", "user_id=buyer-%25", "user_id=' OR ''='"} {
		assert.Empty(t, allPages[order](c, admin, v.path()+"/orders", filter), filter)
	}

	own := []order{elsewhere, orders[10]}
	assert.Equal(t, own, allPages[order](c, admin, "/voucher-order", "user_id=buyer-1"))
	for i := range own {
		own[i].RedeemCode = c.codeOf(own[i])
	}
	assert.Equal(t, own, allPages[order](c, user(buyer(1)), "/voucher-order", ""))
	assert.Equal(t, append([]order{elsewhere}, orders...), allPages[order](c, admin, "/voucher-order", ""))
	assert.JSONEq(t, `{"items": [], "next_cursor": ""}`, string(c.get(user("stranger"), "/voucher-order").Body))
	expect(t, "invalid_request", c.get(user("stranger"), "/voucher-order?user_id=buyer-1"))

	wantIDs := []int64{other.ID, v.ID, 1}
	for range 4 {
		wantIDs = slices.Insert(wantIDs, 0, c.newVoucher(1).ID)
	}
	var ids []int64
	for _, listed := range allPages[voucher](c, nobody, "/voucher", "") {
		ids = append(ids, listed.ID)
	}
	assert.Equal(t, wantIDs, ids)

	for query, field := range map[string]string{
		"limit=0": "limit", "limit=1001": "limit", "limit=many": "limit", "cursor=nonsense": "cursor",
		"status=shipped": "status", "staus=paid": "staus", "user_id=": "user_id", "status=paid&status=unpaid": "status",
	} {
		assert.Equal(t, field, c.get(admin, v.path()+"/orders?"+query).Problem.Field, query)
	}
}
