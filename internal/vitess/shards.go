package vitess

import (
	"context"
	"math/bits"
	"slices"
	"sync/atomic"
)

// Shards gives the routes into a keyspace, by what its [Watch] last saw. That can be a second old, so
// nothing may depend on it but speed: every route is one that vtgate resolves by itself.
type Shards struct {
	keyspace Keyspace
	seen     atomic.Pointer[view]
}

// A view does not change.
type view struct {
	ranges  []part
	whole   part // all of the ranges together
	global  part
	byFirst [slots]*part // by the first byte of a keyspace ID
}

// A part is a shard, as one round of the watch found it.
type part struct {
	Range
	name   string // as Vitess's tools write it
	target string

	failures int // of the last probes, in a row
	up       context.Context
	markDown context.CancelCauseFunc
}

func (p *part) route() Route { return Route{target: p.target, up: p.up} }
func (p *part) isUp() bool   { return p.up.Err() == nil }

func newPart(keyspace Keyspace, r Range, target string) part {
	p := part{Range: r, name: string(keyspace) + "/" + r.Name, target: target}
	p.markUp()
	return p
}

func (p *part) markUp() { p.up, p.markDown = context.WithCancelCause(context.Background()) }

func newView(ranges []part, whole, global part) *view {
	if down := slices.IndexFunc(ranges, func(p part) bool { return !p.isUp() }); down >= 0 {
		whole.markDown(context.Cause(ranges[down].up))
	} else if !whole.isUp() {
		whole.markUp()
	}
	v := &view{ranges: ranges, whole: whole, global: global}
	for i, p := range ranges {
		for first := p.From; first < p.To; first++ {
			v.byFirst[first] = &ranges[i]
		}
	}
	return v
}

func (s *Shards) partOf(slot int64) *part { return s.seen.Load().byFirst[bits.Reverse8(uint8(slot))] }

// ShardOf returns a number that is the same for the slots of one shard.
func (s *Shards) ShardOf(slot int64) int { return s.partOf(slot).From }

// IsUp reports whether a slot's shard answers.
func (s *Shards) IsUp(slot int64) bool { return s.partOf(slot).isUp() }

// Slot leads to the one shard that has a slot.
func (s *Shards) Slot(slot int64) Route {
	return Route{target: s.keyspace.At(slot), up: s.partOf(slot).up}
}

// Each returns a route for each shard. Just after a split, one of them leads to both
// halves, and a query then returns the rows of one and then those of the other.
func (s *Shards) Each() (routes []Route) {
	for _, p := range s.seen.Load().ranges {
		routes = append(routes, p.route())
	}
	return routes
}

// Around returns the one of [Shards.Each] that has a slot.
func (s *Shards) Around(slot int64) []Route { return []Route{s.partOf(slot).route()} }

// Live returns those of [Shards.Each] that are up. If none is, it returns one that fails.
func (s *Shards) Live() (routes []Route) {
	ranges := s.seen.Load().ranges
	for _, p := range ranges {
		if p.isUp() {
			routes = append(routes, p.route())
		}
	}
	if routes == nil {
		return []Route{ranges[0].route()}
	}
	return routes
}

// ByKey leaves it to the VSchema to find the shard of a statement that names a key. A lookup needs [Shards.Global].
func (s *Shards) ByKey() Route { return Route{target: string(s.keyspace), up: s.seen.Load().global.up} }

// Merged has vtgate ask every shard and merge their rows. It fails while any is down.
func (s *Shards) Merged() Route { return s.seen.Load().whole.route() }

// Global leads to the unsharded keyspace.
func (s *Shards) Global() Route { return s.seen.Load().global.route() }

// Down counts the shards that are, the unsharded keyspace's included.
func (s *Shards) Down() (count int) {
	seen := s.seen.Load()
	for _, p := range append([]part{seen.global}, seen.ranges...) {
		if !p.isUp() {
			count++
		}
	}
	return count
}

// ForSessions returns a keyspace whose first shard is up, if any is. vtgate needs that one to set up a session.
func (s *Shards) ForSessions() string {
	if s.seen.Load().global.isUp() {
		return string(s.keyspace.Global())
	}
	return string(s.keyspace)
}
