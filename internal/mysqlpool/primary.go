package mysqlpool

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
)

// ErrNotPrimary means that the server takes no writes, so its rows may be stale.
var ErrNotPrimary = errors.New("the server is not the writable primary: read_only or innodb_read_only is on")

// IsPrimary is an SQL condition that asks what [checkPrimary] does.
const IsPrimary = "CONCAT(@@global.read_only) IN ('0', 'OFF') AND CONCAT(@@global.innodb_read_only) IN ('0', 'OFF')"

type selfCheckingKey struct{}

// SelfChecking marks the context of a transaction whose first statement tests
// [IsPrimary]. The pool then spares it the round trip in which it would ask.
func SelfChecking(ctx context.Context) context.Context {
	return context.WithValue(ctx, selfCheckingKey{}, true)
}

// InPlaceOfCheck is [SelfChecking] for a lone statement that waits for no row. Like the
// check, it is given up soon, since it may be the first word to a server that has vanished.
func InPlaceOfCheck(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(SelfChecking(ctx), quickStepTimeout)
}

// checkPrimary asks, since only a write would find out by itself, and even that
// not under an account that read_only does not bind.
//
// super_read_only implies read_only. Aurora's readers have innodb_read_only.
func checkPrimary(ctx context.Context, conn driverConn) error {
	row, err := queryRow(ctx, conn, "SELECT @@global.read_only, @@global.innodb_read_only")
	for _, value := range row {
		if value != "0" && value != "OFF" { // a word from MariaDB 12 on
			return ErrNotPrimary
		}
	}
	return err
}

// queryRow returns the first row of a query as text.
func queryRow(ctx context.Context, conn driverConn, query string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, quickStepTimeout)
	defer cancel()
	rows, err := conn.QueryContext(ctx, query, nil)
	if err != nil {
		return nil, err
	}
	values := make([]driver.Value, len(rows.Columns()))
	if err := rows.Next(values); err != nil {
		return nil, errors.Join(err, rows.Close())
	}
	row := make([]string, len(values))
	for i, value := range values {
		if text, ok := value.([]byte); ok {
			value = string(text)
		}
		row[i] = fmt.Sprint(value)
	}
	return row, rows.Close()
}
