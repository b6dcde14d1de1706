package redislock

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
)

var errRedirectFailed = errors.New("no reply from the Cluster node that the key is moving to")

// doInCluster picks the primary itself, so that WAIT shares a connection with the
// writes that it covers and one silent primary holds up no other.
func (n *node) doInCluster(ctx context.Context, cluster *redis.ClusterClient, key string, cmd command) error {
	primary, err := cluster.MasterForKey(ctx, key)
	if err != nil {
		cluster.ReloadState(ctx)
		return fmt.Errorf("%w: %w", errNotSent, err)
	}
	err = n.enqueue(ctx, primary, cmd)
	if err == nil || ctx.Err() != nil {
		return err
	}
	cluster.ReloadState(ctx) // in the background: the slot may have a new primary

	// A redirected command has not run. go-redis can follow it, but a WAIT cannot.
	if !isRedirect(err) || n.replicas > 0 && cmd.durability == confirmed {
		return err
	}
	return followRedirect(ctx, cluster, cmd)
}

func followRedirect(ctx context.Context, cluster *redis.ClusterClient, cmd redis.Cmder) error {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	cmd.SetErr(nil)
	_, err := cluster.Pipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Process(ctx, sentOnce{cmd}) })
	if isRedirect(err) {
		// If the new node's reply is lost, go-redis leaves the old node's redirect
		// as the error, which would pass for proof that the command did not run.
		return errRedirectFailed
	}
	return err
}

func isRedirect(err error) bool {
	_, moved := redis.IsMovedError(err)
	_, moving := redis.IsAskError(err)
	return moved || moving
}

// sentOnce stops a Cluster client from sending a command again after a lost
// reply, which it does whatever MaxRetries says.
type sentOnce struct{ redis.Cmder }

func (sentOnce) NoRetry() bool { return true }
