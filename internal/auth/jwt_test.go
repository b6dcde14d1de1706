package auth

import (
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// claims returns good claims for user 42 with changes made. A nil value removes a claim.
func claims(changes jwt.MapClaims) jwt.MapClaims {
	c := jwt.MapClaims{"sub": "42", "exp": time.Now().Add(time.Hour).Unix(), "iss": "shop", "aud": "seckill"}
	maps.Copy(c, changes)
	maps.DeleteFunc(c, func(_ string, value any) bool { return value == nil })
	return c
}

func sign(t *testing.T, algorithm, keyID string, key any, changes jwt.MapClaims) string {
	t.Helper()
	token := jwt.NewWithClaims(jwt.GetSigningMethod(algorithm), claims(changes))
	if keyID != "" {
		token.Header["kid"] = keyID
	}
	signed, err := token.SignedString(key)
	require.NoError(t, err)
	return signed
}

func verdict(a *Authenticator, token string) error {
	_, err := a.Identify(bearing(token))
	return err
}

func secretFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secrets")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTokenClaims(t *testing.T) {
	a := start(t, Config{Mode: ModeJWT, JWTSecret: secret, JWTIssuer: "shop", JWTAudience: "seckill"}, manual)
	for name, tc := range map[string]struct {
		changes jwt.MapClaims
		want    error
	}{
		"good":                {nil, nil},
		"several audiences":   {jwt.MapClaims{"aud": []string{"cart", "seckill"}}, nil},
		"issuer's clock fast": {jwt.MapClaims{"nbf": time.Now().Add(3 * time.Second).Unix()}, nil},
		"expired":             {jwt.MapClaims{"exp": time.Now().Add(-10 * time.Second).Unix()}, errExpired},
		"no expiry":           {jwt.MapClaims{"exp": nil}, errNoExpiry},
		"too early":           {jwt.MapClaims{"nbf": time.Now().Add(time.Hour).Unix()}, errNotYetValid},
		"wrong issuer":        {jwt.MapClaims{"iss": "other"}, errWrongIssuer},
		"no issuer":           {jwt.MapClaims{"iss": nil}, errMissingClaim},
		"wrong audience":      {jwt.MapClaims{"aud": "cart"}, errWrongAud},
		"no audience":         {jwt.MapClaims{"aud": nil}, errMissingClaim},
		"no subject":          {jwt.MapClaims{"sub": nil}, errBadSubject},
		"long subject":        {jwt.MapClaims{"sub": strings.Repeat("x", 129)}, errBadSubject},
		"fraction as subject": {jwt.MapClaims{"sub": 4.2}, errBadSubject},
		"list as subject":     {jwt.MapClaims{"sub": []int{42}}, errBadSubject},
		"true as subject":     {jwt.MapClaims{"sub": true}, errBadSubject},
		"numeric jti":         {jwt.MapClaims{"jti": 7}, nil},
		"odd unused claims":   {jwt.MapClaims{"client_id": 7, "azp": []string{"x"}, "tid": 1.5}, nil},

		"our client, no audience":        {jwt.MapClaims{"aud": nil, "client_id": "seckill"}, nil},
		"another client, no audience":    {jwt.MapClaims{"aud": nil, "client_id": "cart"}, errWrongAud},
		"our client, another audience":   {jwt.MapClaims{"aud": "cart", "client_id": "seckill", "azp": "seckill"}, errWrongAud},
		"Keycloak's default and another": {jwt.MapClaims{"aud": []string{"account", "cart"}, "azp": "seckill"}, errWrongAud},
	} {
		assert.Equal(t, tc.want, verdict(a, sign(t, "HS256", "", []byte(secret), tc.changes)), name)
	}
}

func TestANumericSubjectIsItsDigits(t *testing.T) {
	a := start(t, Config{Mode: ModeJWT, JWTSecret: secret}, manual)
	for want, subject := range map[string]any{"42": 42, "0": 0, "9007199254740993": int64(1<<53 + 1)} {
		got, err := a.Identify(bearing(sign(t, "HS256", "", []byte(secret), jwt.MapClaims{"sub": subject})))
		require.NoError(t, err)
		assert.Equal(t, want, got.UserID)
	}
}

func TestAnyListedAudienceWillDo(t *testing.T) {
	cfg := Config{Mode: ModeJWT, JWTSecret: secret, JWTAudience: "web, ios,"}
	a := start(t, cfg, manual)
	for audience, want := range map[string]error{"web": nil, "ios": nil, cfg.JWTAudience: nil, "android": errWrongAud, "": errMissingClaim} {
		assert.Equal(t, want, verdict(a, sign(t, "HS256", "", []byte(secret), jwt.MapClaims{"aud": audience})), audience)
	}
	token, err := Sign(cfg, "42", time.Hour)
	require.NoError(t, err)
	cfg.JWTAudience = "web"
	assert.NoError(t, verdict(start(t, cfg, manual), token), "the first name signs")
}

func TestASecretHasOneAlgorithm(t *testing.T) {
	for _, chosen := range secretAlgorithms {
		cfg := Config{Mode: ModeJWT, JWTSecret: secret, JWTAlgorithm: strings.ToLower(chosen)}
		a := start(t, cfg, manual)
		for _, used := range secretAlgorithms {
			want := map[bool]error{false: errOtherHMAC}[used == chosen]
			assert.Equal(t, want, verdict(a, sign(t, used, "", []byte(secret), nil)), "%s with %s set", used, chosen)
		}
		token, err := Sign(cfg, "42", time.Hour)
		require.NoError(t, err)
		assert.NoError(t, verdict(a, token))
	}
}

