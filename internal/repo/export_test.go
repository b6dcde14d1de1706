package repo

import (
	"strings"

	"gorm.io/gorm"
)

// AfterInsert calls fn between each INSERT of orders and its COMMIT.
func (s *Store) AfterInsert(fn func()) error {
	return s.salePool.gorm.Callback().Raw().After("gorm:raw").Register("test", func(db *gorm.DB) {
		if strings.Contains(db.Statement.SQL.String(), "INSERT INTO voucher_order") {
			fn()
		}
	})
}
