package auth

import (
	"bytes"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/seckill/seckill/internal/sale"
)

const (
	secret       = "first-secret-0123456789abcdef-0123456789"
	otherSecret  = "other-secret-0123456789abcdef-0123456789"
	adminToken   = "admin-0123456789abcdef-0123456789abcdef"
	paymentToken = "payment-0123456789abcdef"

	patience, pollEvery = 20 * time.Second, 5 * time.Millisecond
)

// manual does nothing in the background, and never holds back a fetch.
var manual = schedule{rereadSecrets: time.Hour, refreshKeys: time.Hour, fetchTimeout: patience, trustKeysFor: time.Hour}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(tb testing.TB, cfg Config, when schedule) *Authenticator {
	tb.Helper()
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	a, err := newAuthenticator(tb.Context(), cfg, when)
	require.NoError(tb, err)
	return a
}

// request takes headers as name, value, name, value.
func request(headers ...string) *http.Request {
	r := &http.Request{Header: http.Header{}}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	return r
}

func bearing(token string) *http.Request { return request("Authorization", "Bearer "+token) }

func headerMode(tb testing.TB) *Authenticator {
	tb.Helper()
	return start(tb, Config{
		Mode:   ModeHeader,
		Tokens: map[Roles][]string{Admin: {"older , " + adminToken + ",", ""}, Payment: {paymentToken}},
	}, manual)
}

func TestHeaderModeIdentifies(t *testing.T) {
	a := headerMode(t)
	for name, tc := range map[string]struct {
		request *http.Request
		want    Caller
	}{
		"buyer":               {request("x-user-id", "42"), Caller{UserID: "42"}},
		"another script":      {request("X-User-Id", "用户 Ж"), Caller{UserID: "用户 Ж"}},
		"forwarded token":     {request("X-User-Id", "42", "Authorization", "Bearer theirs"), Caller{UserID: "42"}},
		"admin":               {bearing(adminToken), Caller{Roles: Admin}},
		"older admin token":   {bearing("older"), Caller{Roles: Admin}},
		"payment":             {bearing(paymentToken), Caller{Roles: Payment}},
		"admin and buyer":     {request("X-User-Id", "42", "Authorization", "Bearer older"), Caller{UserID: "42", Roles: Admin}},
		"loosely typed token": {request("Authorization", "bearer   older"), Caller{Roles: Admin}},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := a.Identify(tc.request)
			require.NoError(t, err)
			assert.Equal(t, tc.want, got)
		})
	}
}

func TestHeaderModeRefusesStrangers(t *testing.T) {
	a := headerMode(t)
	for name, r := range map[string]*http.Request{
		"nothing":              request(),
		"empty token":          bearing(""),
		"prefix of a token":    bearing(adminToken[:10]),
		"token in upper case":  bearing("OLDER"),
		"the whole list":       bearing("older , " + adminToken),
		"very long token":      bearing(adminToken + strings.Repeat("x", 10_000)),
		"another scheme":       request("Authorization", "Basic "+adminToken),
		"two tokens, one good": request("Authorization", "Bearer older", "Authorization", "Bearer x"),
	} {
		t.Run(name, func(t *testing.T) {
			got, err := a.Identify(r)
			require.ErrorIs(t, err, ErrUnauthenticated)
			assert.Zero(t, got)
		})
	}
}

func TestMalformedUserHeaderIsInvalidInput(t *testing.T) {
	a := headerMode(t)
	for cause, r := range map[string]*http.Request{
		"more than once": request("X-User-Id", "1", "X-User-Id", "2"),
		"empty":          request("X-User-Id", ""),
		"129 bytes":      request("X-User-Id", strings.Repeat("x", 129)),
		"UTF-8":          request("X-User-Id", "caf\xe9"),
	} {
		_, err := a.Identify(r)
		var invalid *sale.InvalidError
		require.ErrorAs(t, err, &invalid, cause)
		assert.Equal(t, "X-User-Id", invalid.Field)
		assert.Contains(t, invalid.Cause, cause)
	}
}

