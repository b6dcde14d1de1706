package main

import (
	"fmt"
	"strings"
)

var clockJump = experiment{
	name:  "clock-jump",
	title: "A Redlock node forgets a key early",
	lesson: `Any two majorities share a server, and Redlock relies on that server to remember.
		Redis expires keys by the wall clock, so a jump forward makes it forget, as does a
		restart without persistence. (The lab moves the key's deadline, not the clock.)
		Then A and B each have a majority. Only the store that takes the write can have
		the last word.`,
	needs: needsMySQL | needsRedis,
	mistakes: []trial{
		{"rely on Redlock alone", func(s *scene) finding { return forgetKey(s, textbookTables) }},
	},
	fixes: []trial{
		{"a unique index behind the lock", func(s *scene) finding { return forgetKey(s, productTables) }},
	},
}

func forgetKey(s *scene, t tables) finding {
	shop := s.openShop(t, 10)
	one, two, three := s.redis[0], s.redis[1], s.redis[2]
	pathToThree := s.startProxy(three.Addr)
	pathToThree.Cut()
	s.note("A", "cannot reach server 3")

	s.race(
		s.buyer("A", shop, s.redlock(one.URL(), two.URL(), "redis://"+pathToThree.Addr)),
		s.actor("Redis", func(redis *actor) {
			redis.say("owners on servers 1, 2 and 3: %s", s.owners(shop.lockKey()))
			s.ask(two, "PEXPIREAT", shop.lockKey(), 1)
			redis.say("server 2 finds the key's deadline in the past, and drops it")
		}),
		s.actor("B", func(b *actor) {
			// Two servers are free, so B can be turned away only if one is slow to answer.
			b.blocked = func() { s.fail(fmt.Errorf("no majority for B: %w", errStalled)) }
			s.must(b.buy(shop, s.redlock(one.URL(), two.URL(), three.URL()), shop.place))
		}),
		s.actor("Redis", func(redis *actor) {
			redis.say("owners on servers 1, 2 and 3: %s", s.owners(shop.lockKey()))
		}),
	)
	return s.auditUser(shop)
}

// owners reads a key on each server. The value on the first is A's.
func (s *scene) owners(key string) string {
	var names []string
	for _, server := range s.redis {
		switch {
		case !s.hasKey(server, key):
			names = append(names, "nobody")
		case s.ask(server, "GET", key) == s.ask(s.redis[0], "GET", key):
			names = append(names, "A")
		default:
			names = append(names, "B")
		}
	}
	return strings.Join(names, ", ")
}
