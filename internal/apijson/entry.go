package apijson

import (
	"time"

	"github.com/seckill/seckill/internal/sale"
)

// An Entry is a user's place in a line, as they see it.
type Entry struct {
	DrawnEntry
	VoucherID int64     `json:"voucher_id"`
	OrderID   string    `json:"order_id,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// A DrawnEntry is the part of an entry that anyone may see after its draw.
type DrawnEntry struct {
	ID     string           `json:"id"`
	Status sale.EntryStatus `json:"status"`
	Rank   int64            `json:"rank,omitempty"`
}

// FromEntry returns what its owner sees of e.
func FromEntry(e sale.Entry) Entry {
	return Entry{DrawnEntry: PublicEntry(e), VoucherID: e.VoucherID, OrderID: e.OrderID, CreatedAt: e.CreatedAt}
}

// PublicEntry returns what others see of e.
func PublicEntry(e sale.Entry) DrawnEntry {
	return DrawnEntry{ID: e.ID, Status: e.Status, Rank: e.Rank}
}