func TestATokenNeedsNoScheme(t *testing.T) {
	a := start(t, Config{Mode: ModeJWT, JWTSecret: secret}, manual)
	good := sign(t, "HS256", "", []byte(secret), nil)
	for header, want := range map[string]error{
		good: nil, "Basic " + good: errNoToken, "Bearer": errNoToken, sign(t, "HS256", "", []byte(otherSecret), nil): errBadSignature,
	} {
		_, err := a.Identify(request("Authorization", header))
		assert.Equal(t, want, err, header)
	}
}

func TestOnlyHS256WithTheSecretIsAccepted(t *testing.T) {
	a := start(t, Config{Mode: ModeJWT, JWTSecret: secret}, manual)
	require.NoError(t, verdict(a, sign(t, "HS256", "", []byte(secret), nil)), "iss and aud are not checked unless set")
	for name, token := range map[string]string{
		"another secret":    sign(t, "HS256", "", []byte(otherSecret), nil),
		"another algorithm": sign(t, "HS512", "", []byte(secret), nil),
		"unsigned":          sign(t, "none", "", jwt.UnsafeAllowNoneSignatureType, nil),
		"not a JWT":         "demo",
	} {
		assert.ErrorIs(t, verdict(a, token), ErrUnauthenticated, name)
	}
}

func TestJWTModeIgnoresTheUserHeader(t *testing.T) {
	cfg := Config{Mode: ModeJWT, JWTSecret: secret, JWTIssuer: "shop", JWTAudience: "seckill", Tokens: map[Roles][]string{Admin: {adminToken}}}
	a := start(t, cfg, manual)
	token, err := Sign(cfg, "李雷", time.Hour)
	require.NoError(t, err)

	for token, want := range map[string]Caller{token: {UserID: "李雷"}, adminToken: {Roles: Admin}} {
		got, err := a.Identify(request("X-User-Id", "7", "Authorization", "Bearer "+token))
		require.NoError(t, err)
		got.Claims = nil
		assert.Equal(t, want, got)
	}
	_, err = a.Identify(request("X-User-Id", "7"))
	assert.ErrorIs(t, err, ErrUnauthenticated)
}

func TestSignRefuses(t *testing.T) {
	_, err := Sign(Config{JWKSURL: "unused"}, "42", time.Hour)
	require.ErrorContains(t, err, "only the identity provider can sign")
	_, err = Sign(Config{JWTSecret: "short"}, "42", time.Hour)
	require.ErrorContains(t, err, "SECKILL_JWT_SECRET has 5 bytes")
	_, err = Sign(Config{JWTSecret: secret}, "", time.Hour)
	require.ErrorContains(t, err, "user must not be empty")
}

func TestSecretFileAsEditorsSaveIt(t *testing.T) {
	const comment = "# rotated in the spring, and again in the autumn"
	cfg := Config{Mode: ModeJWT, JWTSecretFile: secretFile(t, "\uFEFF"+secret+" \r\n\r\n"+comment+"\r\n"+otherSecret)}
	a := start(t, cfg, manual)
	require.NoError(t, verdict(a, sign(t, "HS256", "", []byte(secret), nil)))
	require.NoError(t, verdict(a, sign(t, "HS256", "", []byte(otherSecret), nil)))
	require.ErrorIs(t, verdict(a, sign(t, "HS256", "", []byte(comment), nil)), ErrUnauthenticated)

	token, err := Sign(cfg, "42", time.Hour)
	require.NoError(t, err)
	assert.NoError(t, verdict(start(t, Config{Mode: ModeJWT, JWTSecret: secret}, manual), token), "the first line signs")
}

// logLines hands a test the log's lines, and drops those that it does not wait for.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func TestSecretsRotateWithoutARestart(t *testing.T) {
	path, log, when := secretFile(t, secret), make(logLines, 1), manual
	when.rereadSecrets = pollEvery
	a := start(t, Config{Mode: ModeJWT, JWTSecretFile: path, Logger: slog.New(slog.NewTextHandler(log, nil))}, when)
	replace := func(text string) { require.NoError(t, os.Rename(secretFile(t, text), path)) }
	older, newer := sign(t, "HS256", "", []byte(secret), nil), sign(t, "HS256", "", []byte(otherSecret), nil)
	require.ErrorIs(t, verdict(a, newer), ErrUnauthenticated)

	replace(otherSecret + "\n" + secret)
	require.Eventually(t, func() bool { return verdict(a, newer) == nil }, patience, pollEvery)
	require.NoError(t, verdict(a, older))

	replace(otherSecret)
	require.Eventually(t, func() bool { return verdict(a, older) != nil }, patience, pollEvery)

	replace("hunter2")
	select {
	case line := <-log:
		assert.Contains(t, line, "line 1 has 7 bytes")
		assert.NotContains(t, line, "hunter2")
	case <-time.After(patience):
		t.Fatal("the broken file was not logged")
	}
	assert.NoError(t, verdict(a, newer), "a broken file leaves the last good secrets in force")
}
