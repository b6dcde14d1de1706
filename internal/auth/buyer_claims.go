package auth

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/seckill/seckill/internal/sale"
)

// claimsHeader is in canonical form, so it can index a header map directly.
const claimsHeader = "X-User-Claims"

// pseudonymBytes leaves no chance that two people share one, and keeps the seats' index small.
const pseudonymBytes = 18

var errNoDataKey = fmt.Errorf("%w: the voucher has a limit_by, and this instance has no SECKILL_DATA_KEY", sale.ErrUnavailable)

// wholeNumber is matched as text, since a float would round a long one to another person's.
var wholeNumber = regexp.MustCompile(`^(-?\d+)(?:\.0+)?$`)

// buyerClaims are one request's [sale.Claims]. Most vouchers ask for none, so they are
// parsed only when one does, and then once. They are not for concurrent use.
type buyerClaims struct {
	token   string // a JWT that has been verified, unless fields is set
	dataKey DataKey

	fields           map[string]json.RawMessage
	personBy, person string
}

// claimsInHeader reads the JSON object that a gateway sends, if it sends one.
func claimsInHeader(values []string, key DataKey) (sale.Claims, error) {
	claims := &buyerClaims{dataKey: key}
	switch {
	case len(values) > 1:
		// One of them may be the client's own, which the gateway failed to strip.
		return nil, sale.Invalid(claimsHeader, "was sent more than once; send at most one")
	case len(values) == 0 || values[0] == "":
		return nil, nil
	case json.Unmarshal([]byte(values[0]), &claims.fields) != nil || claims.fields == nil:
		return nil, sale.Invalid(claimsHeader, `must be a JSON object, such as {"tier": "gold"}`)
	}
	return claims, nil
}

func (c *buyerClaims) find(path string) json.RawMessage {
	if c.fields == nil {
		// Verifying the token did both of these, so neither fails.
		payload, _ := base64.RawURLEncoding.DecodeString(strings.Split(c.token, ".")[1])
		_ = json.Unmarshal(payload, &c.fields)
	}
	return findIn(c.fields, path)
}

func (c *buyerClaims) Values(name string) []string {
	values, _ := claimValues(c.find(name)) // one of another kind matches nothing
	return values
}

// Person is where the claim's value ends: nothing beyond it sees more than the HMAC.
func (c *buyerClaims) Person(name string) (string, error) {
	if c.personBy == name {
		return c.person, nil
	}
	value, _ := textOrWhole(c.find(name))
	switch {
	case value == "":
		return "", sale.ErrNotEligible
	case c.dataKey == "":
		return "", errNoDataKey
	}
	c.personBy, c.person = name, c.dataKey.sum("person:"+value)
	return c.person, nil
}

// RequiredValues reads a voucher's requires: an object that has a value, or a list of them, for each claim.
func RequiredValues(object json.RawMessage) (requires map[string][]string, ok bool) {
	var claims map[string]json.RawMessage
	if json.Unmarshal(object, &claims) != nil {
		return nil, false
	}
	requires = make(map[string][]string, len(claims))
	for name, claim := range claims {
		if requires[name], ok = claimValues(claim); !ok {
			return nil, false
		}
	}
	return requires, true
}

// claimValues returns a value, or those of a list, in the form in which claims are
// compared. It reads strings, whole numbers, true and false.
func claimValues(claim json.RawMessage) (values []string, allRead bool) {
	var list []json.RawMessage
	if !bytes.HasPrefix(claim, []byte("[")) || json.Unmarshal(claim, &list) != nil {
		list = []json.RawMessage{claim}
	}
	for _, raw := range list {
		if text, ok := textOrWhole(raw); ok {
			values = append(values, text)
		} else if text := string(raw); text == "true" || text == "false" {
			values = append(values, text)
		}
	}
	return values, len(values) == len(list)
}

func textOrWhole(raw json.RawMessage) (text string, ok bool) {
	if len(raw) > 0 && raw[0] == '"' {
		err := json.Unmarshal(raw, &text)
		return text, err == nil
	}
	if number := wholeNumber.FindSubmatch(raw); number != nil {
		return string(number[1]), true
	}
	return "", false
}

// A DataKey turns the claims that name people into pseudonyms.
type DataKey string

// Fingerprint tells this key from another, and is safe to store.
func (k DataKey) Fingerprint() string { return k.sum("fingerprint") }

func (k DataKey) sum(text string) string {
	mac := hmac.New(sha256.New, []byte(k))
	mac.Write([]byte(text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:pseudonymBytes])
}
