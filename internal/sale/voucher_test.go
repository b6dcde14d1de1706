package sale_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/sale"
)

var noon = time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)

func TestState(t *testing.T) {
	end := noon.Add(time.Hour)
	for _, c := range []struct {
		at     time.Time
		stock  int64
		paused bool
		want   sale.State
	}{
		{noon.Add(-time.Microsecond), 1, false, sale.NotStarted},
		{noon.Add(-time.Microsecond), 0, false, sale.NotStarted},
		{noon, 1, false, sale.Open},
		{noon, 0, false, sale.SoldOut},
		{noon, 0, true, sale.Paused},
		{end.Add(-time.Microsecond), 1, false, sale.Open},
		{end, 1, true, sale.Ended},
	} {
		v := sale.Voucher{BeginTime: noon, EndTime: &end, AsOf: c.at, Stock: c.stock, Paused: c.paused}
		assert.Equal(t, c.want, v.State(), "%+v", c)
	}
}

func TestAnEditOutOfBoundsNamesItsField(t *testing.T) {
	ledger := &sale.Ledger{Now: noon}
	voucher, err := ledger.Create(sale.Draft{ID: 1, Stock: 5, Terms: sale.Edit{Title: sale.To(strings.Repeat("券", 200))}})
	require.NoError(t, err, "a title's limit is in characters")
	ledger.Vouchers = map[int64]*sale.Voucher{1: voucher}

	for field, edits := range map[string][]sale.Edit{
		"title":              {{Title: sale.To(" ")}, {Title: sale.To(strings.Repeat("a", 201))}},
		"total":              {{Total: sale.To[int64](-1)}, {Total: sale.To[int64](sale.MaxStock + 1)}},
		"price_cents":        {{PriceCents: sale.To[int64](-1)}},
		"pay_within_seconds": {{PayWithinSeconds: sale.To(new(int64(0)))}},
		"end_time":           {{EndTime: sale.To(&noon)}},
	} {
		for _, edit := range edits {
			_, err := ledger.Edit(1, edit)
			var invalid *sale.InvalidError
			require.ErrorAs(t, err, &invalid)
			assert.Equal(t, field, invalid.Field)
		}
	}
}
