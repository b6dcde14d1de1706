package repo

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/seckill/seckill/internal/mysqlpool"
	"github.com/seckill/seckill/internal/sale"
)

// retryPauses are the waits between the attempts of one write.
var retryPauses = []time.Duration{5 * time.Millisecond, 20 * time.Millisecond, 80 * time.Millisecond}

// Write is the only way to change a voucher or an order. In one transaction it
// locks the rows, lets apply use the rules of package sale on them, and saves
// what they changed. A refusal is the caller's result, and rolls nothing back.
//
// After a deadlock or a broken connection it starts again, and the last call of
// apply is the one that counts. After any error but [sale.ErrOutcomeUnknown],
// nothing was written.
func (s *Store) Write(ctx context.Context, rows Rows, apply func(*sale.Ledger)) error {
	ctx, cancel := context.WithTimeout(ctx, s.salePool.timeout)
	defer cancel()

	// The first attempt learns from lock whether its server is still the primary.
	// A later one lets the pool ask, and leave a server that is not.
	attemptCtx := mysqlpool.SelfChecking(ctx)
	return retry(ctx, func() error {
		db := s.salePool.gorm.WithContext(attemptCtx)
		attemptCtx = ctx

		var committing *sale.Changes                                       // set once only the COMMIT is left
		err := translate("write", db.Transaction(func(tx *gorm.DB) error { // BEGIN
			ledger, err := s.lock(tx, rows)
			if err != nil {
				return err
			}
			apply(ledger)
			if err := s.save(tx, ledger.Changes, rows.IfHeld); err != nil {
				return err // ROLLBACK
			}
			committing = &ledger.Changes
			return nil // COMMIT
		}))
		if err != nil && committing != nil {
			return s.resolveFailedCommit(ctx, rows, *committing, err)
		}
		return err
	})
}

// retry repeats attempt while it fails in a way that passes and that wrote nothing.
func retry(ctx context.Context, attempt func() error) error {
	err := attempt()
	for _, pause := range retryPauses {
		if !errors.Is(err, sale.ErrUnavailable) || errors.Is(err, sale.ErrOutcomeUnknown) {
			break
		}
		select {
		case <-time.After(pause):
			err = attempt()
		case <-ctx.Done():
			return err
		}
	}
	return err
}
