package repo

import (
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// IfHeld is a way to meet a row that another transaction holds.
type IfHeld int

// The ways to meet a held row.
const (
	Wait        IfHeld = iota // until the caller's deadline
	WaitBriefly               // and then fail with [ErrHeld]
	Skip                      // so that the row looks missing
	ReadPast                  // as last committed, with no lock: only for a row that will not be changed
)

// briefWait outlasts any ordinary transaction. MariaDB counts in whole seconds.
const (
	briefWait          = 500 * time.Millisecond
	briefWaitOnMariaDB = "/*M! WAIT 1 */"
)

// ErrHeld means that a lock was still held after a brief wait. Nothing was written.
var ErrHeld = errors.New("another transaction holds a lock that it needs")

// forUpdate makes query lock its rows, and read the clock with each. The server
// ends the wait: hanging up would not, and the session would keep its place in the pool.
func (s *Store) forUpdate(query *gorm.DB, ifHeld IfHeld) *gorm.DB {
	columns := "*, " + s.engine.primaryClock + " AS clock"
	deadline, _ := query.Statement.Context.Deadline() // every use of a pool has one
	limit, locking := time.Until(deadline), clause.Locking{Strength: clause.LockingStrengthUpdate}
	switch ifHeld {
	case Wait:
	case WaitBriefly:
		limit, locking.Options = min(limit, briefWait), briefWaitOnMariaDB
	case Skip:
		locking.Options = clause.LockingOptionsSkipLocked
	case ReadPast:
		return query.Select(columns)
	}
	hint := fmt.Sprintf("/*+ MAX_EXECUTION_TIME(%d) */ ", max(limit.Milliseconds(), 0)+1)
	return query.Select(hint + columns).Clauses(locking)
}

// explain tells the end of a brief wait from an outage, which would be retried.
func (h IfHeld) explain(err error) error {
	if h == WaitBriefly && hasNumber(err, timeouts) {
		return ErrHeld
	}
	return err
}
