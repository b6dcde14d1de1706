package sale_test

import (
	"encoding/base32"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/sale"
)

func TestLaterOrderIDsSortLast(t *testing.T) {
	for gap := time.Microsecond; gap < 100*365*24*time.Hour; gap *= 2 {
		for i := range 100 {
			earlier := noon.Add(time.Duration(i) * time.Microsecond)
			require.Less(t, sale.NewOrderID(earlier, 255), sale.NewOrderID(earlier.Add(gap), 256), gap)
		}
	}
}

func TestOrderIDsOfOneMomentDiffer(t *testing.T) {
	seen := map[string]bool{}
	for range 100 {
		seen[sale.NewOrderID(noon, 1)] = true
	}
	assert.Len(t, seen, 100)
}

func TestAnOrderIDCarriesItsVouchersSlot(t *testing.T) {
	decoding := base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz")
	for voucherID := range int64(600) {
		id, err := decoding.DecodeString(sale.NewOrderID(noon, voucherID) + "0000")
		require.NoError(t, err)
		assert.EqualValues(t, voucherID%256, id[7])
		assert.EqualValues(t, 0x10, id[12]&0x1f, "its last bit is set")
		slot, found := sale.SlotOfOrder(sale.NewOrderID(noon, voucherID))
		assert.Equal(t, []any{voucherID % 256, true}, []any{slot, found})
	}
	for _, id := range []string{"0sj0zy1fvq402qasb480", "0sj0zy1fvq402qasb48g", "", "a", "0sj0zy1fvq402qasb48!", "!sj0zy1fvq402qasb48n"} {
		_, found := sale.SlotOfOrder(id)
		assert.False(t, found, id)
	}
}

func TestParseOrderID(t *testing.T) {
	id := sale.NewOrderID(noon, 1)
	for _, text := range []string{id, strings.ToUpper(id)} {
		parsed, ok := sale.ParseOrderID(text)
		assert.True(t, ok, text)
		assert.Equal(t, id, parsed)
	}

	const kelvin = "\u212a" // its lower case is a plain k
	for _, text := range []string{"", "1", id[1:], id + "0", id[:9] + "'" + id[10:], id[:18] + "é", id[:17] + kelvin, id[:19] + kelvin} {
		_, ok := sale.ParseOrderID(text)
		assert.False(t, ok, text)
	}
}
