package testenv

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A Resharding is Vitess's Reshard workflow on [Keyspace], from the moment that its new shards have caught up.
type Resharding struct {
	cluster *Vitess
	from    []string
}

// BeginReshard starts new shards, and waits until they have copied the rows of the old and follow their changes.
func (v *Vitess) BeginReshard(ctx context.Context, from, to []string) (Resharding, error) {
	var starting errgroup.Group
	for _, name := range to {
		starting.Go(func() error {
			if err := v.startShard(ctx, name); err != nil {
				return err
			}
			return v.startTablets(ctx, Keyspace, v.Shard(name))
		})
	}
	if err := starting.Wait(); err != nil {
		return Resharding{}, err
	}
	r := Resharding{cluster: v, from: from}
	// A new primary takes a moment to make Vitess's own tables, and this asks every tablet to read them.
	err := v.Admin.await(ctx, func(ctx context.Context) error {
		return v.Control(ctx, "Workflow", "--keyspace="+Keyspace, "list", "--shards="+strings.Join(to, ","))
	})
	if err == nil {
		err = r.run(ctx, "create", "--source-shards="+strings.Join(from, ","), "--target-shards="+strings.Join(to, ","), "--tablet-types=primary")
	}
	if err != nil {
		return Resharding{}, err
	}
	for _, name := range to {
		// A stream that has copied every table is Running, and has nothing left in copy_state.
		const sidecar = "_vt_" + Keyspace
		err := v.Shard(name).MySQL.awaitValue(ctx, "Running", "SELECT IF((SELECT COUNT(*) FROM "+sidecar+".copy_state) = 0 AND MIN(pos) <> '', "+
			"GROUP_CONCAT(DISTINCT state), GROUP_CONCAT(state, ' ', message)) FROM "+sidecar+".vreplication")
		if err != nil {
			return Resharding{}, err
		}
	}
	return r, nil
}

// SwitchTraffic has the new shards serve. They copy their changes back to the old ones.
func (r Resharding) SwitchTraffic(ctx context.Context) error { return r.run(ctx, "SwitchTraffic") }

// Complete removes the old shards.
func (r Resharding) Complete(ctx context.Context) error {
	err := r.run(ctx, "complete")
	r.cluster.mu.Lock()
	defer r.cluster.mu.Unlock()
	for _, name := range r.from {
		err = errors.Join(err, r.cluster.shards[name].stop())
		delete(r.cluster.shards, name)
	}
	return err
}

func (r Resharding) run(ctx context.Context, args ...string) error {
	return r.cluster.Control(ctx, append([]string{"Reshard", "--workflow=reshard", "--target-keyspace=" + Keyspace}, args...)...)
}
