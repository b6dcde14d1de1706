package repo

import (
	"strings"

	"gorm.io/gorm"
)

// AfterStatement calls fn after each statement that writes, and has this text in it.
func (s *Store) AfterStatement(text string, fn func()) error {
	return s.salePool.gorm.Callback().Raw().After("gorm:raw").Register("test", func(db *gorm.DB) {
		if strings.Contains(db.Statement.SQL.String(), text) {
			fn()
		}
	})
}

// BeforeRead calls fn before each query whose rows are scanned.
func (s *Store) BeforeRead(fn func()) error {
	return s.salePool.gorm.Callback().Row().Before("gorm:row").Register("test", func(*gorm.DB) { fn() })
}
