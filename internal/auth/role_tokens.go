package auth

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"strings"
)

const (
	// A shorter token earns a warning, not a refusal: "demo" must work.
	advisedRoleTokenBytes = 16
	maxRoleTokenBytes     = 512
)

// Tokens are compared by digest, so the time taken does not reveal their length either.
type digest = [sha256.Size]byte

// roleTokens are the fixed bearer tokens, each of which grants one role.
type roleTokens []roleToken

type roleToken struct {
	digest digest
	role   Roles
}

func newRoleTokens(cfg Config) (tokens roleTokens, err error) {
	for _, role := range allRoles {
		digests, err := digestTokens(role.setting(), cfg.Tokens[role], cfg.Logger)
		if err != nil {
			return nil, err
		}
		for _, d := range digests {
			if other := tokens.rolesOf(d) &^ role; other != 0 {
				return nil, fmt.Errorf("%s and %s share a token, which would give each the other's powers: give each its own",
					other.setting(), role.setting())
			}
			tokens = append(tokens, roleToken{digest: d, role: role})
		}
	}
	return tokens, nil
}

// digestTokens reads a list whose entries may themselves be comma-separated.
func digestTokens(setting string, list []string, logger *slog.Logger) ([]digest, error) {
	var digests []digest
	for i, token := range strings.Split(strings.Join(list, ","), ",") {
		token = strings.TrimSpace(token)
		switch {
		case token == "":
			continue
		case len(token) > maxRoleTokenBytes:
			return nil, fmt.Errorf("%s: token %d has %d bytes; the limit is %d", setting, i+1, len(token), maxRoleTokenBytes)
		case len(token) < advisedRoleTokenBytes:
			logger.Warn("a token is short enough to guess; outside a trial, make one with `openssl rand -hex 32`",
				"setting", setting, "position", i+1)
		}
		digests = append(digests, sha256.Sum256([]byte(token)))
	}
	return digests, nil
}

// match returns the role that token grants, if any.
func (t roleTokens) match(token string) Roles {
	if token == "" || len(token) > maxRoleTokenBytes {
		return 0
	}
	var buf [maxRoleTokenBytes]byte // on the stack, where []byte(token) would allocate
	return t.rolesOf(sha256.Sum256(buf[:copy(buf[:], token)]))
}

// rolesOf takes the same time whichever token matches.
func (t roleTokens) rolesOf(sent digest) (roles Roles) {
	for i := range t {
		roles |= t[i].role * Roles(subtle.ConstantTimeCompare(t[i].digest[:], sent[:]))
	}
	return roles
}
