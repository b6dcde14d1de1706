// Package zklock is a first-come, first-served lock on ZooKeeper.
//
// Each contender creates an ephemeral sequential node. The lowest number holds
// the lock, and every other watches only the node just ahead of its own, so a
// release wakes one waiter. A dead process's nodes go when its session expires.
package zklock

import (
	"context"
	"errors"
	"path"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/remote"
)

const anyVersion = -1

// A claim is one node in a queue, and a [lock.Lease] once it is first.
type claim struct {
	*Backend
	nodeName
	session *session
	node    string // the node's path, once ZooKeeper has told us its number
	expiry  *time.Timer
}

// TryAcquire takes the lock if nobody holds it or waits for it.
func (b *Backend) TryAcquire(ctx context.Context, name string) (lock.Lease, error) {
	return b.acquire(ctx, name, func(*claim, context.Context, string) error { return lock.ErrHeld })
}

// Acquire joins the queue and waits for its turn.
func (b *Backend) Acquire(ctx context.Context, name string) (lock.Lease, error) {
	return b.acquire(ctx, name, (*claim).waitBehind)
}

func (b *Backend) acquire(ctx context.Context, name string, whenBehind func(*claim, context.Context, string) error) (lock.Lease, error) {
	c := &claim{Backend: b, nodeName: newNodeName(name)}
	var ahead string
	err := b.link.Claim(ctx, func(context.Context) (err error) {
		if err = c.create(); err == nil {
			ahead, err = c.nodeAhead()
		}
		return err
	}, c.discard)
	if err != nil {
		return nil, remote.WaitError(err)
	}
	if ahead != "" {
		if err := whenBehind(c, ctx, ahead); err != nil {
			c.discard()
			return nil, remote.WaitError(err)
		}
	}
	// The session would keep the node for as long as the process lives, even
	// for a holder that is stuck. A lease that is not renewed must end.
	c.expiry = time.AfterFunc(b.ttl, c.discard)
	return c, nil
}

func (c *claim) create() (err error) {
	c.session = c.sessions.current()
	conn := c.session.conn
	create := func() (string, error) {
		return conn.Create(c.pathPrefix(), nil, zk.FlagEphemeralSequential, openACL)
	}
	if c.node, err = create(); errors.Is(err, zk.ErrNoNode) {
		if err = createBuckets(conn); err == nil {
			c.node, err = create()
		}
	}
	return err
}

// nodeAhead returns the path of the node just ahead, or "" if there is none.
func (c *claim) nodeAhead() (string, error) {
	nodes, _, err := c.session.conn.Children(c.bucket)
	if err != nil {
		return "", c.orLost(err)
	}
	return c.predecessor(nodes, path.Base(c.node))
}

// waitBehind returns once the claim is first. The node ahead may have been a
// waiter that gave up, so its going proves nothing until the queue is read.
func (c *claim) waitBehind(ctx context.Context, ahead string) error {
	for ahead != "" {
		if err := c.waitForChange(ctx, ahead); err != nil {
			return err
		}
		err := c.link.Do(ctx, func(context.Context) (err error) {
			ahead, err = c.nodeAhead()
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *claim) waitForChange(ctx context.Context, node string) error {
	var changed <-chan zk.Event
	up := c.link.Up()
	err := c.link.Do(ctx, func(context.Context) (err error) {
		// ExistsW would leave a watch for ever on a node that has already gone.
		if _, _, changed, err = c.session.conn.GetW(node); errors.Is(err, zk.ErrNoNode) {
			return nil
		}
		return c.orLost(err)
	})
	if err != nil || changed == nil {
		return err
	}
	select {
	case <-changed: // also when the session ends
	case <-ctx.Done():
	case <-up.Done():
	}
	return remote.Interrupted(ctx, up)
}

func (c *claim) Owner() string { return c.owner }

// Renew has the leader confirm the node. A read would not do: a follower that
// is cut off still answers reads after the leader has expired the session.
func (c *claim) Renew(ctx context.Context) error {
	if c.session.hasEnded() {
		return lock.ErrLost
	}
	err := c.link.Do(ctx, func(context.Context) error {
		_, err := c.session.conn.Multi(&zk.CheckVersionRequest{Path: c.node, Version: anyVersion})
		return c.orLost(err)
	})
	if err != nil {
		return err
	}
	if !c.expiry.Stop() {
		return lock.ErrLost
	}
	c.expiry.Reset(c.ttl)
	return nil
}

// Release deletes the node. No other claim ever has its path.
func (c *claim) Release(ctx context.Context) error {
	if !c.expiry.Stop() {
		return lock.ErrLost
	}
	err := c.link.Do(ctx, func(context.Context) error {
		return c.orLost(c.session.conn.Delete(c.node, anyVersion))
	})
	if !remote.IsRemoved(err) || c.session.hasEnded() {
		c.discard()
	}
	return err
}

// Fence returns the ID of the transaction that created the node. The node's
// number would start again if its parent were ever created anew.
func (c *claim) Fence(ctx context.Context) (uint64, error) {
	var stat *zk.Stat
	err := c.link.Do(ctx, func(context.Context) (err error) {
		_, stat, err = c.session.conn.Get(c.node)
		return c.orLost(err)
	})
	if err != nil {
		return 0, err
	}
	return uint64(stat.Czxid), nil
}

// orLost turns the errors that mean "this claim is over" into ErrLost.
func (c *claim) orLost(err error) error {
	if errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrSessionExpired) || err != nil && c.session.hasEnded() {
		return lock.ErrLost
	}
	return err
}
