package repo

import (
	"cmp"
	"context"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/mysqlpool"
	"github.com/seckill/seckill/internal/sale"
)

// Write is the only way to change a voucher, an order or an entry. In one transaction it
// locks the rows, lets apply use the rules of package sale on them, and saves
// what they changed, with its events. A refusal is the caller's result, and rolls nothing back.
//
// After a deadlock or a broken connection it starts again, and the last call of
// apply is the one that counts. After any error but [sale.ErrOutcomeUnknown],
// nothing was written.
func (s *Store) Write(ctx context.Context, rows Rows, apply func(*sale.Ledger)) error {
	ctx, cancel := context.WithTimeout(ctx, s.salePool.timeout)
	defer cancel()
	rows.toWrite = true

	// The first attempt learns from lock whether its server is still the primary.
	// A later one lets the pool ask, and leave a server that is not.
	err := s.transact(ctx, mysqlpool.SelfChecking(ctx), rows, apply)
	if err == nil {
		return nil
	}
	return retry(ctx, err, func() error { return s.transact(ctx, ctx, rows, apply) })
}

// transact is one attempt. Only the transaction itself runs in txCtx.
func (s *Store) transact(ctx, txCtx context.Context, rows Rows, apply func(*sale.Ledger)) error {
	shard, err := s.layout.locate(ctx, &rows)
	if err != nil {
		return err
	}
	// This is set once only the COMMIT is left.
	var committing *trace
	err = s.salePool.transaction(txCtx, shard, func(tx *gorm.DB) error { // BEGIN
		ledger, err := s.lock(tx, rows)
		if err != nil {
			return err
		}
		apply(ledger)
		encoded := s.startEncoding(ledger)
		saveErr := s.save(tx, ledger.Changes, rows)
		events, err := encoded()
		if err := cmp.Or(saveErr, err); err != nil {
			return err // ROLLBACK
		}
		if err := saveEvents(tx, events); err != nil {
			return err
		}
		committing = &trace{events: events, changes: &ledger.Changes}
		return nil // COMMIT
	})
	switch {
	case err == nil:
		return nil
	case committing == nil:
		return translate("write", err)
	default:
		return s.resolveFailedCommit(ctx, *committing, translate("commit", err))
	}
}
