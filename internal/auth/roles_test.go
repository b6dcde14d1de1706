package auth

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tokenWith(t *testing.T, claimsJSON string) string {
	t.Helper()
	claims := jwt.MapClaims{"sub": "ann", "aud": "shop", "exp": time.Now().Add(time.Hour).Unix()}
	require.NoError(t, json.Unmarshal([]byte(claimsJSON), &claims))
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
	require.NoError(t, err)
	return token
}

func TestRolesComeOnlyFromTheNamedClaim(t *testing.T) {
	for _, c := range []struct {
		setting, claims string
		want            Roles
	}{
		{"roles", `{"roles": ["seckill:support", 7, "seckill:reader"]}`, Support | Reader},
		{"scope", `{"scope": "openid seckill:merchant"}`, Merchant},
		{"realm_access.roles", `{"realm_access": {"roles": ["seckill:admin"]}}`, Admin},
		{"https://shop.example/roles", `{"https://shop.example/roles": ["seckill:payment"]}`, Payment},
		{"resource_access.shop.web.roles", `{"resource_access": {"shop.web": {"roles": ["seckill:admin"]}}}`, Admin},
		{"", `{"roles": ["seckill:admin"], "": ["seckill:admin"]}`, 0},
		{"roles", `{"Roles": ["seckill:admin"], "groups": ["seckill:admin"]}`, 0},
		{"roles", `{"roles": ["admin", "seckill:ADMIN", "seckill:administrator", ["seckill:admin"]]}`, 0},
		{"roles", `{"roles": {"seckill:admin": false}}`, 0},
		{"a.b", `{"a": "seckill:admin"}`, 0},
	} {
		a := start(t, Config{Mode: ModeJWT, JWTSecret: secret, JWTAudience: "shop", JWTRolesClaim: c.setting}, manual)
		got, err := a.Identify(bearing(tokenWith(t, c.claims)))
		require.NoError(t, err, c.claims)
		got.Claims = nil
		assert.Equal(t, Caller{UserID: "ann", Roles: c.want, Personal: c.want != 0}, got, c.claims)
	}
}

func TestRolesNeedAnAudienceAndNeverComeThroughAGateway(t *testing.T) {
	_, err := New(t.Context(), Config{Mode: ModeJWT, JWTSecret: secret, JWTRolesClaim: "roles"})
	require.ErrorContains(t, err, "needs SECKILL_JWT_AUDIENCE")

	a := start(t, Config{Mode: ModeHeader, JWTSecret: secret, JWTAudience: "shop", JWTRolesClaim: "roles"}, manual)
	got, err := a.Identify(request("X-User-Id", "ann", "Authorization", "Bearer "+tokenWith(t, `{"roles": ["seckill:admin"]}`)))
	require.NoError(t, err)
	got.Claims = nil
	assert.Equal(t, Caller{UserID: "ann"}, got)
}
