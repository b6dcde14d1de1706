package main

import "sync"

// An actor is one request, or one thing that befalls a server.
type actor struct {
	*scene
	name string
	work func(*actor)

	// barrier holds the actor until those after it have had their turn.
	barrier func()
	// blocked tells the race that a lock is making the actor wait.
	blocked func()
}

func (s *scene) actor(name string, work func(*actor)) *actor {
	return &actor{scene: s, name: name, work: work}
}

func (a *actor) say(format string, args ...any) { a.note(a.name, format, args...) }

// race forces the worst order of events that the code under test allows.
//
// The actors start one at a time. Each runs until it reaches its barrier, ends,
// or is made to wait by a lock or by MySQL. Then those at a barrier go on, one at
// a time. So a mistake and its fix face the same schedule, and a fix works only
// by really stopping somebody.
func (s *scene) race(actors ...*actor) {
	var started, atBarrier []*runner
	for _, a := range actors {
		rowWaiters := s.rowWaiters()
		r := start(a)
		started = append(started, r)
		s.until(a.name+" to reach its barrier, end or wait", func() bool {
			if r.arrived.happened() || r.blocked.happened() || closed(r.done) {
				return true
			}
			if s.rowWaiters() > rowWaiters {
				s.note("MySQL", "makes %s wait for a locked row", a.name)
				return true
			}
			return false
		})
		if r.arrived.happened() {
			atBarrier = append(atBarrier, r)
		} else {
			r.released.fire()
		}
	}
	for _, r := range atBarrier {
		r.released.fire()
		s.await(r.name+" to end", r.done)
	}
	for _, r := range started {
		s.await(r.name+" to end", r.done)
	}
}

// A runner is an actor under way.
type runner struct {
	name                       string
	arrived, blocked, released *flag
	done                       <-chan struct{}
}

func start(a *actor) *runner {
	a.must(a.ctx.Err()) // the one before may have ended by failing
	r := &runner{name: a.name, arrived: newFlag(), blocked: newFlag(), released: newFlag()}
	a.blocked = r.blocked.fire
	a.barrier = func() {
		r.arrived.fire()
		a.await(a.name+"'s barrier to open", r.released.fired)
	}
	r.done = a.spawn(func() { a.work(a) })
	return r
}

// rowWaiters asks MySQL how many transactions are waiting for a row's lock.
func (s *scene) rowWaiters() (n int) {
	if s.db != nil {
		s.must(s.db.QueryRowContext(s.ctx,
			"SELECT COUNT(DISTINCT requesting_engine_transaction_id) FROM performance_schema.data_lock_waits").Scan(&n))
	}
	return n
}

// A flag goes up once and stays up.
type flag struct {
	fired chan struct{}
	fire  func()
}

func newFlag() *flag {
	fired := make(chan struct{})
	return &flag{fired: fired, fire: sync.OnceFunc(func() { close(fired) })}
}

func (f *flag) happened() bool { return closed(f.fired) }

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
