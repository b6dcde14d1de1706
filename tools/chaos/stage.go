package main

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
	"github.com/seckill/seckill/tools/chaos/crowd"
	"github.com/seckill/seckill/tools/chaos/follower"
	"github.com/seckill/seckill/tools/chaos/history"
	"github.com/seckill/seckill/tools/harness"
)

const (
	// These are shorter than the service's defaults, so that a fault can outlast
	// them in a few seconds.
	orderTimeout  = 2 * time.Second
	lockTTL       = 2 * time.Second
	shutdownDelay = time.Second

	// redisTimeout is how long the service waits for a silent Redis. It is not a setting.
	redisTimeout = 900 * time.Millisecond

	// An instance's stated bound on its sessions is SECKILL_MYSQL_MAX_CONNS and
	// otherSessions, and lockSessions more with a lock in MySQL.
	maxConns      = 32
	otherSessions = 12
	lockSessions  = 36

	database = testenv.Keyspace
	// Each instance is a user of its own, so that MySQL can tell whose a session
	// is. The suite's are root's.
	userPrefix   = "service-"
	serviceUsers = userPrefix + "%"
)

// A stage is one scenario's servers, clients and record.
//
//	crowd ─► instance ─┬─► toxiproxy ─► tripwire ─► MySQL
//	         (three)   └─► toxiproxy ─► tripwire ─► lock server
//
// Each instance has toxiproxies of its own, and they share the tripwires. A
// replicated MySQL has a relay before it, as its name.
type stage struct {
	scenario
	harness.Rig
	dice      *rand.Rand
	recorder  *history.Recorder
	history   history.History
	crowd     *crowd.Crowd
	follower  *follower.Follower
	isCurrent bool // false of the first release, which has no feed, limits or codes

	instances []*instance
	binary    string // empty for the working tree's
	mysqlServers
	lockServers

	users   atomic.Int64 // counts the buyers that faults have made up
	repairs []action     // restore the servers that a fault used up, once the sale has resumed

	processes map[string]*testenv.Process // by the name of their log
}

// An instance is one process of the service and its links to the servers.
type instance struct {
	*harness.Instance
	name      string
	settings  map[string]string
	mysqlLink *faultnet.Proxy
	lockLink  *faultnet.Proxy // nil if it has several lock servers, or none
}

func newStage(p plan, o options) *stage {
	began := time.Now()
	return &stage{
		scenario: p.scenario,
		binary:   o.Binary,
		dice:     diceFor(o.Seed, "victims of "+p.name),
		recorder: history.NewRecorder(began),
		history: history.History{
			Scenario: p.name, Seed: o.Seed, Began: began, Instances: []string{"a", "b", "c"},
			Deadline: orderTimeout, LockTimeout: redisTimeout, MaxSessions: maxConns + otherSessions,
		},
		processes: map[string]*testenv.Process{},
	}
}

// open starts everything and puts the vouchers on sale.
func (s *stage) open(ctx context.Context) (err error) {
	if err := s.startMySQL(ctx); err != nil {
		return err
	}
	locks, err := s.locks(ctx, s)
	if err != nil {
		return err
	}
	s.follower = follower.Start()
	s.OnStop(s.follower.Stop)
	urls := map[string]string{}
	for _, name := range s.history.Instances {
		i, err := s.startInstance(ctx, name, locks)
		if err != nil {
			return fmt.Errorf("instance %s: %w", name, err)
		}
		s.instances, urls[name] = append(s.instances, i), i.URL
	}
	if s.dropIndex {
		// A plain index takes its place, so that only uniqueness is lost.
		_, err := s.db.ExecContext(ctx,
			"ALTER TABLE voucher_order DROP KEY uk_user_voucher, ADD KEY uk_user_voucher (user_id, voucher_id)")
		if err != nil {
			return err
		}
	}
	if s.crowd, err = crowd.New(urls, s.recorder, s.history.Seed); err != nil {
		return err
	}
	spec, err := harness.Get(ctx, s.instances[0].URL+"/openapi.yaml", waitLimit)
	if s.isCurrent = strings.Contains(string(spec), "/redemptions:"); err != nil || !s.isCurrent {
		return err
	}
	err = s.crowd.AddSizes()
	s.history.Sizes = s.crowd.Sizes
	return err
}

func (s *stage) startInstance(ctx context.Context, name string, locks lockRoute) (i *instance, err error) {
	i = &instance{name: name}
	if i.mysqlLink, err = harness.Start(ctx, &s.Rig, faultnet.StartProxy, s.mysqlWire.Addr); err != nil {
		return nil, err
	}
	i.settings = map[string]string{
		"SECKILL_MYSQL_DSN":           i.dsn(i.mysqlLink.Addr, database),
		"SECKILL_MYSQL_MAX_CONNS":     strconv.Itoa(maxConns),
		"SECKILL_ADMIN_TOKEN":         crowd.AdminToken,
		"SECKILL_PAYMENT_TOKEN":       crowd.PaymentToken,
		"SECKILL_MERCHANT_TOKEN":      crowd.MerchantToken,
		"SECKILL_DATA_KEY":            "the data key of the fault suite alone",
		"SECKILL_TRUST_CLAIMS_HEADER": "true",
		"SECKILL_READER_TOKEN":        follower.ReaderToken,
		"SECKILL_WEBHOOK_URL":         s.follower.WebhookURL(),
		"SECKILL_WEBHOOK_SECRET":      follower.WebhookSecret,
		"SECKILL_DEMO_VOUCHER":        "false",
		"SECKILL_ORDER_TIMEOUT":       orderTimeout.String(),
		"SECKILL_LOCK_TTL":            lockTTL.String(),
		"SECKILL_SHUTDOWN_DELAY":      shutdownDelay.String(),
		"SECKILL_ON_LOCK_OUTAGE":      "refuse",
	}
	if s.proceed {
		i.settings["SECKILL_ON_LOCK_OUTAGE"] = "proceed"
	}
	if locks.upstream != "" {
		if i.lockLink, err = harness.Start(ctx, &s.Rig, faultnet.StartProxy, locks.upstream); err != nil {
			return nil, err
		}
		locks.Lock = locks.Via(i.lockLink.Addr)
	}
	maps.Copy(i.settings, locks.Settings())
	if i.Instance, err = s.StartInstance(ctx, testenv.ServiceOptions{Env: i.settings, Binary: s.binary}); err != nil {
		return nil, err
	}
	s.processes["instance-"+name] = i.Process
	return i, nil
}

func (i *instance) dsn(addr, database string) string {
	return userPrefix + i.name + "@tcp(" + addr + ")/" + database
}

func (s *stage) logs() map[string]string {
	logs := map[string]string{}
	for name, process := range s.processes {
		logs[name] = process.Log()
	}
	return logs
}

// count runs a query that returns one number.
func (s *stage) count(ctx context.Context, query string, args ...any) (n int, err error) {
	err = s.db.QueryRowContext(ctx, query, args...).Scan(&n)
	return n, err
}
