package handler

import (
	"hash/maphash"
	"sync"
	"time"
)

const (
	rateBurst = 200

	// maxRatedUsers bounds each of the two maps. A user is forgotten, and so gets
	// a new burst, only after this many others have asked since their last request.
	maxRatedUsers = 100_000
)

// userRates limits each user's requests by the generic cell rate algorithm: a
// request costs a fixed time, and a user may run only so far into debt.
//
// In a rush nearly every request is a new user's. So this keeps one number for
// each, where a cache of limiters would allocate and evict on every request.
type userRates struct {
	cost  time.Duration // 0: no limit
	burst time.Duration // the most debt that is allowed
	seed  maphash.Seed
	epoch time.Time

	mu            sync.Mutex
	recent, older map[uint64]time.Duration // when each user's debt is paid, since epoch
}

func newUserRates(perSecond float64, burst int) *userRates {
	u := &userRates{
		seed: maphash.MakeSeed(), epoch: time.Now(),
		recent: map[uint64]time.Duration{}, older: map[uint64]time.Duration{},
	}
	if perSecond > 0 {
		u.cost = time.Duration(float64(time.Second) / perSecond)
		u.burst = time.Duration(burst) * u.cost
	}
	return u
}

// allow reports whether the user may make a request, and counts it if so.
func (u *userRates) allow(userID string, at time.Time) bool { return u.charge(userID, at, u.cost) }

// wouldAllow counts nothing.
func (u *userRates) wouldAllow(userID string, at time.Time) bool { return u.charge(userID, at, 0) }

func (u *userRates) charge(userID string, at time.Time, price time.Duration) bool {
	if u.cost == 0 {
		return true
	}
	key, now := maphash.String(u.seed, userID), at.Sub(u.epoch)

	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.recent) >= maxRatedUsers {
		clear(u.older)
		u.recent, u.older = u.older, u.recent
	}
	paidAt := max(u.recent[key], u.older[key], now)
	allowed := paidAt+u.cost-now <= u.burst
	if allowed {
		paidAt += price
	}
	u.recent[key] = paidAt
	return allowed
}
