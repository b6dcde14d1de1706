package sale_test

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/sale"
)

var (
	opening  = time.Date(2030, 11, 11, 12, 0, 0, 0, time.UTC)
	drawTime = opening.Add(time.Hour)
)

func newDraw(t *testing.T) (*sale.Ledger, *sale.Voucher) {
	ledger := &sale.Ledger{Now: opening, Entries: map[sale.Owner]sale.Entry{}}
	voucher, err := ledger.Create(sale.Draft{ID: 1, Stock: 1, Terms: sale.Edit{Title: sale.To("A draw"), DrawTime: sale.To(&drawTime)}})
	require.NoError(t, err)
	ledger.Vouchers = map[int64]*sale.Voucher{1: voucher}
	return ledger, voucher
}

func enter(t *testing.T, ledger *sale.Ledger, user int) sale.Entry {
	entry, isNew, err := ledger.Enter(sale.Buyer{UserID: fmt.Sprint(user), VoucherID: 1})
	require.True(t, isNew, err)
	return entry
}

func byPlace(a, b sale.Entry) int { return cmp.Compare(a.Place, b.Place) }

// Five entrants come in the same order to each draw. Every order of the five must be as
// likely as any other, which also means that each entrant is as likely to get each rank.
func TestRanksAreUniform(t *testing.T) {
	cryptotest.SetGlobalRandom(t, 1)
	const orders, expected = 120, 100
	seen := map[string]float64{}
	for range orders * expected {
		ledger, _ := newDraw(t)
		for user := range 5 {
			enter(t, ledger, user)
		}
		order := ""
		for _, entry := range slices.SortedFunc(slices.Values(ledger.Changes.Entered), byPlace) {
			order += entry.UserID
		}
		seen[order]++
	}
	require.Len(t, seen, orders)
	var chiSquared float64
	for _, count := range seen {
		chiSquared += (count - expected) * (count - expected) / expected
	}
	// With 119 degrees of freedom, chance passes each of these bounds once in 1,000 seeds.
	assert.Greater(t, chiSquared, 77.0)
	assert.Less(t, chiSquared, 172.4)
}

func TestPlacesFollowThePublishedRule(t *testing.T) {
	cryptotest.SetGlobalRandom(t, 1)
	ledger, voucher := newDraw(t)
	for user := range 1000 {
		enter(t, ledger, user)
	}
	hash := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	assert.Equal(t, hash(voucher.DrawSeed), voucher.DrawCommitment())
	assert.True(t, slices.IsSortedFunc(slices.SortedFunc(slices.Values(ledger.Changes.Entered), byPlace), func(a, b sale.Entry) int {
		return cmp.Compare(hash(voucher.DrawSeed+":"+a.ID), hash(voucher.DrawSeed+":"+b.ID))
	}))
}

func TestALatecomerClosesTheDrawAndNoClockReopensIt(t *testing.T) {
	ledger, voucher := newDraw(t)
	ledger.Now = drawTime.Add(-time.Microsecond)
	assert.False(t, ledger.Advance(1))
	assert.Zero(t, enter(t, ledger, 1).Rank)

	ledger.Now, voucher.AsOf = drawTime, drawTime
	assert.Empty(t, voucher.RevealedSeed(), "the time alone shows nothing")
	assert.EqualValues(t, 2, enter(t, ledger, 2).Rank)
	assert.Equal(t, voucher.DrawSeed, voucher.RevealedSeed())

	ledger.Now = opening
	assert.EqualValues(t, 3, enter(t, ledger, 3).Rank)
	assert.True(t, slices.IsSortedFunc(ledger.Changes.Entered, byPlace))
}

func TestWhenADrawTimeMayBeSet(t *testing.T) {
	at := func(d time.Duration) sale.Change[*time.Time] { return sale.To(new(drawTime.Add(d))) }
	entered := func(l *sale.Ledger) { enter(t, l, 1) }
	closed := func(l *sale.Ledger) { l.Now = drawTime; l.Advance(1) }
	plain := func(l *sale.Ledger) { l.Vouchers[1].DrawTime = nil }
	for name, c := range map[string]struct {
		before func(*sale.Ledger)
		edit   sale.Edit
		want   string
	}{
		"moved":                  {nil, sale.Edit{DrawTime: at(time.Hour)}, ""},
		"repeated after entries": {entered, sale.Edit{DrawTime: sale.To(new(drawTime.In(time.FixedZone("", 3600))))}, ""},
		"ended early":            {entered, sale.Edit{EndTime: at(-time.Minute)}, ""},
		"into the past":          {nil, sale.Edit{DrawTime: at(-time.Hour)}, "must be in the future"},
		"to the opening":         {nil, sale.Edit{DrawTime: at(time.Hour), BeginTime: sale.To(drawTime.Add(time.Hour))}, "after begin_time"},
		"to the end":             {nil, sale.Edit{DrawTime: at(time.Hour), EndTime: at(time.Hour)}, "before end_time"},
		"after an entry":         {entered, sale.Edit{DrawTime: at(time.Hour)}, "cannot change"},
		"after the seed is out":  {closed, sale.Edit{DrawTime: at(time.Hour)}, "cannot change"},
		"removed":                {nil, sale.Edit{DrawTime: sale.To[*time.Time](nil)}, "added or removed"},
		"added":                  {plain, sale.Edit{DrawTime: at(0)}, "added or removed"},
	} {
		ledger, _ := newDraw(t)
		if c.before != nil {
			c.before(ledger)
		}
		if _, err := ledger.Edit(1, c.edit); c.want == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.want, name)
		}
	}
}
