package redislock

import (
	"errors"
	"fmt"

	"github.com/go-redsync/redsync/v4"

	"github.com/seckill/seckill/internal/lock"
)

// votes are the nodes that did not say yes.
type votes struct{ refused, failed int }

// countVotes reads redsync's error, which joins one error for each such node.
//
//nolint:errorlint // It walks the tree itself, because errors.As stops at one match.
func countVotes(err error) (v votes) {
	switch e := err.(type) {
	case *redsync.ErrTaken:
		v.refused = len(e.Nodes)
	case *redsync.ErrNodeTaken:
		v.refused = 1
	case *redsync.RedisError:
		v.failed = 1
	case interface{ Unwrap() []error }:
		for _, part := range e.Unwrap() {
			p := countVotes(part)
			v = votes{v.refused + p.refused, v.failed + p.failed}
		}
	default:
		if errors.Is(err, redsync.ErrLockAlreadyExpired) {
			v.refused = 1
		}
	}
	return v
}

// toleratedFailures is how many nodes a majority can do without.
func (b *Backend) toleratedFailures() int { return (len(b.nodes) - 1) / 2 }

// unavailable keeps the cause's text and not its identity, so that a socket's
// timeout cannot be taken for the caller's own deadline.
func unavailable(cause error) error {
	return fmt.Errorf("%w: %s", lock.ErrUnavailable, cause.Error())
}
