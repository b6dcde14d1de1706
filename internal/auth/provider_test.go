package auth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/sale"
)

// identityProvider is a local server whose answer a test can change.
type identityProvider struct {
	*httptest.Server
	answer  atomic.Pointer[http.HandlerFunc]
	fetches atomic.Int64
}

func startProvider(t *testing.T, answer http.HandlerFunc) *identityProvider {
	t.Helper()
	p := &identityProvider{}
	p.set(answer)
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.fetches.Add(1)
		(*p.answer.Load())(w, r)
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *identityProvider) set(answer http.HandlerFunc) { p.answer.Store(&answer) }
func (p *identityProvider) config() Config              { return Config{Mode: ModeJWT, JWKSURL: p.URL} }

func replying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func publishing(t *testing.T, keys ...jwkset.JWKMarshal) http.HandlerFunc {
	t.Helper()
	body, err := json.Marshal(jwkset.JWKSMarshal{Keys: keys})
	require.NoError(t, err)
	return replying(http.StatusOK, string(body))
}

// public describes the public half of key, without naming an algorithm.
func public(t *testing.T, keyID string, key crypto.Signer) jwkset.JWKMarshal {
	t.Helper()
	jwk, err := jwkset.NewJWKFromKey(key.Public(), jwkset.JWKOptions{Metadata: jwkset.JWKMetadataOptions{KID: keyID}})
	require.NoError(t, err)
	return jwk.Marshal()
}

// newSigner returns a new public key and a token that it verifies.
func newSigner(t *testing.T, keyID string) (key jwkset.JWKMarshal, token string) {
	t.Helper()
	_, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	return public(t, keyID, private), sign(t, "EdDSA", keyID, private, nil)
}

func TestEachKeyIsPinnedToOneAlgorithm(t *testing.T) {
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	weakKey, err := rsa.GenerateKey(rand.Reader, 1024) //nolint:gosec // to see it refused
	require.NoError(t, err)
	ecKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	edKey, edToken := newSigner(t, "ed")
	pssKey, encryptionKey := public(t, "pss", rsaKey), public(t, "enc", rsaKey)
	pssKey.ALG, encryptionKey.USE = jwkset.AlgPS256, jwkset.UseEnc
	p := startProvider(t, publishing(t,
		jwkset.JWKMarshal{KID: "broken", KTY: jwkset.KtyRSA},
		jwkset.JWKMarshal{KID: "shared", KTY: jwkset.KtyOct, K: "c2hhcmVk"},
		public(t, "rsa", rsaKey), public(t, "weak", weakKey), public(t, "ec", ecKey), edKey, pssKey, encryptionKey))

	tokens := map[string]string{
		"RS256":              sign(t, "RS256", "rsa", rsaKey, nil),
		"RS256, no kid":      sign(t, "RS256", "", rsaKey, nil),
		"RS512":              sign(t, "RS512", "rsa", rsaKey, nil),
		"PS256":              sign(t, "PS256", "pss", rsaKey, nil),
		"ES256":              sign(t, "ES256", "ec", ecKey, nil),
		"EdDSA":              edToken,
		"not the key's alg":  sign(t, "RS256", "pss", rsaKey, nil),
		"encryption key":     sign(t, "RS256", "enc", rsaKey, nil),
		"weak key":           sign(t, "RS256", "weak", weakKey, nil),
		"published HMAC key": sign(t, "HS256", "shared", []byte("shared"), nil),
		"RSA key as HMAC":    sign(t, "HS256", "rsa", rsaKey.N.Bytes(), nil),
		"unsigned":           sign(t, "none", "rsa", jwt.UnsafeAllowNoneSignatureType, nil),
	}
	for setting, want := range map[string][]string{
		"":      {"RS256", "RS256, no kid", "PS256", "ES256", "EdDSA"},
		"RS512": {"RS512"},
		"eddsa": {"EdDSA"},
	} {
		cfg := p.config()
		cfg.JWTAlgorithm = setting
		a := start(t, cfg, manual)
		var accepted []string
		for name, token := range tokens {
			if err := verdict(a, token); err != nil {
				require.ErrorIs(t, err, ErrUnauthenticated, name)
			} else {
				accepted = append(accepted, name)
			}
		}
		assert.ElementsMatch(t, want, accepted, "SECKILL_JWT_ALGORITHM=%s", setting)
	}
}

func TestWrongProviderSettingsStopStartUp(t *testing.T) {
	key, _ := newSigner(t, "a")
	for want, tc := range map[string]struct {
		answer    http.HandlerFunc
		algorithm string
	}{
		"status 404":                         {replying(http.StatusNotFound, ""), ""},
		"not a JWK set":                      {replying(http.StatusOK, "<html>"), ""},
		"jwks_uri":                           {replying(http.StatusOK, `{"issuer": "shop"}`), ""},
		"over 1048576 bytes":                 {replying(http.StatusOK, strings.Repeat(" ", maxKeySetBytes+1)), ""},
		"must be one of":                     {publishing(t, key), "HS256"},
		"does not fit SECKILL_JWT_ALGORITHM": {publishing(t, key), "RS256"},
	} {
		cfg := startProvider(t, tc.answer).config()
		cfg.JWTAlgorithm, cfg.Logger = tc.algorithm, slog.New(slog.DiscardHandler)
		_, err := New(t.Context(), cfg)
		require.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "SECKILL_JWKS_URL")
	}
}

