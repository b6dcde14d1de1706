// Package etcdlock is a first-come, first-served lock on etcd.
//
// Each contender puts a key under the lock's prefix. The key with the lowest
// creation revision holds the lock, and every other watches only the key just
// ahead of its own.
//
// etcd's own mutex ties all of a process's keys to one long-lived lease. Here
// each claim has a lease to itself. That costs a third write, and in return two
// goroutines never pass for one owner, no session keeps a forgotten key alive,
// and a put that arrives after its clean-up finds its lease revoked and fails.
package etcdlock

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/lock/remote"
)

const root = "seckill/lock/"

// A claim is one key in a queue, and a [lock.Lease] once it is first.
type claim struct {
	*Backend
	queue    string // the prefix of every key for this lock
	lease    clientv3.LeaseID
	revision int64 // at which the key was created
}

func (b *Backend) newClaim(name string) *claim {
	// Unescaped, the keys of "a/b" would be in the queue of "a".
	return &claim{Backend: b, queue: root + url.PathEscape(name) + "/"}
}

// TryAcquire takes the lock if nobody holds it or waits for it.
func (b *Backend) TryAcquire(ctx context.Context, name string) (lock.Lease, error) {
	return b.acquire(ctx, name, false)
}

// Acquire joins the queue and waits for its turn.
func (b *Backend) Acquire(ctx context.Context, name string) (lock.Lease, error) {
	return b.acquire(ctx, name, true)
}

func (b *Backend) acquire(ctx context.Context, name string, willWait bool) (lock.Lease, error) {
	c := b.newClaim(name)
	var first bool
	err := b.link.Claim(ctx, func(ctx context.Context) (err error) {
		first, err = c.join(ctx, willWait)
		return err
	}, c.discard)
	if err != nil {
		return nil, err
	}
	if !first {
		if err := c.waitForTurn(ctx); err != nil {
			c.discard()
			return nil, remote.WaitError(err)
		}
	}
	return c, nil
}

// join puts the claim's key, and reports whether the queue was empty.
func (c *claim) join(ctx context.Context, willWait bool) (first bool, err error) {
	grant, err := c.client.Grant(ctx, remote.CeilSeconds(c.ttl))
	if err != nil {
		return false, err
	}
	c.lease = grant.ID

	put := clientv3.OpPut(c.key(), "", clientv3.WithLease(c.lease))
	empty := clientv3.Compare(clientv3.CreateRevision(c.queue), "=", 0).WithPrefix()
	txn := c.client.Txn(ctx).If(empty).Then(put)
	if willWait {
		txn = txn.Else(put)
	}
	reply, err := txn.Commit()
	if err != nil {
		return false, err
	}
	if !reply.Succeeded && !willWait {
		return false, lock.ErrHeld
	}
	c.revision = reply.Header.Revision
	return reply.Succeeded, nil
}

// waitForTurn renews before every look at the queue. That keeps the waiter's
// place, and gives it a whole TTL when its turn comes.
func (c *claim) waitForTurn(ctx context.Context) error {
	for {
		var ahead string
		err := c.link.Do(ctx, func(ctx context.Context) (err error) {
			ahead, err = c.renewAndFindAhead(ctx)
			return err
		})
		if err != nil || ahead == "" {
			return err
		}
		if err := c.waitForDelete(ctx, ahead); err != nil {
			return err
		}
	}
}

// renewAndFindAhead returns the key just ahead, or "" if there is none.
func (c *claim) renewAndFindAhead(ctx context.Context) (ahead string, err error) {
	if _, err := c.client.KeepAliveOnce(ctx, c.lease); err != nil {
		return "", orLost(err)
	}
	// One read gives the claim's own key and the one before it. Without the
	// first, an empty queue would look like its turn.
	reply, err := c.client.Get(ctx, c.queue, clientv3.WithPrefix(), clientv3.WithMaxCreateRev(c.revision),
		clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortDescend), clientv3.WithLimit(2))
	switch {
	case err != nil:
		return "", err
	case len(reply.Kvs) == 0 || string(reply.Kvs[0].Key) != c.key():
		return "", lock.ErrLost
	case len(reply.Kvs) == 1:
		return "", nil
	}
	return string(reply.Kvs[1].Key), nil
}

// waitForDelete returns when key has gone, or when it is time to renew.
func (c *claim) waitForDelete(ctx context.Context, key string) error {
	up := c.link.Up()
	watchCtx, cancel := context.WithTimeout(up, max(c.ttl, time.Second)/3)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()

	// Watch from now, then check that the key is still there. A watch from an
	// earlier revision would need no check, but etcd serves it only every 100 ms.
	deleted := c.client.Watch(watchCtx, key, clientv3.WithFilterPut())
	var reply *clientv3.GetResponse
	err := c.link.Do(ctx, func(ctx context.Context) (err error) {
		reply, err = c.client.Get(ctx, key, clientv3.WithCountOnly())
		return err
	})
	if err != nil || reply.Count == 0 {
		return err
	}
	if event := <-deleted; event.Err() != nil {
		<-watchCtx.Done() // a watch that keeps failing must not become a busy loop
	}
	return remote.Interrupted(ctx, up)
}

func (c *claim) key() string   { return c.queue + c.Owner() }
func (c *claim) Owner() string { return fmt.Sprintf("%x", int64(c.lease)) }

// Renew starts the lease again and checks that the key is still there.
func (c *claim) Renew(ctx context.Context) error {
	return c.link.Do(ctx, func(ctx context.Context) error {
		_, err := c.renewAndFindAhead(ctx)
		return err
	})
}

// Release revokes the lease, which deletes its one key.
func (c *claim) Release(ctx context.Context) error {
	err := c.link.Do(ctx, c.revoke)
	if !remote.IsRemoved(err) {
		c.discard()
	}
	return err
}

// Fence returns the key's revision: holders follow one another in that order.
func (c *claim) Fence(context.Context) (uint64, error) {
	return uint64(c.revision), nil
}

func (c *claim) discard() {
	if c.lease != clientv3.NoLease {
		c.link.CleanUp(c.revoke, nil)
	}
}

func (c *claim) revoke(ctx context.Context) error {
	_, err := c.client.Revoke(ctx, c.lease)
	return orLost(err)
}

func orLost(err error) error {
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return lock.ErrLost
	}
	return err
}
