package auth

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

// keycloakAccount is the aud that Keycloak gives every user's token by default.
// It says nothing of whom the token is for.
const keycloakAccount = "account"

// tokenClaims are the claims that we read. The outer fields hide the library's,
// which would refuse a number.
type tokenClaims struct {
	jwt.RegisteredClaims
	Subject         identifier `json:"sub"`
	ID              identifier `json:"jti"`
	ClientID        identifier `json:"client_id"`
	AuthorizedParty identifier `json:"azp"`
	Tenant          identifier `json:"tid"`
}

// GetAudience is what the parser checks. A token that names no audience is for the
// client that it was issued to, as Cognito's and Keycloak's access tokens are.
func (c *tokenClaims) GetAudience() (jwt.ClaimStrings, error) {
	client := string(cmp.Or(c.ClientID, c.AuthorizedParty))
	if client != "" && (len(c.Audience) == 0 || slices.Equal(c.Audience, jwt.ClaimStrings{keycloakAccount})) {
		return append(slices.Clip(c.Audience), client), nil
	}
	return c.Audience, nil
}

// An identifier is a string, or the digits of a whole number. Any other value leaves it empty.
type identifier string

// UnmarshalJSON never goes through a float, which would round a long ID to another user's.
func (id *identifier) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		return json.Unmarshal(raw, (*string)(id))
	}
	if text := string(raw); strings.Trim(text, "-0123456789") == "" {
		*id = identifier(text)
	}
	return nil
}

// audiences lists the names in the setting. It ends with the whole text, since one
// name may have a comma in it.
func audiences(setting string) (names []string) {
	for name := range strings.SplitSeq(setting, ",") {
		if name = strings.TrimSpace(name); name != "" && name != setting {
			names = append(names, name)
		}
	}
	return append(names, setting)
}

// findClaim follows a path such as realm_access.roles, and returns nil if it leads
// nowhere. A name may have dots in it, as Auth0's https://shop.example/roles does.
func findClaim(object json.RawMessage, path string) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(object, &fields) != nil {
		return nil
	}
	return findIn(fields, path)
}

func findIn(fields map[string]json.RawMessage, path string) json.RawMessage {
	if value, found := fields[path]; found {
		return value
	}
	for dot := strings.LastIndex(path, "."); dot >= 0; dot = strings.LastIndex(path[:dot], ".") {
		if inner, found := fields[path[:dot]]; found {
			return findClaim(inner, path[dot+1:])
		}
	}
	return nil
}

// rolesIn reads a list of names, or one text with spaces between them, as a scope is.
func rolesIn(claim json.RawMessage) (roles Roles) {
	var value any
	if json.Unmarshal(claim, &value) != nil {
		return 0
	}
	list, _ := value.([]any)
	text, _ := value.(string)
	for _, role := range allRoles {
		name := "seckill:" + role.Name()
		if slices.Contains(list, any(name)) || slices.Contains(strings.Fields(text), name) {
			roles |= role
		}
	}
	return roles
}
