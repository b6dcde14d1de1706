package order

import (
	"errors"
	"time"

	"github.com/seckill/seckill/internal/sale"
)

const modelPrice, modelAttempts = 500, 2

var errInvalid = errors.New("invalid")

// A model is the documented rules on maps. It counts orders where the service keeps a stock and seats.
type model struct {
	byPerson, inCampaign bool
	sizes                map[int64]*modelVoucher
	byOwner              map[sale.Owner]*modelOrder
	placed               []*modelOrder
}

type modelVoucher struct {
	total          int64
	paused, hidden bool
	modelLine
}

type modelOrder struct {
	id, person         string
	owner              sale.Owner
	status             sale.Status
	version, attempts  int64
	paidBy, redeemedAs string
	overdue            bool
	extendedTo         time.Time
	changes            []string
	refused            map[string]error // by payment
}

func (o *modelOrder) isLive() bool { return o.status == "unpaid" || o.status == "paid" }

func (o *modelOrder) change(event string, to sale.Status) error {
	o.status, o.version, o.changes = to, o.version+1, append(o.changes, "order."+event)
	return nil
}

func (o *modelOrder) isStale(seen int64, event string) bool {
	return seen != o.version && (seen != o.version-1 || o.changes[seen] != "order."+event)
}

func (m *model) live(voucherID int64) (n int64) {
	for _, o := range m.placed {
		if o.owner.VoucherID == voucherID && o.isLive() {
			n++
		}
	}
	return n
}

// obstacle is why an order that holds no unit cannot take one.
func (m *model) obstacle(o *modelOrder) error {
	if v := m.sizes[o.owner.VoucherID]; m.live(o.owner.VoucherID) == v.total || v.head() != nil {
		return sale.ErrSoldOut
	}
	return m.limit(o)
}

// limit is why the person behind an order cannot have it.
func (m *model) limit(o *modelOrder) error {
	for _, entry := range m.sizes[o.owner.VoucherID].entries {
		if entry.person == o.person && entry.owner != o.owner {
			return sale.ErrLimitReached
		}
	}
	for _, other := range m.placed {
		if other != o && other.person == o.person && (other.owner.VoucherID == o.owner.VoucherID || m.inCampaign && other.isLive()) {
			return sale.ErrLimitReached
		}
	}
	return nil
}

func (m *model) newOrder(owner sale.Owner, person, id string) *modelOrder {
	if !m.byPerson {
		person = owner.UserID
	}
	return &modelOrder{id: id, person: person, owner: owner, attempts: 1, refused: map[string]error{}}
}

func (m *model) buy(owner sale.Owner, person, id string) error {
	o := m.newOrder(owner, person, id)
	switch v := m.sizes[owner.VoucherID]; {
	case m.byOwner[owner] != nil:
		return sale.ErrAlreadyOrdered
	case v.hidden:
		return sale.ErrHidden
	case v.paused:
		return sale.ErrPaused
	case v.drawing:
		return sale.ErrDrawPending
	case m.obstacle(o) != nil:
		return m.obstacle(o)
	}
	return m.place(o)
}

func (m *model) place(o *modelOrder) error {
	m.byOwner[o.owner], m.placed = o, append(m.placed, o)
	return o.change("placed", "unpaid")
}

func (m *model) pay(o *modelOrder, ref string, revive, wrongAmount bool) error {
	revives := revive && o.status == "expired"
	switch {
	case o.paidBy == ref || o.refused[ref] != nil:
	case o.status != "unpaid" && !revives:
		o.refused[ref] = sale.ErrOrderClosed
	case wrongAmount:
		o.refused[ref] = sale.ErrAmountMismatch
	case revives && m.obstacle(o) != nil:
		o.refused[ref] = sale.ErrOrderClosed
	default:
		if o.paidBy = ref; revives {
			o.attempts++
		}
		return o.change("paid", "paid")
	}
	return o.refused[ref]
}

func (o *modelOrder) cancel(seen int64) error {
	switch {
	case seen != 0 && o.isStale(seen, "cancelled"):
		return sale.ErrOrderChanged
	case o.status == "unpaid":
		return o.change("cancelled", "cancelled")
	case o.status != "cancelled":
		return sale.ErrOrderClosed
	}
	return nil
}

func (o *modelOrder) expire() error {
	if o.status == "unpaid" && o.overdue {
		return o.change("expired", "expired")
	}
	return nil
}

func (o *modelOrder) extend(deadline time.Time) error {
	switch {
	case o.status != "unpaid":
		return sale.ErrOrderClosed
	case deadline.Before(o.extendedTo):
		return errInvalid
	case deadline.Equal(o.extendedTo):
		return nil
	}
	o.overdue, o.extendedTo = false, deadline
	return o.change("extended", "unpaid")
}

func (m *model) reinstate(o *modelOrder, seen int64, byStaff bool) error {
	switch {
	case o.isStale(seen, "reinstated"):
		return sale.ErrOrderChanged
	case o.status == "unpaid":
		return nil
	case o.status == "paid" || o.status == "refunded":
		return sale.ErrOrderClosed
	case !byStaff && o.attempts >= modelAttempts:
		return sale.ErrNoAttemptsLeft
	case !byStaff && m.sizes[o.owner.VoucherID].hidden:
		return sale.ErrHidden
	case !byStaff && m.sizes[o.owner.VoucherID].paused:
		return sale.ErrPaused
	case m.obstacle(o) != nil:
		return m.obstacle(o)
	}
	o.attempts, o.overdue, o.extendedTo = o.attempts+1, false, time.Time{}
	return o.change("reinstated", "unpaid")
}

func (m *model) refund(o *modelOrder, restock, force bool) error {
	switch {
	case o.status == "refunded":
		return nil
	case o.status != "paid":
		return sale.ErrOrderNotPaid
	case o.redeemedAs != "" && !force:
		return sale.ErrAlreadyRedeemed
	case o.redeemedAs != "" || !restock:
		m.sizes[o.owner.VoucherID].total--
	}
	return o.change("refunded", "refunded")
}

func (o *modelOrder) redeem(ref string, dryRun bool) error {
	switch {
	case o.redeemedAs == ref:
		return nil
	case o.redeemedAs != "":
		return sale.ErrAlreadyRedeemed
	case o.status != "paid":
		return sale.ErrOrderNotPaid
	case dryRun:
		return nil
	}
	o.redeemedAs = ref
	return o.change("redeemed", "paid")
}
