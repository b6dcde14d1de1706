package sale_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/sale"
)

// Buyers hold codes for months, so no release may change this one.
const knownID, knownCode = "0s3n1c9x000000000002", "25QX-J4R0-V66M-N7RF-DTJR"

func TestACodeIsTheSameInEveryRelease(t *testing.T) {
	assert.Equal(t, knownCode, sale.NewCodes("secret").Of(knownID))
	assert.NotEqual(t, knownCode, sale.NewCodes("another").Of(knownID))
}

func TestACodeNamesItsOrderHoweverItIsTyped(t *testing.T) {
	codes := sale.NewCodes("secret")
	for i := range int64(200) {
		id := sale.NewOrderID(time.Now(), i)
		code := codes.Of(id)
		require.Regexp(t, `^[0-9A-HJKMNP-TV-Z]{4}(-[0-9A-HJKMNP-TV-Z]{4}){4}$`, code)
		for _, typed := range []string{
			code, strings.ToLower(code), " " + strings.ReplaceAll(code, "-", "") + "\r\n",
			strings.NewReplacer("-", "\u00a0–\u200b", "0", "O", "1", "l", "A", "Ａ").Replace(code),
		} {
			got, ok := codes.OrderID(typed)
			require.True(t, ok, typed)
			require.Equal(t, id, got, typed)
		}
	}
	for _, typed := range []string{"", knownCode[1:], knownCode + "0", "U" + knownCode[1:], "张" + knownCode[3:]} {
		_, ok := codes.OrderID(typed)
		assert.False(t, ok, typed)
	}
}

func TestTheCodesOfNeighbouringOrdersAreUnalike(t *testing.T) {
	codes, alike := sale.NewCodes("secret"), 0
	for at := range len(knownID) {
		other := codes.Of(knownID[:at] + "z" + knownID[at+1:])
		for i := range other {
			if other[i] != '-' && other[i] == knownCode[i] {
				alike++
			}
		}
	}
	assert.Less(t, alike, 30, "chance gives 12 of the 400")
}
