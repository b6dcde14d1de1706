package redislock

import (
	"context"
	"log/slog"
	"time"

	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

const (
	retryPause        = 100 * time.Millisecond
	maxReleasesAtOnce = 64
	// Past either bound, a key is left to its TTL. A release is kept beyond the TTL
	// because a paused server runs the SET, and starts the TTL, when it wakes.
	maxPendingReleases = 16384
	retryBeyondTTL     = time.Minute
)

// A retrier does a node's waiting, so that callers need not. It pings a primary
// that has gone silent while commands for it fail at once, and it repeats the
// release of keys that a failure may have left behind.
type retrier struct {
	node   *node
	opts   Options
	logger *slog.Logger

	pending chan pendingRelease
	wake    chan struct{}
	cancel  context.CancelFunc
	done    chan struct{}
}

// A pendingRelease failed, or follows a SET in doubt. It checks the owner, so
// repeating it can never free another's lock.
type pendingRelease struct {
	script      *redsyncredis.Script
	keyAndOwner []any
	giveUp      time.Time
}

func startRetrier(n *node, opts Options) *retrier {
	ctx, cancel := context.WithCancel(context.Background())
	r := &retrier{
		node: n, opts: opts, logger: opts.Logger.With("redis", n.name),
		pending: make(chan pendingRelease, maxPendingReleases), wake: make(chan struct{}, 1),
		cancel: cancel, done: make(chan struct{}),
	}
	go r.run(ctx)
	return r
}

// stop ends the retrier after one last try at each release.
func (r *retrier) stop() {
	r.cancel()
	<-r.done
}

func (r *retrier) markSilent(primary *redis.Client, cause error) {
	r.node.silent.Store(primary, nil)
	r.logger.Warn("redis stopped answering", "error", cause)
	r.wakeUp()
}

func (r *retrier) retryRelease(script *redsyncredis.Script, keyAndOwner []any) {
	r.enqueue(pendingRelease{script, keyAndOwner, time.Now().Add(r.opts.TTL + retryBeyondTTL)})
	r.wakeUp()
}

func (r *retrier) enqueue(p pendingRelease) {
	select {
	case r.pending <- p:
	default:
		r.logger.Debug("too many keys to free; leaving one to expire", "key", p.keyAndOwner[0])
	}
}

func (r *retrier) wakeUp() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *retrier) run(ctx context.Context) {
	defer close(r.done)
	var again <-chan time.Time
	for {
		select {
		case <-r.wake:
		case <-again:
		case <-ctx.Done():
			r.releasePending(context.WithoutCancel(ctx))
			return
		}
		answering, released := r.pingSilent(ctx), r.releasePending(ctx)
		again = nil
		if !answering || !released {
			again = time.After(retryPause)
		}
	}
}

// pingSilent reports whether no primary is silent any more. A refusal ends the
// silence as a reply does, because it keeps nobody waiting.
func (r *retrier) pingSilent(ctx context.Context) bool {
	answering := true
	for key := range r.node.silent.Range {
		primary, _ := key.(*redis.Client)
		switch err := primary.Ping(ctx).Err(); {
		case isTimeout(err):
			answering = false
			continue
		case err == nil:
			r.logger.InfoContext(ctx, "redis answers again")
		}
		r.node.silent.Delete(primary)
	}
	return answering
}

// releasePending reports whether every release has been made. It stops at the
// first failure, and those that failed go to the back. Releases join the ordinary
// queue, which puts each behind its SET.
func (r *retrier) releasePending(ctx context.Context) bool {
	releases, failed := errgroup.WithContext(ctx)
	releases.SetLimit(maxReleasesAtOnce)
	for left := len(r.pending); left > 0 && failed.Err() == nil; left-- {
		p := <-r.pending
		if time.Now().After(p.giveUp) {
			continue
		}
		releases.Go(func() error {
			_, err := r.node.eval(ctx, unconfirmed, p.script, p.keyAndOwner)
			if err != nil {
				r.enqueue(p)
			}
			return err
		})
	}
	return releases.Wait() == nil
}
