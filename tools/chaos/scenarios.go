package main

import (
	"context"
	"time"

	"github.com/seckill/seckill/tools/chaos/judge"
	"github.com/seckill/seckill/tools/chaos/tamper"
)

// A scenario is one sale on servers of its own, and the faults that can strike it.
type scenario struct {
	name  string
	mysql topology
	// locks starts the lock servers and says how an instance finds them.
	locks   func(context.Context, *stage) (lockRoute, error)
	proceed bool // SECKILL_ON_LOCK_OUTAGE
	lines   bool // the crowd also has a waitlist, and draws that close during each fault
	faults  []fault
	sabotage
}

// A sabotage breaks the service from outside. Its scenario passes only if the
// judge finds the rule broken.
type sabotage struct {
	dropIndex bool
	mischief  tamper.Mischief
	mustBreak judge.Rule
}

// A fault injects a failure, heals it, and notes the evidence that it struck.
type fault struct {
	name   string
	inject func(*strike, context.Context) error
}

var (
	instanceKill   = fault{"instance-kill", (*strike).killInstance}
	instancePause  = fault{"instance-pause", (*strike).pauseInstance}
	rollingRestart = fault{"rolling-restart", (*strike).restartInTurn}
	migrationKill  = fault{"migration-kill", (*strike).killMigration}

	redisKill        = fault{"redis-kill", (*strike).killRedis}
	redisFlush       = fault{"redis-flush", (*strike).flushRedis}
	redisPause       = fault{"redis-pause", (*strike).pauseRedis}
	redisReplyDrop   = fault{"redis-reply-drop", (*strike).dropRedisReplies}
	sentinelFailover = fault{"sentinel-failover", (*strike).failOverSentinel}
	clusterFailover  = fault{"cluster-failover", (*strike).failOverCluster}
	minorityDown     = fault{"minority-down", (*strike).stopMinority}
	majorityDown     = fault{"majority-down", (*strike).stopMajority}
	sessionExpiry    = fault{"session-expiry", (*strike).expireSession}

	mysqlKill       = fault{"mysql-kill", (*strike).killMySQL}
	mysqlPause      = fault{"mysql-pause", (*strike).pauseMySQL}
	mysqlCut        = fault{"mysql-cut", (*strike).cutConnections}
	commitReplyDrop = fault{"commit-reply-drop", (*strike).dropCommitReplies}
	deadlock        = fault{"deadlock", (*strike).forceDeadlocks}
	lockWaitTimeout = fault{"lock-wait-timeout", (*strike).holdStockRow}
	voucherRowHeld  = fault{"voucher-row-held", (*strike).holdVoucherRows}
	orderRowHeld    = fault{"order-row-held", (*strike).holdOrderRow}
	diskFull        = fault{"disk-full", (*strike).fillDisk}

	switchover   = fault{"switchover", (*strike).switchOver}
	failover     = fault{"failover", (*strike).failOver}
	replicaStall = fault{"replica-stall", (*strike).stallReplica}
	lateCommit   = fault{"late-commit", (*strike).commitAfterTheEnd}

	vtgateKill    = fault{"vtgate-kill", (*strike).killVtgate}
	shardKill     = fault{"shard-kill", (*strike).killShard}
	shardReparent = fault{"shard-reparent", (*strike).reparentShard}
	shardSplit    = fault{"shard-split", (*strike).splitShard}

	delayOne     = fault{"delay-one", toOne((*strike).delay)}
	delayAll     = fault{"delay-all", toAll((*strike).delay)}
	resetOne     = fault{"reset-one", toOne((*strike).reset)}
	resetAll     = fault{"reset-all", toAll((*strike).reset)}
	blackHoleOne = fault{"black-hole-one", toOne((*strike).blackHole)}
	blackHoleAll = fault{"black-hole-all", toAll((*strike).blackHole)}
)

// ofMySQLLocks are the faults that take a lock in MySQL away with the database.
var ofMySQLLocks = []fault{mysqlKill, mysqlPause, mysqlCut, switchover, failover, replicaStall}