func TestHeaderModeAllocatesNothing(t *testing.T) {
	a := headerMode(t)
	for _, r := range []*http.Request{request("X-User-Id", "42"), bearing(adminToken)} {
		var err error
		assert.Zero(t, testing.AllocsPerRun(100, func() { _, err = a.Identify(r) }))
		require.NoError(t, err)
	}
}

func TestBadSettingsAreNamedAndNotQuoted(t *testing.T) {
	const hidden = "hunter2"
	for want, cfg := range map[string]Config{
		"SECKILL_AUTH is":                     {Mode: "none"},
		"needs SECKILL_JWT_SECRET":            {Mode: ModeJWT},
		"SECKILL_JWT_SECRET has 31 bytes":     {Mode: ModeJWT, JWTSecret: hidden + strings.Repeat("x", 24)},
		"only one of":                         {Mode: ModeJWT, JWTSecret: secret + hidden, JWKSURL: "unused"},
		"only used with HS256":                {Mode: ModeJWT, JWTSecret: secret + hidden, JWTAlgorithm: "none"},
		"SECKILL_JWT_SECRET_FILE: open":       {Mode: ModeJWT, JWTSecretFile: t.TempDir() + "/missing"},
		"SECKILL_JWT_SECRET_FILE line 2":      {Mode: ModeJWT, JWTSecretFile: secretFile(t, secret+"\n"+hidden)},
		"SECKILL_JWT_SECRET_FILE holds 0":     {Mode: ModeJWT, JWTSecretFile: secretFile(t, "\n")},
		"SECKILL_JWT_SECRET_FILE holds 9":     {Mode: ModeJWT, JWTSecretFile: secretFile(t, strings.Repeat(secret+"\n", 9))},
		"SECKILL_JWKS_URL must be":            {Mode: ModeJWT, JWKSURL: "/keys?key=" + hidden},
		"SECKILL_PAYMENT_TOKEN share a token": {Mode: ModeHeader, Tokens: map[Roles][]string{Admin: {"a", hidden}, Payment: {" " + hidden}}},
		"SECKILL_ADMIN_TOKEN: token 1 has":    {Mode: ModeHeader, Tokens: map[Roles][]string{Admin: {strings.Repeat(hidden, 100)}}},
	} {
		var log bytes.Buffer
		cfg.Logger = slog.New(slog.NewTextHandler(&log, nil))
		_, err := New(t.Context(), cfg)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error()+log.String(), hidden)
	}
}

func TestShortTokenWorksWithAWarning(t *testing.T) {
	var log bytes.Buffer
	a := start(t, Config{
		Mode: ModeHeader, Tokens: map[Roles][]string{Admin: {"demo"}, Payment: {paymentToken}},
		Logger: slog.New(slog.NewTextHandler(&log, nil)),
	}, manual)

	got, err := a.Identify(bearing("demo"))
	require.NoError(t, err)
	assert.Equal(t, Admin, got.Roles)
	assert.Contains(t, log.String(), "SECKILL_ADMIN_TOKEN")
	assert.NotContains(t, log.String(), "SECKILL_PAYMENT_TOKEN")
	assert.NotContains(t, log.String(), "demo")
}

func BenchmarkIdentify(b *testing.B) {
	cfg := Config{Mode: ModeJWT, JWTSecret: secret, Tokens: map[Roles][]string{Admin: {adminToken}}}
	token, err := Sign(cfg, "42", time.Hour)
	require.NoError(b, err)
	run := func(a *Authenticator, r *http.Request) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := a.Identify(r); err != nil {
					b.Fatal(err)
				}
			}
		}
	}
	b.Run("header", run(headerMode(b), request("X-User-Id", "42")))
	b.Run("HS256", run(start(b, cfg, manual), bearing(token)))
}
