package e2e

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

const jwtSecret = "k3Jx9vQ2mW7pL5tR8zN4bY6cH1dF0gSa"

// jwtMode leaves SECKILL_AUTH to its default.
var jwtMode = settings{"SECKILL_AUTH": "", "SECKILL_JWT_SECRET": jwtSecret}

func sign(t *testing.T, method jwt.SigningMethod, key any, claims jwt.MapClaims) headers {
	t.Helper()
	token, err := jwt.NewWithClaims(method, claims).SignedString(key)
	require.NoError(t, err)
	return bearer(token)
}

func signedIn(t *testing.T, userID string) headers {
	t.Helper()
	return sign(t, jwt.SigningMethodHS256, []byte(jwtSecret), jwt.MapClaims{"sub": userID, "exp": time.Now().Add(time.Hour).Unix()})
}

func TestRaceUserIDsAreComparedByteForByte(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1, jwtMode) // a header could not carry spaces at its ends
	ids := []string{
		"jose", "JOSE", "jos\u00e9", "jose\u0301", "jose ", " jose", "jose\x00", "jose\n", "ｊｏｓｅ",
		"42", "042", "42.0", "ß", "ss", "😀", "😁",
		"o'neil", `o"neil`, `o\`, `o\'`, "?", "@id", "%", "_", "*", "a/b", "a:b", "{a}", "' OR '1'='1",
		strings.Repeat("x", 127) + "a", strings.Repeat("x", 127) + "b", strings.Repeat("é", 64),
	}
	v := s.a.newVoucher(len(ids))
	callers := make([]headers, len(ids))
	for i, id := range ids {
		callers[i] = signedIn(t, id)
	}
	buy := func(i int) reply { return s.a.post(callers[i], "/voucher-order", fields{"voucher_id": v.ID}) }

	// All hold their locks at once, so no two can share one.
	row := s.holdVoucher(v)
	replies := startCrowd(t, len(ids), buy)
	for _, id := range ids {
		s.awaitLock(id, v)
	}
	row.release()

	bought := replies()
	stored := s.books(v)
	for i, id := range ids {
		o := decode[order](t, created, bought[i])
		assert.Equal(t, id, o.UserID)
		assert.Equal(t, o.ID, stored.orderOf[id])
		assert.Equal(t, o.ID, expect(t, "already_ordered", buy(i)).orderID(), "%q", id)
		assert.Equal(t, []order{o}, allPages[order](s.a, callers[i], "/voucher-order", ""), "%q", id)
		assert.Equal(t, []order{o}, allPages[order](s.a, admin, v.path()+"/orders", "user_id="+url.QueryEscape(id)), "%q", id)
		expect(t, "order_not_found", s.a.get(callers[(i+1)%len(ids)], o.path()))
	}
	assert.True(t, s.a.audit(v).OK)

	for _, id := range []string{"", strings.Repeat("x", 129), strings.Repeat("é", 64) + "x"} {
		expect(t, "unauthenticated", s.a.get(signedIn(t, id), "/voucher-order"))
	}
}

func TestJWTIsTheDefaultIdentity(t *testing.T) {
	t.Parallel()
	trust := merged(jwtMode, settings{"SECKILL_JWT_ISSUER": "the-shop", "SECKILL_JWT_AUDIENCE": "seckill"})
	s := newShop(t, 1, trust, settings{"SECKILL_ADMIN_TOKEN": "", "SECKILL_DEMO_VOUCHER": "true"})
	buy := func(who headers) reply { return s.a.post(who, "/voucher-order", `{"voucher_id": 1}`) }

	token := bearer(strings.TrimSpace(succeed(t, trust, "token", "--user", "ann")))
	assert.Equal(t, "ann", decode[order](t, created, buy(merged(token, user("bob")))).UserID)

	valid := jwt.MapClaims{"sub": "bob", "iss": "the-shop", "aud": "seckill", "exp": time.Now().Add(time.Hour).Unix()}
	with := func(name string, value any) headers {
		claims := merged(valid, jwt.MapClaims{name: value})
		if value == nil {
			delete(claims, name)
		}
		return sign(t, jwt.SigningMethodHS256, []byte(jwtSecret), claims)
	}
	for name, who := range map[string]headers{
		"a bare header":     user("bob"),
		"no exp":            with("exp", nil),
		"no sub":            with("sub", nil),
		"expired":           with("exp", time.Now().Add(-time.Hour).Unix()),
		"another issuer":    with("iss", "elsewhere"),
		"another audience":  with("aud", "elsewhere"),
		"another secret":    sign(t, jwt.SigningMethodHS256, []byte(strings.ToUpper(jwtSecret)), valid),
		"another algorithm": sign(t, jwt.SigningMethodHS512, []byte(jwtSecret), valid),
		"no signature":      sign(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, valid),
	} {
		assert.Equal(t, "unauthenticated", buy(who).Outcome, name)
	}
	expect(t, created, buy(with("sub", "bob")))

	// With no admin token set, nobody is an admin.
	for _, who := range []headers{nobody, admin, bearer(""), token} {
		assert.Contains(t, []string{"unauthenticated", "forbidden"}, s.a.get(who, "/voucher/1/audit").Outcome)
	}
	assert.Empty(t, s.a.get(headers{"Origin": "https://shop.example"}, "/voucher").Header.Get("Access-Control-Allow-Origin"))
}