// scenarios has the longest first, so that the short ones fill in beside them.
var scenarios = []scenario{
	{name: "full-disk", mysql: onSmallDisk, locks: oneRedis, faults: []fault{diskFull}},
	{name: "vitess", mysql: onVitess, locks: oneRedis, lines: true, faults: []fault{vtgateKill, shardKill, shardReparent, shardSplit}},
	{name: "replication", mysql: semiSyncPair, locks: oneRedis, faults: []fault{switchover, failover, replicaStall, lateCommit}},
	{name: "two-at-once", mysql: semiSyncPair, locks: oneRedis, faults: []fault{
		together(instancePause, failover), together(instanceKill, switchover),
		together(replicaStall, redisFlush), together(mysqlPause, redisKill),
	}},
	{name: "mysql-unique", mysql: semiSyncPair, locks: mysqlLock("mysql-unique", "lock_unique"), faults: ofMySQLLocks},
	{name: "mysql-optimistic", mysql: semiSyncPair, locks: mysqlLock("mysql-optimistic", "lock_optimistic WHERE owner IS NOT NULL"), faults: ofMySQLLocks},
	{name: "mysql-row", mysql: semiSyncPair, locks: mysqlLock("mysql-row", "lock_row"), faults: ofMySQLLocks},
	{name: "lines-replicated", mysql: semiSyncPair, locks: oneRedis, lines: true, faults: []fault{switchover, failover}},
	{name: "lines", locks: oneRedis, lines: true, faults: []fault{
		instanceKill, instancePause, mysqlKill, commitReplyDrop, deadlock, redisKill,
	}},
	{name: "instances-and-mysql", locks: oneRedis, faults: []fault{
		instanceKill, instancePause, rollingRestart,
		mysqlKill, mysqlPause, mysqlCut, commitReplyDrop, deadlock, lockWaitTimeout,
	}},
	{name: "network-and-redis", locks: oneRedis, faults: []fault{
		delayOne, delayAll, resetOne, resetAll, blackHoleOne, blackHoleAll,
		redisKill, redisFlush, redisPause, redisReplyDrop,
	}},
	{name: "redis-proceed", locks: oneRedis, proceed: true, faults: []fault{
		redisKill, redisFlush, redisPause, redisReplyDrop,
	}},
	{name: "held-rows", locks: oneRedis, faults: []fault{voucherRowHeld, orderRowHeld}},
	{name: "redis-cluster", locks: redisCluster, faults: []fault{clusterFailover}},
	{name: "sentinel", locks: sentinel, faults: []fault{sentinelFailover}},
	{name: "sentinel-proceed", locks: sentinel, proceed: true, faults: []fault{sentinelFailover}},
	{name: "redlock", locks: redlock, faults: []fault{minorityDown, majorityDown}},
	{name: "zookeeper", locks: zooKeeper, faults: []fault{sessionExpiry}},
	{name: "etcd", locks: etcd, faults: []fault{sessionExpiry}},
	{name: "migration", locks: oneRedis, faults: []fault{migrationKill}},

	// This one is also the control for the six below, which differ from it
	// only by their sabotage.
	{name: "no-lock", locks: noLock, faults: []fault{mysqlCut, commitReplyDrop}},
	{name: "sabotage-index", locks: noLock, faults: []fault{mysqlCut}, sabotage: sabotage{
		dropIndex: true, mustBreak: judge.UniqueIndex,
	}},
	{name: "sabotage-all-guards", locks: noLock, faults: []fault{mysqlCut}, sabotage: sabotage{
		dropIndex: true, mischief: tamper.Mischief{NoRowLocks: true}, mustBreak: judge.NoDuplicate,
	}},
	{name: "sabotage-early-reply", locks: noLock, faults: []fault{mysqlCut}, sabotage: sabotage{
		mischief: tamper.Mischief{CommitLate: 40 * time.Millisecond}, mustBreak: judge.AcceptedExists,
	}},
	{name: "sabotage-lost-events", locks: noLock, faults: []fault{mysqlCut}, sabotage: sabotage{
		mischief: tamper.Mischief{LoseEvents: true}, mustBreak: judge.FeedIsExact,
	}},
	{name: "sabotage-limits", locks: noLock, faults: []fault{mysqlCut}, sabotage: sabotage{
		mischief: tamper.Mischief{LoseSeats: true}, mustBreak: judge.OnePerPerson,
	}},
	{name: "sabotage-redemption", locks: noLock, faults: []fault{mysqlCut}, sabotage: sabotage{
		mischief: tamper.Mischief{LoseRedemptions: true}, mustBreak: judge.UsedOnce,
	}},
	{name: "lines-no-lock", locks: noLock, lines: true, faults: []fault{mysqlCut, commitReplyDrop}},
	// Its control is lines-no-lock.
	{name: "sabotage-line", locks: noLock, lines: true, faults: []fault{mysqlCut}, sabotage: sabotage{
		mischief: tamper.Mischief{LoseWaiters: true}, mustBreak: judge.NobodyJumps,
	}},
	// Its control is the failover in the scenario replication.
	{name: "sabotage-async-replica", mysql: asyncPair, locks: oneRedis, faults: []fault{failover}, sabotage: sabotage{
		mustBreak: judge.AcceptedExists,
	}},
}
