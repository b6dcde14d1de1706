package judge

import "slices"

// The rules in this file need only the tables.

// uniqueIndex is a rule of its own because two other guards stand before the
// index, so a run can lose it and still be lucky.
func (t *trial) uniqueIndex(complain complaint) {
	if !slices.Contains(t.tables.UniqueKeys, "user_id,voucher_id") {
		complain("voucher_order has no unique index on (user_id, voucher_id), only on %q", t.tables.UniqueKeys)
	}
}

func (t *trial) noOversell(complain complaint) {
	for _, v := range t.tables.Vouchers {
		if v.Stock < 0 || t.live[v.ID] > t.Totals[v.ID] {
			complain("voucher %d was given %d units and has %d live orders and stock %d",
				v.ID, t.Totals[v.ID], t.live[v.ID], v.Stock)
		}
	}
}

// noDuplicate counts closed orders too: their owner gets no second one.
func (t *trial) noDuplicate(complain complaint) {
	first := map[buyer]string{}
	for _, order := range t.tables.Orders {
		key := buyer{order.User, order.Voucher}
		if id, taken := first[key]; taken {
			complain("%q has orders %s and %s for voucher %d", order.User, id, order.ID, order.Voucher)
			continue
		}
		first[key] = order.ID
	}
}

func (t *trial) stockAgrees(complain complaint) {
	if len(t.tables.Vouchers) != len(t.Totals) {
		complain("%d vouchers were created and %d exist", len(t.Totals), len(t.tables.Vouchers))
	}
	for _, v := range t.tables.Vouchers {
		if v.Total != t.Totals[v.ID] || v.Stock+t.live[v.ID] != v.Total {
			complain("voucher %d was given %d units and has total %d, stock %d and %d live orders",
				v.ID, t.Totals[v.ID], v.Total, v.Stock, t.live[v.ID])
		}
	}
}

func (t *trial) everyUnitSells(complain complaint) {
	for _, v := range t.tables.Vouchers {
		isWaiting := func(e Entry) bool { return e.Voucher == v.ID && e.Status == waiting }
		if v.Stock > 0 && (!slices.Contains(t.Lines, v.ID) || slices.ContainsFunc(t.tables.Entries, isWaiting)) {
			complain("voucher %d still has %d units, though buyers kept coming or are waiting", v.ID, v.Stock)
		}
	}
	for _, order := range t.tables.Orders {
		if order.Status == unpaid && order.Due {
			complain("order %s is overdue and still holds its unit", order.ID)
		}
	}
}