func TestSecretsNeverReachTheLog(t *testing.T) {
	testenv.NotOnVitess(t, "it makes an account in MySQL")
	t.Parallel()
	const mysqlPassword, redisPassword = "mysql-pw-7Hq2", "redis-pw-9Zk4"
	const oldAdmin, newAdmin, wrongToken = "old-admin-token-5Tn8", "new-admin-token-3Vb6", "mistyped-token-1Xc7"
	server := testenv.Own(t, testenv.StartRedis, testenv.RedisOptions{Password: redisPassword})
	s := newShop(t, 0, jwtMode, settings{
		"SECKILL_LOG_LEVEL": "debug", "SECKILL_REDIS_URL": server.URL(), "SECKILL_ADMIN_TOKEN": oldAdmin + "," + newAdmin,
		"SECKILL_DEMO_VOUCHER": "true",
	})
	s.exec("CREATE USER IF NOT EXISTS shop IDENTIFIED BY '" + mysqlPassword + "'")
	s.exec("GRANT ALL ON * TO shop")
	dsn := strings.Replace(s.settings["SECKILL_MYSQL_DSN"], "root@", "shop:"+mysqlPassword+"@", 1)
	c := s.start(settings{"SECKILL_MYSQL_DSN": dsn})

	ann := signedIn(t, "ann")
	o := decode[order](t, created, c.post(ann, "/voucher-order/seckill/1", nil))
	expect(t, ok, c.pay(o, "receipt"))
	expect(t, ok, c.get(bearer(oldAdmin), o.path()))
	expect(t, ok, c.get(bearer(newAdmin), o.path()))
	expect(t, "unauthenticated", c.get(bearer(wrongToken), o.path()+"?access_token="+wrongToken))
	require.NoError(t, server.Kill())
	outage := expect(t, "unavailable", c.post(signedIn(t, "bob"), "/voucher-order/seckill/1", nil))
	c.awaitLog("request_id", outage.Header.Get("X-Request-Id"))
	written := string(c.get(nobody, "/metrics").Body)
	require.NoError(t, c.Terminate())
	written += c.Log()

	// Nor the messages of a start that fails, or the help that shows defaults.
	working := merged(s.settings, settings{"SECKILL_MYSQL_DSN": dsn, "SECKILL_STARTUP_TIMEOUT": "1s"})
	for _, broken := range []settings{
		{"SECKILL_MYSQL_DSN": "shop:" + mysqlPassword + "@tcp(127.0.0.1"},
		{"SECKILL_MYSQL_DSN": "mysql://shop:" + mysqlPassword + "@" + testenv.FreeAddr(t) + "/shop"},
		{"SECKILL_REDIS_URL": "redis://:" + redisPassword + "@127.0.0.1:port"},
		{"SECKILL_REDIS_URL": server.URL()},
	} {
		written += fail(t, merged(working, broken))
	}
	written += succeed(t, working, "serve", "--help")

	for _, secret := range []string{
		mysqlPassword, redisPassword, oldAdmin, newAdmin, wrongToken, paymentToken, jwtSecret,
		strings.TrimPrefix(ann["Authorization"], "Bearer "),
	} {
		assert.NotContains(t, written, secret)
	}
}
