package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/go-sql-driver/mysql"
	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/mysqlpool"
	"github.com/seckill/seckill/internal/vitess"
)

// readyTurn is how long one shard may take, before the next is asked.
const readyTurn = 500 * time.Millisecond

var errCommitStalled = errors.New("a COMMIT has outlasted the order timeout")

// ownTables are those that an account with grants on single tables may have been left without.
var ownTables = []string{
	"seckill_outbox", "seckill_feed", "seckill_feed_mark", "seckill_refused_payment", "seckill_campaign", "seckill_seat",
	"seckill_entry", "seckill_rank",
}

// Ready reports whether MySQL, or any one shard, could store an order now. It changes
// nothing. Its error has a method Cause that is fit to show to anyone.
func (s *Store) Ready(ctx context.Context) error {
	shards := s.layout.Live()
	var err error
	for i, shard := range shards {
		turn, cancel := ctx, context.CancelFunc(func() {})
		if i < len(shards)-1 {
			turn, cancel = context.WithTimeout(ctx, readyTurn)
		}
		err = s.salePool.run(turn, shard, "check readiness", s.checkWritable)
		cancel()
		if err == nil {
			return nil
		}
	}
	return notReadyError{err}
}

func (s *Store) checkWritable(db *gorm.DB) error {
	if err := s.checkCommitsEnd(db); err != nil {
		return err
	}
	// These match no row, but need the tables and the privileges that an order does.
	tx := db.Begin()
	if tx.Error != nil {
		return tx.Error
	}
	err := tx.Exec("UPDATE voucher SET stock = stock WHERE id = 0").Error
	if s.engine.hasGrantsByTable {
		err = cmp.Or(err, tx.Exec("INSERT INTO voucher_order (id, user_id, voucher_id) SELECT id, user_id, voucher_id FROM voucher_order WHERE FALSE").Error)
		for _, table := range ownTables {
			err = cmp.Or(err, tx.Exec("INSERT INTO "+table+" SELECT * FROM "+table+" WHERE FALSE").Error)
		}
	}
	return cmp.Or(err, tx.Rollback().Error)
}

// checkCommitsEnd sees every session of this account, whichever instance it is from.
// A session's time counts the clock's ticks, so a moment can read as a second.
func (s *Store) checkCommitsEnd(db *gorm.DB) error {
	var stalled int
	err := db.Raw("SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info = 'COMMIT' AND time > ?",
		math.Ceil(s.salePool.timeout.Seconds())).Scan(&stalled).Error
	if stalled > 0 {
		return errCommitStalled
	}
	return err
}

type notReadyError struct{ error }

func (e notReadyError) Unwrap() error { return e.error }

// Cause leaves out the server's own words, which can name a host or an account.
func (e notReadyError) Cause() string {
	server, refused := errors.AsType[*mysql.MySQLError](e.error)
	switch {
	case errors.Is(e, mysqlpool.ErrNotPrimary):
		return "it is read-only"
	case errors.Is(e, mysqlpool.ErrNoSlot):
		return "it has yet to finish with any of our sessions, as when commits are stalled"
	case errors.Is(e, vitess.ErrDown):
		return "all of its shards are down"
	case errors.Is(e, errCommitStalled):
		return "its commits are stalled, as by a missing replica or a full disk"
	case refused:
		return fmt.Sprintf("it answers with MySQL error %d", server.Number)
	case errors.Is(e, context.DeadlineExceeded):
		return "it does not answer in time"
	default:
		return "it cannot be reached"
	}
}
