// Package auth finds out who sent a request: a buyer, or someone with one of the
// shop's roles. What each of them may do is the handler's business.
//
// Buyers are known by a signed JWT or, behind a gateway that has already checked
// them, by the X-User-Id header. A role comes from its fixed bearer token in either
// mode, or from a claim of the JWT.
package auth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/seckill/seckill/internal/sale"
)

// The ways in which a buyer can be identified.
const (
	ModeJWT    = "jwt"
	ModeHeader = "header"
)

// userHeader is in canonical form, so it can index a header map directly.
const userHeader = "X-User-Id"

// ErrUnauthenticated means that a request has no credentials that we accept.
// The errors that wrap it say what to do, and are safe to show to the caller.
var ErrUnauthenticated = errors.New("unauthenticated")

// refusal is an ErrUnauthenticated. Its text never quotes the request.
type refusal string

func (r refusal) Error() string { return string(r) }
func (refusal) Unwrap() error   { return ErrUnauthenticated }

const (
	errNoUserHeader  refusal = "send your user ID in the X-User-Id header, or a role's token as Authorization: Bearer <token>"
	errNoToken       refusal = "send one token as Authorization: Bearer <token>"
	errUnknownBearer refusal = "the bearer token is not a role's token; a buyer sends X-User-Id instead"
)

// Config holds the settings that decide who is let in.
type Config struct {
	// Mode is ModeJWT or ModeHeader.
	Mode string

	// ModeJWT needs exactly one of these three sources of keys.
	JWTSecret     string
	JWTSecretFile string // one secret a line; the first one signs
	JWKSURL       string

	// Each of these is enforced when it is set.
	JWTAlgorithm string
	JWTIssuer    string
	JWTAudience  string // comma-separated; a token must be for one of them

	// JWTRolesClaim is a claim's name, or a path with dots. If it is empty, no JWT has a role.
	JWTRolesClaim string

	// TrustClaimsHeader lets a gateway send a buyer's claims in ModeHeader.
	TrustClaimsHeader bool
	DataKey           DataKey

	// Tokens has a list for each role. Any of it is accepted, so that one can replace another.
	Tokens map[Roles][]string

	Logger *slog.Logger
}

// Caller is who sent a request. UserID is empty unless the caller can buy.
type Caller struct {
	UserID string
	Claims sale.Claims // nil if the user has none
	Roles  Roles
	// Personal means that the roles are the user's own, and not a shared token's.
	Personal bool
}

// Authenticator identifies callers. It is safe for concurrent use.
type Authenticator struct {
	tokens   roleTokens
	verifier *verifier // nil in ModeHeader

	trustClaimsHeader bool
	dataKey           DataKey
}

// New checks cfg and loads its keys, which are kept fresh until ctx ends.
// An error names the setting at fault and never quotes a secret.
func New(ctx context.Context, cfg Config) (*Authenticator, error) {
	return newAuthenticator(ctx, cfg, defaultSchedule)
}

func newAuthenticator(ctx context.Context, cfg Config, when schedule) (*Authenticator, error) {
	if cfg.Logger == nil {
		cfg.Logger = slog.Default()
	}
	tokens, err := newRoleTokens(cfg)
	if err != nil {
		return nil, err
	}
	switch cfg.Mode {
	case ModeHeader:
		if cfg.JWTRolesClaim != "" {
			cfg.Logger.Warn("SECKILL_JWT_ROLES_CLAIM grants nothing with SECKILL_AUTH=header, which reads no JWT")
		}
		return &Authenticator{tokens: tokens, trustClaimsHeader: cfg.TrustClaimsHeader, dataKey: cfg.DataKey}, nil
	case ModeJWT:
		if cfg.TrustClaimsHeader {
			cfg.Logger.Warn("SECKILL_TRUST_CLAIMS_HEADER does nothing with SECKILL_AUTH=jwt, where claims come from the token")
		}
		verifier, err := newVerifier(ctx, cfg, when)
		if err != nil {
			return nil, err
		}
		return &Authenticator{tokens: tokens, verifier: verifier}, nil
	default:
		return nil, fmt.Errorf("SECKILL_AUTH is %q: use %q or %q", cfg.Mode, ModeJWT, ModeHeader)
	}
}

// Identify returns who sent r. It fails with ErrUnauthenticated, with a
// *sale.InvalidError for a malformed header, or with sale.ErrUnavailable
// when a token cannot be judged because its keys are out of reach.
func (a *Authenticator) Identify(r *http.Request) (Caller, error) {
	token := BearerToken(r.Header)
	caller := Caller{Roles: a.tokens.match(token)}
	if a.verifier == nil {
		caller, err := identifyByHeader(caller, token, r.Header[userHeader])
		if caller.UserID != "" && a.trustClaimsHeader {
			caller.Claims, err = claimsInHeader(r.Header[claimsHeader], a.dataKey)
		}
		return caller, err
	}
	if caller.Roles != 0 {
		return caller, nil
	}
	if token == "" {
		return Caller{}, errNoToken
	}
	return a.verifier.caller(token)
}

// identifyByHeader adds the buyer that a gateway vouches for to caller. Beside
// a buyer an unknown token is no error: gateways forward the one they checked.
func identifyByHeader(caller Caller, token string, userIDs []string) (Caller, error) {
	switch {
	case len(userIDs) == 1:
		if err := sale.CheckUserID(userHeader, userIDs[0]); err != nil {
			return Caller{}, err
		}
		caller.UserID = userIDs[0]
		return caller, nil
	case len(userIDs) > 1:
		// One of them may be the client's own, which the gateway failed to strip.
		return Caller{}, sale.Invalid(userHeader, "was sent more than once; send exactly one")
	case caller.Roles != 0:
		return caller, nil
	case token != "":
		return Caller{}, errUnknownBearer
	default:
		return Caller{}, errNoUserHeader
	}
}

// BearerToken returns the token of the only Authorization header, or "". Many
// front ends send it bare, with no scheme.
func BearerToken(h http.Header) string {
	values := h["Authorization"]
	if len(values) != 1 {
		return ""
	}
	first, rest, hasScheme := strings.Cut(values[0], " ")
	switch {
	case strings.EqualFold(first, "Bearer"):
		return strings.TrimSpace(rest)
	case hasScheme:
		return ""
	default:
		return first
	}
}
