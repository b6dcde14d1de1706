package order

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/seckill/seckill/internal/repo/repotest"
	"github.com/seckill/seckill/internal/sale"
)

// A modelLine keeps its entries in a list, which the close sorts.
type modelLine struct {
	hasLine, takesEntries, drawing bool
	seed                           string
	entries                        []*modelEntry
}

type modelEntry struct {
	id, person string
	owner      sale.Owner
	status     sale.EntryStatus
}

func (l *modelLine) find(matches func(*modelEntry) bool) *modelEntry {
	if i := slices.IndexFunc(l.entries, matches); i >= 0 {
		return l.entries[i]
	}
	return nil
}

func (l *modelLine) head() *modelEntry {
	return l.find(func(e *modelEntry) bool { return e.status == "waiting" })
}

func (l *modelLine) entryOf(owner sale.Owner) *modelEntry {
	return l.find(func(e *modelEntry) bool { return e.owner == owner })
}

// enter takes the IDs from what the service made.
func (m *model) enter(owner sale.Owner, person string, made sale.Entry) error {
	v, o := m.sizes[owner.VoucherID], m.newOrder(owner, person, "")
	isTheirs := func(other *modelOrder) bool {
		return other.person == o.person && other.owner.VoucherID == owner.VoucherID
	}
	switch {
	case v.entryOf(owner) != nil:
		return nil
	case m.byOwner[owner] != nil:
		return sale.ErrAlreadyOrdered
	case v.hidden:
		return sale.ErrHidden
	case !v.hasLine:
		return sale.ErrNoLine
	case v.paused:
		return sale.ErrPaused
	case slices.ContainsFunc(m.placed, isTheirs) || v.find(func(e *modelEntry) bool { return e.person == o.person }) != nil:
		return sale.ErrLimitReached
	}
	entry := &modelEntry{id: made.ID, person: o.person, owner: owner, status: "waiting"}
	if v.entries = append(v.entries, entry); !v.drawing && v.head() == entry && m.live(owner.VoucherID) < v.total {
		return m.offer(entry, made.OrderID)
	}
	return nil
}

func (m *model) offer(e *modelEntry, orderID string) error {
	o := m.newOrder(e.owner, e.person, orderID)
	if m.limit(o) == nil {
		e.status = "won"
		return m.place(o)
	}
	e.status = "passed_over"
	return nil
}

func (m *model) withdraw(owner sale.Owner) error {
	switch v := m.sizes[owner.VoucherID]; {
	case v.entryOf(owner) == nil && v.hidden:
		return sale.ErrHidden
	case v.entryOf(owner) == nil:
		return sale.ErrEntryNotFound
	case v.entryOf(owner).status == "won":
		return sale.ErrAlreadyOrdered
	case v.entryOf(owner).status == "waiting":
		v.entryOf(owner).status = "withdrawn"
	}
	return nil
}

// newEntryRequest enters or withdraws.
func (g *game) newEntryRequest(t *rapid.T) message {
	b, person := g.pickBuyer(t)
	withdraws := rapid.IntRange(0, 3).Draw(t, "withdraws") == 3
	var got sale.Entry
	m := message{what: fmt.Sprint("entry ", b, withdraws), step: step{voucherID: b.VoucherID, buyer: b}}
	m.step.apply = func(l *sale.Ledger) (_ sale.Order, err error) {
		if withdraws {
			_, err = l.Withdraw(b)
		} else {
			got, _, err = l.Enter(b)
		}
		return sale.Order{}, err
	}
	m.model = func() error {
		if withdraws {
			return g.withdraw(b.Owner())
		}
		return g.enter(b.Owner(), person, got)
	}
	return m
}

// advance does what the job would: it closes a draw, or else takes the line as far as it goes.
func (g *game) advance(t *rapid.T) {
	id := g.pickSize(t)
	v := g.sizes[id]
	if v.takesEntries {
		err := repotest.Exec(g.ctx, g.orders.store, "UPDATE voucher SET draw_time = ? WHERE id = ?", time.Now().Add(-time.Hour).UTC(), id)
		require.NoError(t, err)
		_, err = g.orders.AdvanceLines(g.ctx, []int64{id})
		require.NoError(t, err)
		hash := func(e *modelEntry) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(v.seed+":"+e.id))) }
		slices.SortFunc(v.entries, func(a, b *modelEntry) int { return strings.Compare(hash(a), hash(b)) })
		v.takesEntries = false
		return
	}
	require.NoError(t, g.orders.finishLines(g.ctx, id))

	stored, err := g.orders.store.Entries(g.ctx, g.entrantsOf(id))
	require.NoError(t, err)
	for e := v.head(); e != nil && !v.paused && g.live(id) < v.total; e = v.head() {
		require.NoError(t, g.offer(e, stored[e.owner].OrderID))
		g.seen[string(e.status)] = true
	}
	v.drawing = v.drawing && v.head() != nil && g.live(id) < v.total
	for i, e := range v.entries {
		got := stored[e.owner]
		require.Equal(t, []any{e.id, e.status, int64(i + 1)}, []any{got.ID, got.Status, got.Rank})
	}
}

func (g *game) entrantsOf(voucherID int64) (owners []sale.Owner) {
	for _, e := range g.sizes[voucherID].entries {
		owners = append(owners, e.owner)
	}
	return owners
}
