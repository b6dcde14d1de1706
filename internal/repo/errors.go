package repo

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-sql-driver/mysql"

	"github.com/seckill/seckill/internal/mysqlpool"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/vitess"
)

// errOvertaken means that a conditional write found its row changed. The row
// locks should make that impossible; the conditions are the second check.
var errOvertaken = fmt.Errorf("%w: a row changed under the transaction", sale.ErrUnavailable)

var errDemoted = fmt.Errorf("%w: %w", sale.ErrUnavailable, mysqlpool.ErrNotPrimary)

// conflicts are the errors of a statement that met another, or was made to give way.
var conflicts = []uint16{
	1062,             // duplicate key: the next attempt sees the row that won
	1020, 1213, 1689, // the row changed, deadlock, the wait was aborted
	1412, 1615, // the table was altered meanwhile
}

// timeouts are the errors of a statement that the server would let wait no longer:
// for a lock, and in all, in MariaDB and in MySQL.
var timeouts = []uint16{1205, 1969, 3024}

// rowRejections are the errors that one row of a statement can cause by its values.
var rowRejections = []uint16{
	1062, 1169, 1586, // a unique key
	1216, 1452, // a foreign key
	3819, 4025, // a CHECK, in MySQL and in MariaDB
	1048, 1264, 1265, 1292, 1366, 1406, 1690, // a value that does not fit its column
	1526, // no partition takes it
	1644, // a trigger's SIGNAL that gives no number
}

// translate names the operation that failed, and marks what is worth trying again
// as [sale.ErrUnavailable].
func translate(operation string, err error) error {
	switch {
	case err == nil:
		return nil
	case mysqlpool.IsAway(err), errors.Is(err, vitess.ErrDown), hasNumber(err, conflicts), hasNumber(err, timeouts):
		return fmt.Errorf("%w: database: %s: %w", sale.ErrUnavailable, operation, err)
	default:
		return fmt.Errorf("database: %s: %w", operation, err)
	}
}

// IsRowRejected reports whether a transaction wrote nothing because of some row
// in it, so that the other rows may succeed without that one.
func IsRowRejected(err error) bool {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok || errors.Is(err, sale.ErrOutcomeUnknown) {
		return false
	}
	// A trigger may give any number, and then its SQLSTATE tells.
	isSignal := string(server.SQLState[:2]) == "45" && !errors.Is(err, sale.ErrUnavailable)
	return isSignal || slices.Contains(rowRejections, server.Number)
}

func hasNumber(err error, numbers []uint16) bool {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, server.Number)
}
