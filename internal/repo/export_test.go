package repo

import (
	"context"
	"errors"
	"strings"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/mysqlpool"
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

// The columns that lists name.
const (
	OrderColumns   = orderColumns
	VoucherColumns = voucherColumns
)

// QueryBeside runs a query as the statements of a voucher's sale are run.
func (s *Store) QueryBeside(ctx context.Context, voucherID int64, query string, into any) error {
	return s.salePool.run(ctx, s.toVoucher(voucherID), "query", func(db *gorm.DB) error { return db.Raw(query).Scan(into).Error })
}

// A Statement is one that a store has sent, and the target that vtgate had for it.
type Statement struct {
	Target, SQL string
	Args        []any
}

// OnStatement calls fn after every statement that a sale waits for.
func (s *Store) OnStatement(fn func(Statement)) error {
	note := func(db *gorm.DB) {
		fn(Statement{mysqlpool.TargetOf(db.Statement.Context), db.Statement.SQL.String(), db.Statement.Vars})
	}
	callbacks := s.salePool.gorm.Callback()
	return errors.Join(
		callbacks.Raw().After("gorm:raw").Register("all", note), callbacks.Row().After("gorm:row").Register("all", note),
		callbacks.Query().After("gorm:query").Register("all", note), callbacks.Create().After("gorm:create").Register("all", note),
		callbacks.Update().After("gorm:update").Register("all", note))
}

// BeforeWrite calls fn before each statement that writes, and has this text in it. An error fails the statement.
func (s *Store) BeforeWrite(text string, fn func() error) error {
	return s.salePool.gorm.Callback().Raw().Before("gorm:raw").Register("before", func(db *gorm.DB) {
		if strings.Contains(db.Statement.SQL.String(), text) {
			_ = db.AddError(fn()) // which returns what it has just stored
		}
	})
}
