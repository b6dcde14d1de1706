package main

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/seckill/seckill/internal/sale"
)

// The product's order path has three guards: the buyer's lock, the voucher row's
// lock before the check, and the unique index. Any one of them hides a mistake in
// the others, so the lab has a transaction and tables with none.
var textbookSchema = []string{
	`CREATE TABLE textbook_voucher (
		id BIGINT PRIMARY KEY, stock BIGINT NOT NULL, fence BIGINT UNSIGNED NOT NULL DEFAULT 0)`,
	`CREATE TABLE textbook_order (
		id CHAR(20) PRIMARY KEY, user_id VARCHAR(128) NOT NULL, voucher_id BIGINT NOT NULL, KEY (voucher_id))`,
}

// tables are a voucher table and its order table.
type tables struct{ Vouchers, Orders string }

var (
	textbookTables = tables{"textbook_voucher", "textbook_order"}
	productTables  = tables{"voucher", "voucher_order"} // with uk_user_voucher
)

// alice is the user who clicks twice.
const alice = "alice"

// A shop sells one voucher. Its fields are exported to reach another process.
type shop struct {
	tables
	VoucherID int64
	Units     int
}

// openShop puts a new voucher on sale. The product's table issues every ID, so
// no two trials share a row or the name of a lock.
func (s *scene) openShop(t tables, units int) shop {
	created, err := s.db.ExecContext(s.ctx,
		"INSERT INTO voucher (title, stock, total, begin_time) VALUES ('Lab', ?, ?, '2000-01-01')", units, units)
	s.must(err)
	id, err := created.LastInsertId()
	s.must(err)
	_, err = s.db.ExecContext(s.ctx, "INSERT INTO textbook_voucher (id, stock) VALUES (?, ?)", id, units)
	s.must(err)
	return shop{tables: t, VoucherID: id, Units: units}
}

// place is the textbook order transaction, with a barrier where it is weakest.
func (sh shop) place(a *actor) {
	tx := sh.begin(a)
	if tx.hasOrder(alice) {
		tx.rollback()
		return
	}
	a.barrier()
	if !tx.sell(alice) {
		tx.rollback()
		return
	}
	tx.commit()
}

// A transaction tells the timeline what it does. If its scene ends first, the
// scene's context rolls it back.
type transaction struct {
	shop
	a   *actor
	sql *sql.Tx
}

func (sh shop) begin(a *actor) transaction {
	tx, err := a.db.BeginTx(a.ctx, nil)
	a.must(err)
	return transaction{sh, a, tx}
}

func (tx transaction) hasOrder(user string) (found bool) {
	tx.a.must(tx.sql.QueryRowContext(tx.a.ctx,
		"SELECT COUNT(*) > 0 FROM "+tx.Orders+" WHERE voucher_id = ? AND user_id = ?", tx.VoucherID, user).Scan(&found))
	if found {
		tx.a.say("checks: %s has an order already", user)
	} else {
		tx.a.say("checks: %s has no order", user)
	}
	return found
}

func (tx transaction) readStock() (stock int) {
	tx.a.must(tx.sql.QueryRowContext(tx.a.ctx, "SELECT stock FROM "+tx.Vouchers+" WHERE id = ?", tx.VoucherID).Scan(&stock))
	tx.a.say("reads stock %d", stock)
	return stock
}

// update changes the voucher's row if it meets the condition, and reports whether
// it did.
func (tx transaction) update(set, condition string, args ...any) bool {
	result, err := tx.sql.ExecContext(tx.a.ctx,
		"UPDATE "+tx.Vouchers+" SET "+set+" WHERE "+condition+" AND id = ?", append(args, tx.VoucherID)...)
	tx.a.must(err)
	matched, err := result.RowsAffected()
	tx.a.must(err)
	return matched == 1
}

// sell takes a unit and inserts its order, and reports whether both worked.
func (tx transaction) sell(user string) bool {
	return tx.update("stock = stock - 1", "stock > 0") && tx.insertOrder(user)
}

func (tx transaction) insertOrder(user string) bool {
	const duplicateKey = 1062
	_, err := tx.sql.ExecContext(tx.a.ctx,
		"INSERT INTO "+tx.Orders+" (id, user_id, voucher_id) VALUES (?, ?, ?)", sale.NewOrderID(time.Now(), tx.VoucherID), user, tx.VoucherID)
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == duplicateKey {
		tx.a.note("MySQL", "refuses %s's insert: %s", tx.a.name, refusal.Message)
		return false
	}
	tx.a.must(err)
	tx.a.say("inserts an order for %s", user)
	return true
}

// commit speaks first, so that whoever it wakes comes later in the timeline.
func (tx transaction) commit() {
	tx.a.say("commits")
	tx.a.must(tx.sql.Commit())
}

func (tx transaction) rollback() {
	tx.a.say("rolls back")
	tx.a.must(tx.sql.Rollback())
}

// books reads what a trial left in the tables.
func (s *scene) books(sh shop) (stock, orders, users int) {
	s.must(s.db.QueryRowContext(s.ctx,
		"SELECT (SELECT stock FROM "+sh.Vouchers+" WHERE id = ?), COUNT(*), COUNT(DISTINCT user_id) FROM "+
			sh.Orders+" WHERE voucher_id = ?", sh.VoucherID, sh.VoucherID).Scan(&stock, &orders, &users))
	return stock, orders, users
}

// errNoSale keeps a fix from passing by turning everybody away.
var errNoSale = errors.New("nobody got an order")

// auditUser checks the promise of one order for each user.
func (s *scene) auditUser(sh shop) finding {
	_, orders, users := s.books(sh)
	if orders == 0 {
		s.must(errNoSale)
	}
	return finding{harm: orders > users, text: count(orders, "order") + " for " + count(users, "user")}
}

// auditStock checks the promise that every unit is either in stock or in an order.
func (s *scene) auditStock(sh shop) finding {
	stock, orders, _ := s.books(sh)
	if orders == 0 {
		s.must(errNoSale)
	}
	text := fmt.Sprintf("%s, stock %d → %d", count(orders, "order"), sh.Units, stock)
	switch {
	case orders > sh.Units:
		return finding{true, text + "; oversold by " + count(orders-sh.Units, "unit")}
	case stock+orders != sh.Units:
		return finding{true, text + "; " + count(sh.Units-stock-orders, "unit") + " unaccounted for"}
	default:
		return finding{false, text}
	}
}
