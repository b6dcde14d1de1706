package zklock

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/go-zookeeper/zk"

	"github.com/seckill/seckill/internal/lock"
)

// Ping reads a queue, and takes, renews and releases a lock whose name nobody else
// has. Those three are one transaction, so that a server which allows the first
// and not the last is left with no node.
func (b *Backend) Ping(ctx context.Context) error {
	return b.link.Probe(ctx, func(context.Context) error {
		conn, p := b.sessions.current().conn, newNodeName("probe:"+rand.Text())
		if _, _, err := conn.Children(p.bucket); err != nil {
			return explain(err)
		}
		node := p.pathPrefix()
		_, err := conn.Multi(
			&zk.CreateRequest{Path: node, Acl: openACL, Flags: zk.FlagEphemeral},
			&zk.CheckVersionRequest{Path: node, Version: anyVersion},
			&zk.DeleteRequest{Path: node, Version: anyVersion})
		return explain(err)
	}, func() {})
}

// ping shows that a server answers. One that has no quorum refuses our session,
// even if it serves read-only clients.
func (b *Backend) ping(context.Context) error {
	conn := b.sessions.current().conn
	exists, stat, err := conn.Exists(root)
	if err == nil && (!exists || stat.NumChildren < buckets) {
		err = createBuckets(conn)
	}
	return explain(err)
}

func explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, zk.ErrNoAuth):
		return lock.Unavailable("ZooKeeper's ACL forbids a step of locking", err)
	case errors.Is(err, zk.ErrNoServer), errors.Is(err, zk.ErrConnectionClosed), errors.Is(err, zk.ErrClosing):
		return lock.Unavailable("ZooKeeper does not answer, or is read-only for want of a quorum", err)
	default:
		return lock.Unavailable("ZooKeeper failed a step of locking", err)
	}
}
