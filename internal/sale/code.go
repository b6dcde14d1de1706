package sale

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	codeLength = 20 // as an order's ID
	codeGroup  = 4
	codeRounds = 10
)

// misreadings are the letters that the alphabet leaves out, and what each is taken for.
var misreadings = strings.NewReplacer("o", "0", "i", "1", "l", "1")

// Codes turns an order's ID into its redeem code, and back. A code is the ID
// encrypted, so every order has one and none costs a column or an index. Without the
// key, a guess names an order with a chance of one in 2^100 for each that exists.
type Codes struct{ block cipher.Block }

// NewCodes returns the codes of a random secret. Another secret gives other codes.
func NewCodes(secret string) Codes {
	key := sha256.Sum256([]byte(secret))
	block, _ := aes.NewCipher(key[:]) // only a key of the wrong length fails
	return Codes{block}
}

// Of returns an order's code, such as 7KQ2-M9XD-04TB-HW6E-R1ZC.
func (c Codes) Of(orderID string) string {
	digits := digitsOf(orderID)
	for round := range codeRounds {
		c.mix(&digits, round)
	}
	text, groups := strings.ToUpper(textOf(digits)), []string{}
	for i := 0; i < codeLength; i += codeGroup {
		groups = append(groups, text[i:i+codeGroup])
	}
	return strings.Join(groups, "-")
}

// OrderID returns the ID that a code stands for, however it was typed. Such an order
// need not exist.
func (c Codes) OrderID(code string) (id string, ok bool) {
	code = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.White_Space, unicode.Dash, unicode.Cf) {
			return -1
		}
		return unicode.ToLower(r)
	}, width.Fold.String(code))
	if code, ok = ParseOrderID(misreadings.Replace(code)); !ok {
		return "", false
	}
	digits := digitsOf(code)
	for round := codeRounds - 1; round >= 0; round-- {
		c.mix(&digits, round)
	}
	return textOf(digits), true
}

// mix is one round of a Feistel network, and undoes itself. AES alone would give 26 characters.
func (c Codes) mix(digits *[codeLength]byte, round int) {
	from, into := digits[:codeLength/2], digits[codeLength/2:]
	if round%2 == 1 {
		from, into = into, from
	}
	mask := [aes.BlockSize]byte{aes.BlockSize - 1: byte(round)}
	copy(mask[:], from)
	c.block.Encrypt(mask[:], mask[:])
	for i := range into {
		into[i] ^= mask[i] % byte(len(idAlphabet))
	}
}

func digitsOf(text string) (digits [codeLength]byte) {
	for i := range min(len(text), codeLength) {
		digits[i] = byte(max(strings.IndexByte(idAlphabet, text[i]), 0))
	}
	return digits
}

func textOf(digits [codeLength]byte) string {
	for i, digit := range digits {
		digits[i] = idAlphabet[digit]
	}
	return string(digits[:])
}
