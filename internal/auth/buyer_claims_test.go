package auth

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/sale"
)

func claimsOf(t *testing.T, header string, key DataKey) sale.Claims {
	t.Helper()
	claims, err := claimsInHeader([]string{header}, key)
	require.NoError(t, err)
	return claims
}

func TestClaimValues(t *testing.T) {
	claims := claimsOf(t, `{"tier": "gold", "groups": ["a", 7, {}, null], "ok": true, "n": 2.0, "half": 0.5, "app": {"plan": "pro"}, "none": null}`, "")
	for name, want := range map[string][]string{
		"tier": {"gold"}, "groups": {"a", "7"}, "ok": {"true"}, "n": {"2"}, "app.plan": {"pro"},
		"half": nil, "app": nil, "none": nil, "missing": nil, "Tier": nil,
	} {
		assert.Equal(t, want, claims.Values(name), name)
	}
}

func TestAPersonIsAnExactValueUnderTheKey(t *testing.T) {
	person := func(value string, key DataKey) (string, error) {
		return claimsOf(t, `{"phone": `+value+`}`, key).Person("phone")
	}
	people := map[string]bool{}
	for _, value := range []string{`"+491"`, `"491"`, `"491 "`, `"a"`, `"A"`, "9007199254740992", "9007199254740993"} {
		p, err := person(value, "key")
		require.NoError(t, err)
		require.False(t, people[p], value)
		people[p] = true
	}
	// Stored seats depend on this value, so no release may change it.
	for _, value := range []string{`"491"`, `"\u003491"`, "491"} {
		p, err := person(value, "key")
		require.NoError(t, err)
		assert.Equal(t, "B_ct3uwd2A-taPv1TFItH5Ay", p, value)
	}
	underAnother, err := person("491", "another key")
	require.NoError(t, err)
	assert.False(t, people[underAnother])

	for _, value := range []string{`""`, "null", "true", "1.5", `["491"]`, "{}"} {
		_, err := person(value, "key")
		require.ErrorIs(t, err, sale.ErrNotEligible, value)
	}
	_, err = person("491", "")
	require.ErrorIs(t, err, sale.ErrUnavailable)
}

func TestTheClaimsHeaderCountsOnlyIfItIsTrusted(t *testing.T) {
	identify := func(trusted bool, headers ...string) (Caller, error) {
		a, err := New(t.Context(), Config{Mode: ModeHeader, TrustClaimsHeader: trusted})
		require.NoError(t, err)
		return a.Identify(request(append([]string{"X-User-Id", "ann"}, headers...)...))
	}
	caller, err := identify(true, claimsHeader, `{"tier": "gold"}`)
	require.NoError(t, err)
	assert.Equal(t, []string{"gold"}, caller.Claims.Values("tier"))

	for _, headers := range [][]string{{claimsHeader, "tier=gold"}, {claimsHeader, "null"}, {claimsHeader, "[]"}, {claimsHeader, "{}", claimsHeader, "{}"}} {
		_, err := identify(true, headers...)
		require.ErrorAs(t, err, new(*sale.InvalidError), headers)
		caller, err := identify(false, headers...)
		require.NoError(t, err)
		assert.Nil(t, caller.Claims)
	}
}
