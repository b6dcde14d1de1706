// Package locktest is the conformance suite that every lock back end passes.
//
// A back end's test describes it as a [Subject] and calls [Run]. The suite never
// harms the servers: it breaks the network to them, and its own child processes.
package locktest

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/seckill/seckill/internal/lock"
)

const (
	// shortTTL is for tests that wait for a lease to end. It is long enough that
	// a stall of the machine seldom ends one that is being renewed.
	shortTTL = 3 * time.Second
	// longTTL outlasts patience, so that a claim which goes was removed and did
	// not merely expire.
	longTTL = 50 * time.Second
	// patience bounds the wait for something that must happen.
	patience = 20 * time.Second
	// lateness is what a busy machine may add to a promised time.
	lateness     = 3 * time.Second
	pollInterval = 20 * time.Millisecond
)

// A Site says where a back end's servers are.
type Site struct {
	// Addrs are host:port. The suite may put proxies in their place.
	Addrs []string
	// Detail is anything else that Open needs, such as a database's name.
	Detail string
}

// Offers is what a back end claims beyond exclusion.
type Offers struct {
	// Processes: it excludes other processes, through servers that end a lease
	// which is not renewed.
	Processes bool
	// Order: waiters are served as they arrived.
	Order bool
	// Fencing: its leases give rising tokens. If false, they must refuse to.
	Fencing bool
	// ExactTry: ErrHeld means that there was a holder, and never just a rival.
	ExactTry bool
}

// A Subject is a back end under test.
type Subject struct {
	Offers Offers

	// Setup finds or starts the servers. Nothing else may keep locks at the site
	// during [Run].
	Setup func(t *testing.T) Site
	// Open returns a new client of the site. Child processes call it too, without
	// Setup. Unless it offers Processes, it must return the same back end each time.
	Open func(site Site, ttl time.Duration, logger *slog.Logger) (lock.Backend, error)
	// Records counts the keys, nodes or rows kept for holders and waiters.
	Records func(ctx context.Context, site Site) (int, error)
	// ClaimRequest returns bytes that, on the wire, mark the request which claims
	// name. The suite drops its reply. If nil, the name itself marks it.
	ClaimRequest func(name string) string
}

type suite struct {
	Subject
	site Site
	test string // the name of the test that called Run
}

type check struct {
	name    string
	applies bool
	run     func(*testing.T)
}

// Run checks the subject. Child processes run the calling test again to reach Run,
// so that test must leave the starting of servers to Setup.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	if config := os.Getenv(childVariable); config != "" {
		serveAsChild(t, subject, config)
		return
	}
	s := &suite{Subject: subject, site: subject.Setup(t), test: t.Name()}
	remote := s.Offers.Processes

	// These count the site's records, so they run alone.
	for _, c := range []check{
		{"many names leave nothing behind", true, s.nothingLeftBehind},
		{"waiters are served in order", s.Offers.Order, s.arrivalOrder},
	} {
		if c.applies {
			t.Run(c.name, c.run)
		}
	}

	// These mostly wait. t.Parallel would run only as many as there are cores.
	var running sync.WaitGroup
	for _, c := range []check{
		{"histories are linearizable", true, s.linearizable},
		{"names are compared exactly", true, s.hostileNames},
		{"re-entry is counted", true, s.reentry},
		{"tokens rise", s.Offers.Fencing, s.tokensRise},
		{"tokens are refused", !s.Offers.Fencing, s.tokensRefused},
		{"renewal outlasts the TTL and stops at the maximum hold", true, s.maximumHold},
		{"held, cancelled and timed out are told apart", true, s.distinctErrors},
		{"a repeated release spares the next holder", true, s.repeatedRelease},
		{"a release beats the first renewal", true, s.releaseRacesRenewal},
		{"giving up leaves no claim", true, s.givingUp},
		{"a long wait is no busy loop", true, s.quietWait},
		{"processes exclude each other", remote, s.processesExclude},
		{"a killed holder is cleared", remote, s.killedHolder},
		{"a paused holder is overtaken and told", remote, s.pausedHolder},
		{"a late release spares the next holder", remote, s.lateRelease},
		{"a dead server is an outage", remote, s.serverDown},
		{"a silent server is an outage", remote, s.serverSilent},
		{"a lost reply leaves no claim", remote, s.lostReply},
		{"giving up on a slow reply leaves no claim", remote, s.givingUpInFlight},
		{"a cut loses the lock and the next is renewed", remote, s.networkCut},
		{"a waiter that was cut off is not told it holds", remote, s.waiterCutOff},
	} {
		if c.applies {
			running.Go(func() { t.Run(c.name, c.run) })
		}
	}
	running.Wait()
}
