package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/seckill/seckill/internal/testenv"
)

// roleVariable makes this program an instance: a second process that plays one
// actor. It holds the instance's briefing.
const roleVariable = "SECKILL_LAB_INSTANCE"

// A job is something that an instance can be asked to do.
type job string

const (
	buyUnderMutex job = "buy under a mutex"
	buyUnderRedis job = "buy under the Redis lock"
	sellUnfenced  job = "sell without a token"
	sellFenced    job = "sell with a token"
)

func (j job) do(a *actor, sh shop) {
	switch j {
	case buyUnderMutex:
		buyWithMutex(a, sh)
	case buyUnderRedis:
		buyWithRedisLock(a, sh)
	case sellUnfenced, sellFenced:
		sellUnderLock(a, sh, a.shortLease, j == sellFenced)
	}
}

type briefing struct {
	Name          string
	Job           job
	Shop          shop
	Lab           string // where to report
	DSN, RedisURL string
	ShortLease    time.Duration
}

// A message goes from an instance to the lab. Any message back opens the barrier.
type message struct {
	Who, Said        string
	Barrier, Blocked bool
	Done, CutShort   bool
	Failure          string
}

// An instance is an actor whose work happens in a process of its own.
type instance struct {
	*actor
	process *testenv.Process // set once its turn has come
}

func (s *scene) instance(name string, job job, sh shop) *instance {
	i := &instance{}
	i.actor = s.actor(name, func(*actor) {
		conn := i.launch(briefing{Name: name, Job: job, Shop: sh, DSN: s.dsn, RedisURL: s.redisURL, ShortLease: s.shortLease})
		i.say("starts as process %d", i.process.PID())
		i.relay(conn)
	})
	return i
}

func (i *instance) launch(b briefing) net.Conn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	i.must(err)
	b.Lab = listener.Addr().String()
	i.spawn(func() {
		<-i.ctx.Done()
		i.must(listener.Close())
	})

	self, err := os.Executable()
	i.must(err)
	encoded, err := json.Marshal(b)
	i.must(err)
	i.process, err = testenv.Start(i.ctx, "lab", 0, func(string, []testenv.Port) (testenv.Command, error) {
		return testenv.Command{Path: self, Env: []string{roleVariable + "=" + string(encoded)}}, nil
	})
	i.must(err)
	i.atEnd(i.process.Stop)

	conn, err := listener.Accept()
	i.mustHear(err)
	i.spawn(func() {
		<-i.ctx.Done()
		i.must(conn.Close())
	})
	return conn
}

// relay does in the lab's race whatever the instance reports from its process.
func (i *instance) relay(conn net.Conn) {
	for messages := json.NewDecoder(conn); ; {
		var m message
		i.mustHear(messages.Decode(&m))
		switch {
		case m.CutShort:
			i.must(fmt.Errorf("%w: %s", errStalled, m.Failure))
		case m.Failure != "":
			i.must(errors.New(m.Failure))
		case m.Done:
			return
		case m.Barrier:
			i.barrier()
			i.mustHear(json.NewEncoder(conn).Encode(message{}))
		case m.Blocked:
			i.blocked()
		default:
			i.note(m.Who, "%s", m.Said)
		}
	}
}

func (i *instance) mustHear(err error) {
	if err != nil {
		i.must(fmt.Errorf("lost touch with instance %s: %w\n%s", i.name, err, i.process.LogTail()))
	}
}

// runInstance is main for an instance. It returns the exit status.
func runInstance() int {
	if err := followBriefing(os.Getenv(roleVariable)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func followBriefing(encoded string) error {
	var b briefing
	if err := json.Unmarshal([]byte(encoded), &b); err != nil {
		return fmt.Errorf("%s: %w", roleVariable, err)
	}
	conn, err := net.DialTimeout("tcp", b.Lab, patience)
	if err != nil {
		return err
	}
	db, err := sql.Open("mysql", b.DSN)
	if err != nil {
		return err
	}

	s := newScene(context.Background(), &servers{db: db, redisURL: b.RedisURL}, b.ShortLease)
	s.atEnd(db.Close)
	send := func(m message) error { return json.NewEncoder(conn).Encode(m) }
	s.echo = func(who, what string) { s.fail(send(message{Who: who, Said: what})) }
	a := &actor{scene: s, name: b.Name}
	a.blocked = func() { s.fail(send(message{Blocked: true})) }
	a.barrier = func() {
		s.must(send(message{Barrier: true}))
		s.must(conn.SetReadDeadline(time.Now().Add(patience)))
		s.must(json.NewDecoder(conn).Decode(&message{}))
	}

	last := message{Done: true}
	if err := s.perform(func() { b.Job.do(a, b.Shop) }); err != nil {
		last = message{Failure: err.Error(), CutShort: cutShort(err)}
	}
	return errors.Join(send(last), conn.Close())
}
