package vitess

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/seckill/seckill/internal/job"
)

const (
	watchInterval = 500 * time.Millisecond
	probeTimeout  = time.Second
	// failuresToGoDown spares a shard that was slow once.
	failuresToGoDown = 2
)

// A shard whose commits hang still answers reads, and would keep its callers as long as a dead one.
const countStalledCommits = "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info = 'COMMIT' AND time > 4"

var errStalled = errors.New("its commits are stalled, as by a missing replica or a full disk")

// A Watch keeps its [Shards] up to date.
type Watch struct {
	Shards
	conns  *sql.DB
	logger *slog.Logger

	stop    context.CancelFunc
	running sync.WaitGroup
}

// StartWatch returns once it knows the shards, and goes on until [Watch.Close]. Nothing else may use conns.
func StartWatch(ctx context.Context, conns *sql.DB, keyspace Keyspace, logger *slog.Logger) (*Watch, error) {
	conns.SetMaxIdleConns(slots + 1) // one for each probe
	w := &Watch{Shards: Shards{keyspace: keyspace}, conns: conns, logger: logger}
	w.seen.Store(&view{
		whole:  newPart(keyspace, Range{Name: "-"}, string(keyspace)),
		global: newPart(keyspace.Global(), Range{Name: "0"}, keyspace.Global().At(0)),
	})
	// A shard that hangs takes longer to be found down than the caller may have allowed for.
	ctx = context.WithoutCancel(ctx)
	for range failuresToGoDown {
		if err := w.look(ctx); err != nil {
			return nil, err
		}
	}
	ctx, w.stop = context.WithCancel(ctx)
	w.running.Go(func() {
		job.Repeat(ctx, "asking vtgate for its shards", watchInterval, logger, func(ctx context.Context) (bool, error) { return false, w.look(ctx) })
	})
	return w, nil
}

// Close stops the watch, and closes its connections.
func (w *Watch) Close() error {
	w.stop()
	w.running.Wait()
	return w.conns.Close()
}

// look changes nothing if vtgate itself does not answer.
func (w *Watch) look(ctx context.Context) error {
	var ranges []Range
	err := w.ask(ctx, string(w.keyspace), func(ctx context.Context, conn *sql.Conn) (err error) {
		ranges, err = w.keyspace.Ranges(ctx, conn)
		return err
	})
	if err != nil {
		return err
	}

	before := w.seen.Load()
	global, parts := before.global, make([]part, len(ranges))
	var probes sync.WaitGroup
	probes.Go(func() { w.probe(ctx, &global) })
	for i, r := range ranges {
		if known := slices.IndexFunc(before.ranges, func(p part) bool { return p.Range == r }); known >= 0 {
			parts[i] = before.ranges[known]
		} else {
			parts[i] = newPart(w.keyspace, r, w.keyspace.Over(r))
		}
		probes.Go(func() { w.probe(ctx, &parts[i]) })
	}
	probes.Wait()
	w.seen.Store(newView(parts, before.whole, global))
	return nil
}

func (w *Watch) probe(ctx context.Context, p *part) {
	err := w.ask(ctx, p.target, func(ctx context.Context, conn *sql.Conn) error {
		var stalled int
		if err := conn.QueryRowContext(ctx, countStalledCommits).Scan(&stalled); err != nil || stalled == 0 {
			return err
		}
		return errStalled
	})
	switch {
	case ctx.Err() != nil:
	case err != nil:
		if p.failures++; p.failures == failuresToGoDown {
			w.logger.Error("a shard is down", "shard", p.name, "error", err)
			p.markDown(fmt.Errorf("%w: %s", ErrDown, p.name))
		}
	case p.isUp():
		p.failures = 0
	default:
		w.logger.Info("a shard is up again", "shard", p.name)
		p.failures = 0
		p.markUp()
	}
}

func (w *Watch) ask(ctx context.Context, target string, question func(context.Context, *sql.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	conn, err := w.conns.Conn(ctx)
	if err != nil {
		return err
	}
	if err = Use(ctx, conn, target); err == nil {
		err = question(ctx, conn)
	}
	if closeErr := conn.Close(); !errors.Is(closeErr, sql.ErrConnDone) { // which only repeats err
		return errors.Join(err, closeErr)
	}
	return err
}
