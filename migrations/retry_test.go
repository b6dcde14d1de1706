package migrations

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/stretchr/testify/assert"
)

func TestRetriesAreBounded(t *testing.T) {
	busy := &mysql.MySQLError{Number: lockWaitTimeout}
	for name, c := range map[string]struct {
		err      error
		deadline time.Duration
		attempts int
		took     time.Duration
	}{
		"a busy table":         {database.Error{OrigErr: busy}, time.Hour, 10, 18 * time.Second},
		"a busy version table": {&database.Error{OrigErr: busy}, time.Hour, 10, 18 * time.Second},
		"a deadline":           {busy, 3 * time.Second, 2, 3 * time.Second},
		"a deadlock":           {&mysql.MySQLError{Number: deadlock}, time.Hour, 10, 0},
		"any other error":      {&mysql.MySQLError{Number: tableDenied}, time.Hour, 1, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.deadline)
			defer cancel()
			attempts, began := 0, time.Now()
			assert.ErrorContains(t, retry(ctx, func() error { attempts++; return c.err }), c.err.Error(), name)
			assert.Equal(t, c.attempts, attempts, name)
			assert.Equal(t, c.took, time.Since(began), name)
		})
	}
}
