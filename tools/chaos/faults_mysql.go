package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/tools/chaos/history"
)

// fromOpenTransactions finds the service's sessions that are inside a transaction.
const fromOpenTransactions = `
	FROM performance_schema.events_transactions_current AS t
	JOIN performance_schema.threads USING (thread_id)
	WHERE t.state = 'ACTIVE' AND processlist_user LIKE '` + serviceUsers + `'`

// MySQL's error numbers.
const (
	noSuchSession = 1094
	waitTimedOut  = 1205
	deadlockFound = 1213
)

func (k *strike) killMySQL(ctx context.Context) error {
	err := k.outage(
		func() error { return k.whileBusy(ctx, k.victim, k.primary().Kill) },
		k.lasting(ctx, 0), // recovery takes long enough
		func() error { return k.restartMySQL(ctx) })
	if err != nil {
		return err
	}
	return k.sawCalls(ctx, "replies of 503", unavailable)
}

func (k *strike) pauseMySQL(ctx context.Context) error {
	if err := k.outage(k.primary().Pause, k.lasting(ctx, pastDeadline), k.primary().Resume); err != nil {
		return err
	}
	return k.sawCalls(ctx, "replies of 503", unavailable)
}

// cutConnections has MySQL kill the service's sessions while they are inside a
// transaction. A little delay keeps them there long enough to be found.
func (k *strike) cutConnections(ctx context.Context) error {
	killed := 0
	cut := k.repeating(ctx, briefly, func() error {
		var ids string
		err := k.db.QueryRowContext(ctx, "SELECT COALESCE(GROUP_CONCAT(processlist_id SEPARATOR ' '), '') "+fromOpenTransactions).Scan(&ids)
		for id := range strings.FieldsSeq(ids) {
			if _, killErr := k.db.ExecContext(ctx, "KILL CONNECTION "+id); killErr == nil {
				killed++
			} else if !isError(killErr, noSuchSession) {
				return killErr
			}
		}
		return err
	})
	link := k.victim.mysqlLink
	err := k.outage(func() error { return link.Delay(5*time.Millisecond, 0) }, cut, link.Heal)
	k.saw("sessions killed in a transaction", killed)
	return err
}

func (k *strike) dropCommitReplies(ctx context.Context) error {
	var change string
	if k.isCurrent {
		change = faultnet.MySQLChange // or the feed's own commits would take many of the blows
	}
	err := k.dropReplies(ctx, k.mysqlWire, "COMMIT", change, faultnet.MySQLCommit)
	// The last reply never comes, and that voucher's buyers queue behind its transaction.
	k.record.Floor = &history.Floor{Until: k.record.End + orderTimeout, Reason: "a silent COMMIT is waited for until the order timeout"}
	return err
}

// holdStockRow keeps a voucher's row for longer than the service will wait for it.
func (k *strike) holdStockRow(ctx context.Context) error {
	return k.counting(ctx, "lock waits timed out", k.serviceErrors(waitTimedOut), func() error {
		tx, err := k.db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		return k.outage(func() error { return k.lockStockRow(ctx, tx) }, k.lasting(ctx, pastDeadline), tx.Rollback)
	})
}

func (k *strike) forceDeadlocks(ctx context.Context) error {
	deadlocks := k.serviceErrors(deadlockFound)
	before, err := deadlocks(ctx)
	if err != nil {
		return err
	}
	force := func() error { return k.forceDeadlock(ctx) }
	return k.outage(k.repeating(ctx, briefly, force), func() error {
		// An attempt misses if its order is slow, so they go on until one has hit.
		return k.sawRise(ctx, "deadlocks", before, func(ctx context.Context) (int, error) {
			if err := force(); err != nil {
				return 0, err
			}
			return deadlocks(ctx)
		})
	}, nothing)
}

// forceDeadlock takes the service's two locks in the other order. It inserts a
// buyer's order without committing, lets the buyer's real order take the stock
// row and wait at the unique index, and then asks for the stock row.
func (k *strike) forceDeadlock(ctx context.Context) (err error) {
	user := fmt.Sprint("deadlocked-", k.recorder.Now().Microseconds())
	var ordering sync.WaitGroup
	defer ordering.Wait()
	tx, err := k.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tx.Rollback()) }()

	// InnoDB rolls back the transaction that has written less, so this one writes a lot.
	_, err = tx.ExecContext(ctx, `
		INSERT INTO voucher_order (id, user_id, voucher_id)
		WITH RECURSIVE ballast (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM ballast WHERE n < 100)
		SELECT UUID_SHORT(), CONCAT(?, IF(n = 0, '', CONCAT('-', n))), ? FROM ballast`, user, k.crowd.Plenty)
	if err != nil {
		return err
	}
	ordering.Go(func() {
		k.crowd.Send(history.Request{Op: history.Order, Instance: k.victim.name, User: user, Voucher: k.crowd.Plenty})
	})
	err = await(ctx, orderTimeout, func() (bool, error) {
		waiting, err := k.count(ctx, "SELECT COUNT(*) FROM information_schema.processlist WHERE user LIKE ? AND info LIKE ?",
			serviceUsers, "INSERT%"+user+"%")
		return waiting > 0, err
	})
	if err != nil {
		return err
	}
	return k.lockStockRow(ctx, tx)
}

func (k *strike) lockStockRow(ctx context.Context, tx *sql.Tx) error {
	var stock int
	return tx.QueryRowContext(ctx, "SELECT stock FROM voucher WHERE id = ? FOR UPDATE", k.crowd.Plenty).Scan(&stock)
}

// serviceErrors reads how often MySQL has given the service an error.
func (k *strike) serviceErrors(number int) counter {
	return func(ctx context.Context) (int, error) {
		return k.count(ctx, `
			SELECT COALESCE(SUM(sum_error_raised), 0) FROM performance_schema.events_errors_summary_by_user_by_error
			WHERE user LIKE ? AND error_number = ?`, serviceUsers, number)
	}
}

func isError(err error, number uint16) bool {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && server.Number == number
}
