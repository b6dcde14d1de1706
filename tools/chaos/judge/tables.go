package judge

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/seckill/seckill/tools/chaos/history"
)

// Tables is one snapshot of the service's database.
type Tables struct {
	// UniqueKeys has the columns of each unique index of voucher_order,
	// sorted by name and joined by commas.
	UniqueKeys []string
	Vouchers   []Voucher
	Orders     []Order
	// States has the orders in full, to set beside their events.
	States  []history.OrderState
	Entries []Entry
}

// A Voucher is a row of voucher.
type Voucher struct{ ID, Stock, Total int64 }

// An Order is a row of voucher_order.
type Order struct {
	ID         string
	User       string
	Voucher    int64
	Status     string
	PaymentRef string
	// Due is whether the time to pay had run out when the snapshot was taken.
	Due bool
	// ChangedWhenDue is whether it had run out when the row was last changed.
	ChangedWhenDue bool
}

const (
	unpaid    = "unpaid"
	paid      = "paid"
	cancelled = "cancelled"
	expired   = "expired"
	refunded  = "refunded"
)

const (
	selectUniqueKeys = `
		SELECT GROUP_CONCAT(column_name ORDER BY column_name)
		FROM information_schema.statistics
		WHERE table_schema = DATABASE() AND table_name = 'voucher_order' AND non_unique = 0
		GROUP BY index_name ORDER BY 1`
	selectVouchers = `SELECT id, stock, total FROM voucher ORDER BY id`
	selectOrders   = `
		SELECT id, user_id, voucher_id, status, COALESCE(payment_ref, ''),
		       COALESCE(expires_at <= UTC_TIMESTAMP(6), FALSE),
		       COALESCE(expires_at <= updated_at, FALSE)
		FROM voucher_order ORDER BY id`
)

// ReadTables reads both tables as of one instant.
func ReadTables(ctx context.Context, db *sql.DB) (tables Tables, err error) {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return Tables{}, fmt.Errorf("begin the snapshot: %w", err)
	}
	defer func() { err = errors.Join(err, tx.Rollback()) }()

	tables.UniqueKeys, err = readAll(ctx, tx, selectUniqueKeys, func(key *string) []any { return []any{key} })
	if err != nil {
		return Tables{}, fmt.Errorf("read the indexes: %w", err)
	}
	tables.Vouchers, err = readAll(ctx, tx, selectVouchers, func(v *Voucher) []any {
		return []any{&v.ID, &v.Stock, &v.Total}
	})
	if err != nil {
		return Tables{}, fmt.Errorf("read the vouchers: %w", err)
	}
	tables.Orders, err = readAll(ctx, tx, selectOrders, func(o *Order) []any {
		return []any{&o.ID, &o.User, &o.Voucher, &o.Status, &o.PaymentRef, &o.Due, &o.ChangedWhenDue}
	})
	if err != nil {
		return Tables{}, fmt.Errorf("read the orders: %w", err)
	}
	return tables, nil
}

// ReadStates reads every column of every order.
func ReadStates(ctx context.Context, db *sql.DB) ([]history.OrderState, error) {
	query := "SELECT id, user_id, voucher_id, status, version, price_cents, COALESCE(payment_ref, ''), COALESCE(redemption_ref, '')"
	for _, column := range []string{"redeemed_at", "expires_at", "paid_at", "created_at", "updated_at"} {
		query += ", COALESCE(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', " + column + "), 0)"
	}
	return readAll(ctx, db, query+" FROM voucher_order ORDER BY id", func(o *history.OrderState) []any {
		return []any{
			&o.ID, &o.User, &o.Voucher, &o.Status, &o.Version, &o.PriceCents, &o.PaymentRef, &o.RedemptionRef,
			&o.RedeemedAt, &o.ExpiresAt, &o.PaidAt, &o.CreatedAt, &o.UpdatedAt,
		}
	})
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func readAll[T any](ctx context.Context, tx querier, query string, fields func(*T) []any) (all []T, err error) {
	rows, err := tx.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}
