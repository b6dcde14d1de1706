package auth

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/seckill/seckill/internal/sale"
)

// clockLeeway lets a new token in although its issuer's clock is a little ahead of ours.
const clockLeeway = 5 * time.Second

const (
	errMalformed    refusal = "the bearer token is neither a well-formed JWT nor a role's token"
	errBadSignature refusal = "the token is not signed with a key and algorithm that this service accepts"
	errOtherHMAC    refusal = "the token is signed with another algorithm than SECKILL_JWT_ALGORITHM, which for a secret is HS256 unless it is set"
	errExpired      refusal = "the token has expired; get a new one"
	errNotYetValid  refusal = "the token is not valid yet (nbf); check its issuer's clock"
	errWrongIssuer  refusal = "the token is from another issuer (iss)"
	errWrongAud     refusal = "the token is meant for another audience (aud)"
	errNoExpiry     refusal = "the token has no expiry (exp), which is required"
	errMissingClaim refusal = "the token lacks the issuer (iss) or audience (aud) that this service requires"
	errBadSubject   refusal = "the token's sub must be a user ID: 1 to 128 bytes of UTF-8, or a whole number"
)

// verifier checks buyers' JWTs.
type verifier struct {
	parser     *jwt.Parser
	keyFor     jwt.Keyfunc
	rolesClaim string
	dataKey    DataKey
}

func newVerifier(ctx context.Context, cfg Config, when schedule) (*verifier, error) {
	if err := checkOneKeySource(cfg); err != nil {
		return nil, err
	}
	if cfg.JWTRolesClaim != "" && cfg.JWTAudience == "" {
		return nil, errors.New("SECKILL_JWT_ROLES_CLAIM needs SECKILL_JWT_AUDIENCE, or a token for any other application could grant a role")
	}
	open, algorithms := openSecrets, secretAlgorithms
	if cfg.JWKSURL != "" {
		open, algorithms = openProvider, asymmetricAlgorithms
	}
	keyFor, err := open(ctx, cfg, when)
	if err != nil {
		return nil, err
	}
	options := []jwt.ParserOption{
		jwt.WithValidMethods(algorithms),
		jwt.WithExpirationRequired(),
		jwt.WithLeeway(clockLeeway),
		jwt.WithIssuer(cfg.JWTIssuer), // "" is not checked
	}
	if cfg.JWTAudience != "" {
		options = append(options, jwt.WithAudience(audiences(cfg.JWTAudience)...))
	}
	return &verifier{parser: jwt.NewParser(options...), keyFor: keyFor, rolesClaim: cfg.JWTRolesClaim, dataKey: cfg.DataKey}, nil
}

func checkOneKeySource(cfg Config) error {
	sources := 0
	for _, source := range []string{cfg.JWTSecret, cfg.JWTSecretFile, cfg.JWKSURL} {
		if source != "" {
			sources++
		}
	}
	switch sources {
	case 0:
		return errors.New("SECKILL_AUTH=jwt needs SECKILL_JWT_SECRET, SECKILL_JWT_SECRET_FILE or SECKILL_JWKS_URL; " +
			"behind a gateway that sets X-User-Id, use SECKILL_AUTH=header")
	case 1:
		return nil
	default:
		return errors.New("set only one of SECKILL_JWT_SECRET, SECKILL_JWT_SECRET_FILE and SECKILL_JWKS_URL")
	}
}

// caller returns who a valid token stands for.
func (v *verifier) caller(token string) (Caller, error) {
	var claims tokenClaims
	if _, err := v.parser.ParseWithClaims(token, &claims, v.keyFor); err != nil {
		return Caller{}, explain(err, &claims)
	}
	if sale.CheckUserID("sub", string(claims.Subject)) != nil {
		return Caller{}, errBadSubject
	}
	all := &buyerClaims{token: token, dataKey: v.dataKey}
	caller := Caller{UserID: string(claims.Subject), Claims: all}
	if v.rolesClaim != "" {
		caller.Roles = rolesIn(all.find(v.rolesClaim))
		caller.Personal = caller.Roles != 0
	}
	return caller, nil
}

// explain swaps the library's error, which may quote the token, for one of ours.
func explain(err error, claims *tokenClaims) error {
	switch {
	case errors.Is(err, errKeysUnavailable):
		return errKeysUnavailable
	case errors.Is(err, errOtherHMAC):
		return errOtherHMAC
	case errors.Is(err, jwt.ErrTokenMalformed):
		return errMalformed
	case errors.Is(err, jwt.ErrTokenExpired):
		return errExpired
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return errNotYetValid
	case errors.Is(err, jwt.ErrTokenInvalidIssuer):
		return errWrongIssuer
	case errors.Is(err, jwt.ErrTokenInvalidAudience):
		return errWrongAud
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing) && claims.ExpiresAt == nil:
		return errNoExpiry
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		return errMissingClaim
	default:
		return errBadSignature
	}
}

// Sign makes a token for userID that a service with the same cfg accepts.
// It is for trials and load tests, and needs a secret.
func Sign(cfg Config, userID string, lifetime time.Duration) (string, error) {
	if cfg.JWTSecret == "" && cfg.JWTSecretFile == "" {
		return "", errors.New("signing needs SECKILL_JWT_SECRET or SECKILL_JWT_SECRET_FILE; " +
			"with SECKILL_JWKS_URL only the identity provider can sign")
	}
	if err := checkOneKeySource(cfg); err != nil {
		return "", err
	}
	if err := sale.CheckUserID("user", userID); err != nil {
		return "", err
	}
	method, err := secretMethod(cfg)
	if err != nil {
		return "", err
	}
	secrets, err := loadSecrets(cfg)
	if err != nil {
		return "", err
	}
	now := time.Now()
	claims := jwt.RegisteredClaims{
		Subject:   userID,
		Issuer:    cfg.JWTIssuer,
		IssuedAt:  jwt.NewNumericDate(now),
		ExpiresAt: jwt.NewNumericDate(now.Add(lifetime)),
	}
	if cfg.JWTAudience != "" {
		claims.Audience = audiences(cfg.JWTAudience)[:1]
	}
	token, err := jwt.NewWithClaims(method, claims).SignedString(secrets.Keys[0])
	if err != nil {
		return "", fmt.Errorf("sign token: %w", err)
	}
	return token, nil
}