func TestAFailedHandshakeIsAMistakeAndNoOutage(t *testing.T) {
	key, _ := newSigner(t, "a")
	untrusted := httptest.NewTLSServer(publishing(t, key))
	defer untrusted.Close()
	plain := strings.Replace(startProvider(t, publishing(t, key)).URL, "http:", "https:", 1)
	for url, want := range map[string]string{untrusted.URL: "SSL_CERT_FILE", plain: "HTTP response to HTTPS client"} {
		_, err := New(t.Context(), Config{Mode: ModeJWT, JWKSURL: url + "?key=hunter2", Logger: slog.New(slog.DiscardHandler)})
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "SECKILL_JWKS_URL")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestANewKeyWorksAtOnce(t *testing.T) {
	oldKey, oldToken := newSigner(t, "old")
	newKey, newToken := newSigner(t, "new")
	p := startProvider(t, publishing(t, oldKey))
	a := start(t, p.config(), manual)
	require.NoError(t, verdict(a, oldToken))
	require.EqualValues(t, 1, p.fetches.Load(), "a known key causes no fetch")

	p.set(publishing(t, oldKey, newKey))
	require.NoError(t, verdict(a, newToken))
	require.NoError(t, verdict(a, oldToken))
}

func TestAWithdrawnKeyStopsWorking(t *testing.T) {
	oldKey, oldToken := newSigner(t, "old")
	newKey, _ := newSigner(t, "new")
	p, when := startProvider(t, publishing(t, oldKey)), manual
	when.refreshKeys = 20 * time.Millisecond
	a := start(t, p.config(), when)
	require.NoError(t, verdict(a, oldToken))

	p.set(publishing(t, newKey))
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.ErrorIs(t, verdict(a, oldToken), ErrUnauthenticated)
	}, patience, pollEvery)
}

func TestUnknownKeysCannotFloodTheProvider(t *testing.T) {
	key, _ := newSigner(t, "known")
	p, when := startProvider(t, publishing(t, key)), manual
	when.unknownKeyGap = time.Hour
	a := start(t, p.config(), when)
	for i := range 50 {
		_, token := newSigner(t, fmt.Sprint("unknown-", i))
		require.ErrorIs(t, verdict(a, token), ErrUnauthenticated)
	}
	assert.EqualValues(t, 2, p.fetches.Load(), "one at start-up and one for the first unknown key")
}

func TestNobodyQueuesBehindASlowProvider(t *testing.T) {
	oldKey, oldToken := newSigner(t, "old")
	newKey, newToken := newSigner(t, "new")
	p := startProvider(t, publishing(t, oldKey))
	a := start(t, p.config(), manual)

	asked, release, both := make(chan struct{}), make(chan struct{}), publishing(t, oldKey, newKey)
	p.set(func(w http.ResponseWriter, r *http.Request) {
		close(asked)
		select {
		case <-release:
			both(w, r)
		case <-r.Context().Done():
		}
	})
	first := make(chan error, 1)
	go func() { first <- verdict(a, newToken) }()
	<-asked

	require.NoError(t, verdict(a, oldToken))
	require.ErrorIs(t, verdict(a, newToken), sale.ErrUnavailable)
	close(release)
	require.NoError(t, <-first)
}

func TestAProviderThatIsDownIsNotTheBuyersFault(t *testing.T) {
	key, token := newSigner(t, "known")
	_, unknown := newSigner(t, "unknown")
	p := startProvider(t, replying(http.StatusBadGateway, ""))
	cfg := p.config()
	cfg.Tokens = map[Roles][]string{Admin: {adminToken}}
	a := start(t, cfg, manual)
	require.ErrorIs(t, verdict(a, token), sale.ErrUnavailable)
	require.NoError(t, verdict(a, adminToken))

	p.set(publishing(t, key))
	require.NoError(t, verdict(a, token))

	p.set(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	require.ErrorIs(t, verdict(a, unknown), sale.ErrUnavailable)
	require.NoError(t, verdict(a, token), "the last good keys outlive an outage")
}

func TestKeysAreNotTrustedForEver(t *testing.T) {
	key, token := newSigner(t, "known")
	p, when := startProvider(t, publishing(t, key)), manual
	when.trustKeysFor, when.fetchTimeout = 50*time.Millisecond, 200*time.Millisecond
	a := start(t, p.config(), when)

	p.set(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.ErrorIs(t, verdict(a, token), sale.ErrUnavailable)
	}, patience, pollEvery)
}
