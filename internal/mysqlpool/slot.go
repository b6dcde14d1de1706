package mysqlpool

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Hanging up does not end a COMMIT that waits for a replica or a disk. A pool
// that replaced each such connection would go on until MySQL admitted nobody.
//
// So the server does the counting. A pool has as many slots as connections, each
// a named lock, and a session must hold one to be used. The lock is freed when
// the session really ends, and a server that takes over begins with all free.

// ErrNoSlot means that the server is still busy with every session of the pool.
var ErrNoSlot = errors.New("all sessions are waiting for the server, as when commits are stalled")

const slotPollInterval = 50 * time.Millisecond

// slotQuery takes the first free slot of a new pool, and gives 0 if there is none.
func slotQuery(slots int) string {
	pool := rand.Text()
	var query strings.Builder
	query.WriteString("SELECT CASE")
	for slot := range slots {
		fmt.Fprintf(&query, " WHEN GET_LOCK('seckill:%s:%d', 0) THEN 1", pool, slot)
	}
	return query.String() + " ELSE 0 END"
}

// awaitSlot waits for a slot, but only on the primary.
func awaitSlot(ctx context.Context, conn driverConn, query string) error {
	for {
		if err := checkPrimary(ctx, conn); err != nil {
			return err
		}
		row, err := queryRow(ctx, conn, query)
		if err != nil || row[0] == "1" {
			return err
		}
		select {
		case <-time.After(slotPollInterval):
		case <-ctx.Done():
			return ErrNoSlot
		}
	}
}
