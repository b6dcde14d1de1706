package etcdlock

import (
	"context"
	"crypto/rand"
	"errors"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/seckill/seckill/internal/lock"
)

// Ping takes, renews and releases a lock whose name nobody else has.
func (b *Backend) Ping(ctx context.Context) error {
	c := b.newClaim("probe:" + rand.Text())
	return b.link.Probe(ctx, func(ctx context.Context) error {
		_, err := c.join(ctx, false)
		if err == nil {
			_, err = c.renewAndFindAhead(ctx)
		}
		if err == nil {
			err = c.revoke(ctx)
		}
		return explain(err)
	}, c.discard)
}

// ping shows that the cluster has a quorum, which a default read needs. The link
// repeats it while all is quiet, so it must add no revision.
func (b *Backend) ping(ctx context.Context) error {
	_, err := b.client.Get(ctx, root, clientv3.WithCountOnly())
	return explain(err)
}

func explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, rpctypes.ErrNoSpace):
		return lock.Unavailable("etcd is over its space quota", err)
	case errors.Is(err, rpctypes.ErrUserEmpty), errors.Is(err, rpctypes.ErrPermissionDenied):
		return lock.Unavailable("etcd requires authentication", err)
	case errors.Is(err, rpctypes.ErrCorrupt):
		return lock.Unavailable("etcd has raised its corruption alarm", err)
	case errors.Is(err, lock.ErrLost):
		return lock.Unavailable("etcd lost a lock that it had just granted", err)
	default:
		return lock.Unavailable("etcd does not answer, or has no quorum", err)
	}
}
