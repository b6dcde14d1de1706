package driver

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"hash"
	"maps"
	"strconv"
	"time"
)

// JWT holds what is needed to sign tokens that a deployment accepts.
type JWT struct {
	Secret    string
	Algorithm string // one of [Algorithms]; optional, for HS256
	Issuer    string // optional
	Audience  string // optional
}

// tokenLifetime outlasts the longest run, MaxDuration, and its audit.
const tokenLifetime = MaxDuration + time.Hour

var base64URL = base64.RawURLEncoding

// Algorithms are those that a Signer has.
var Algorithms = map[string]func() hash.Hash{"HS256": sha256.New, "HS384": sha512.New384, "HS512": sha512.New}

// A Signer makes a token per buyer without allocating, which a general JWT
// library cannot. It is for one goroutine.
type Signer struct {
	mac     hash.Hash
	header  string // encoded, with the dot after it
	claims  []byte // every claim, up to the opening quote of the subject
	scratch []byte
}

// NewSigner returns a Signer for j.
func (j JWT) NewSigner() *Signer { return j.newSigner(nil) }

func (j JWT) newSigner(more map[string]string) *Signer {
	claims := strconv.AppendInt([]byte(`{"exp":`), time.Now().Add(tokenLifetime).Unix(), 10)
	texts := map[string]string{"iss": j.Issuer, "aud": j.Audience}
	maps.Copy(texts, more)
	for name, text := range texts {
		if text != "" {
			value, _ := json.Marshal(text) // a string always encodes
			claims = append(append(claims, `,"`+name+`":`...), value...)
		}
	}
	algorithm := cmp.Or(j.Algorithm, "HS256")
	return &Signer{
		mac:    hmac.New(Algorithms[algorithm], []byte(j.Secret)),
		header: base64URL.EncodeToString([]byte(`{"alg":"`+algorithm+`","typ":"JWT"}`)) + ".",
		claims: append(claims, `,"sub":"`...),
	}
}

// Append adds user's token to dst. The user ID must need no escaping in JSON.
func (s *Signer) Append(dst, user []byte) []byte {
	s.scratch = append(append(append(s.scratch[:0], s.claims...), user...), `"}`...)
	start := len(dst)
	dst = base64URL.AppendEncode(append(dst, s.header...), s.scratch)
	s.mac.Reset()
	s.mac.Write(dst[start:])
	s.scratch = s.mac.Sum(s.scratch[:0])
	return base64URL.AppendEncode(append(dst, '.'), s.scratch)
}
