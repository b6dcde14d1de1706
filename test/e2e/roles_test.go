package e2e

import (
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
)

func TestStaffWithAJWTAreNamedAndAreOnlyBuyersOfTheirOwnOrders(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1, jwtMode, settings{"SECKILL_JWT_AUDIENCE": "shop", "SECKILL_JWT_ROLES_CLAIM": "realm_access.roles"})
	person := func(id string, roles ...string) headers {
		return sign(t, jwt.SigningMethodHS256, []byte(jwtSecret), jwt.MapClaims{
			"sub": id, "aud": "shop", "exp": time.Now().Add(time.Hour).Unix(), "realm_access": fields{"roles": roles},
		})
	}
	ann, boss, helper := person("ann"), person("boss", "seckill:admin"), person("helper", "seckill:support", "seckill:reader")
	v := decode[voucher](t, created, s.a.post(boss, "/voucher", fields{"title": "x", "stock": 5}))
	buy := func(who headers) order {
		return decode[order](t, created, s.a.post(who, "/voucher-order", fields{"voucher_id": v.ID}))
	}
	annsOrder, bossesOrder := buy(ann), buy(boss)

	assert.JSONEq(t, `{"user_id": "ann", "roles": []}`, string(s.a.get(ann, "/me").Body))
	assert.JSONEq(t, `{"user_id": "helper", "roles": ["support", "reader"]}`, string(s.a.get(helper, "/me").Body))
	assert.JSONEq(t, `{"roles": ["merchant"]}`, string(s.a.get(merchant, "/me").Body))

	type list struct{ Items []order }
	assert.Equal(t, []order{bossesOrder}, decode[list](t, ok, s.a.get(boss, "/voucher-order")).Items, "a storefront's list")
	assert.Len(t, decode[list](t, ok, s.a.get(boss, "/voucher-order?status=unpaid")).Items, 2)

	expect(t, "forbidden", s.a.get(ann, "/events"))
	expect(t, ok, s.a.get(helper, "/events"))
	expect(t, "forbidden", s.a.post(helper, "/voucher", fields{"title": "x", "stock": 5}))
	expect(t, ok, s.a.post(helper, annsOrder.path()+"/cancel", nil))

	expect(t, "forbidden", s.a.post(boss, bossesOrder.path()+"/pay", fields{"payment_ref": "free"}))
	expect(t, "forbidden", s.a.post(boss, bossesOrder.path()+"/refund", nil))
	expect(t, "forbidden", s.a.get(boss, bossesOrder.path()+"/events"))
	expect(t, ok, s.a.post(boss, bossesOrder.path()+"/cancel", nil))

	events, _ := s.a.follow("", 0)
	assert.Equal(t, []string{
		"voucher.created by admin boss", "order.placed ann/1 by buyer ann", "order.placed boss/1 by buyer boss",
		"order.cancelled ann/2 by support helper", "order.cancelled boss/2 by buyer boss",
	}, told(events))
}

func TestAJWTGivesClaimsAndNoRoleOverItsOwnOrder(t *testing.T) {
	t.Parallel()
	c := newShop(t, 1, jwtMode, settings{"SECKILL_JWT_AUDIENCE": "shop", "SECKILL_JWT_ROLES_CLAIM": "roles"}).a
	person := func(id string, claims jwt.MapClaims) headers {
		return sign(t, jwt.SigningMethodHS256, []byte(jwtSecret), merged(claims, jwt.MapClaims{"sub": id, "aud": "shop", "exp": time.Now().Add(time.Hour).Unix()}))
	}
	member := jwt.MapClaims{"app": fields{"tier": "gold"}, "phone": 491}
	boss := person("boss", merged(member, jwt.MapClaims{"roles": "seckill:admin"}))
	v := c.newVoucher(5, fields{"requires": fields{"app.tier": "gold"}, "limit_by": "phone"})
	buy := func(who headers) reply { return c.post(who, "/voucher-order", fields{"voucher_id": v.ID}) }

	expect(t, "not_eligible", buy(merged(person("ann", nil), headers{"X-User-Claims": `{"app": {"tier": "gold"}, "phone": 1}`})))
	o := decode[order](t, created, buy(boss))
	expect(t, "limit_reached", buy(person("ann", member)))

	o = decode[order](t, ok, c.post(boss, o.path()+"/cancel", nil))
	expect(t, "no_attempts_left", c.reinstate(boss, o))
	expect(t, ok, c.reinstate(support, o))
	expect(t, "forbidden", c.send(boss, "PATCH", o.path(), fields{"expires_at": "2099-01-01T00:00:00Z"}))
	expect(t, ok, c.pay(o, "ref"))
	code := decode[order](t, ok, c.get(boss, o.path())).RedeemCode
	expect(t, "forbidden", c.post(boss, "/redemptions", fields{"code": code, "redemption_ref": "own"}))
	expect(t, ok, c.redeem(code, "till"))
}
