package repo

import (
	"context"
	"errors"
	"time"

	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/vitess"
)

// retryPauses are the waits between the attempts of one write.
var retryPauses = []time.Duration{5 * time.Millisecond, 20 * time.Millisecond, 80 * time.Millisecond}

// retry follows an attempt that ended in err with more, for as long as they fail
// in a way that may not last and that wrote nothing.
func retry(ctx context.Context, err error, attempt func() error) error {
	for _, pause := range retryPauses {
		if !errors.Is(err, sale.ErrUnavailable) || errors.Is(err, sale.ErrOutcomeUnknown) || errors.Is(err, vitess.ErrDown) {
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
