package repo

import (
	"context"
	"slices"
	"strconv"
	"time"

	"gorm.io/gorm"
)

// minSemiSyncTimeout is long enough for someone to notice a lost replica first.
const minSemiSyncTimeout = time.Hour

// A Safeguard is a setting of MySQL's on which it depends whether a committed
// order stays committed.
type Safeguard struct {
	Setting string
	Value   string
	Weak    bool
	Risk    string // what can happen while it is weak
}

// Safeguards reads the server's durability and replication settings. Of several shards, it gives the weakest.
func (s *Store) Safeguards(ctx context.Context) (weakest []Safeguard, err error) {
	servers := s.layout.Live()
	if !slices.Contains(servers, s.layout.Global()) {
		servers = append(servers, s.layout.Global())
	}
	all, err := askEach(ctx, s.reportPool, servers, "read settings", readSafeguards)
	for _, safeguard := range all {
		known := slices.IndexFunc(weakest, func(w Safeguard) bool { return w.Setting == safeguard.Setting })
		if known < 0 {
			weakest = append(weakest, safeguard)
		} else if safeguard.Weak {
			weakest[known] = safeguard
		}
	}
	return weakest, err
}

func readSafeguards(db *gorm.DB) ([]Safeguard, error) {
	settings, err := readSettings(db, `
		SHOW VARIABLES WHERE Variable_name LIKE 'rpl_semi_sync%' OR Variable_name IN (
			'innodb_flush_log_at_trx_commit', 'log_bin', 'sync_binlog', 'gtid_mode', 'wsrep_on',
			'group_replication_group_name', 'group_replication_consistency')`,
		`SHOW GLOBAL STATUS WHERE Variable_name LIKE 'Rpl_semi_sync%status' OR Variable_name = 'Slaves_connected'`)
	if err != nil {
		return nil, err
	}
	// MySQL shows its replicas only to an account with the PROCESS privilege.
	var replicas int
	err = db.Raw("SELECT COUNT(*) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'").Scan(&replicas).Error
	return settings.safeguards(replicas), err
}

func (s serverSettings) safeguards(replicas int) []Safeguard {
	// MariaDB, and MySQL's older plugin, use the older words.
	semiSync, noReplica := "rpl_semi_sync_source_", "wait_no_replica"
	if _, older := s["rpl_semi_sync_master_enabled"]; older {
		semiSync, noReplica = "rpl_semi_sync_master_", "wait_no_slave"
	}
	isSemiSync, inGroup := s[semiSync+"enabled"] == "ON", s["group_replication_group_name"] != ""
	isReplicated := replicas > 0 || s.number("slaves_connected") > 0 || s["gtid_mode"] == "ON"

	check := func(setting string, weak bool, risk string) Safeguard {
		return Safeguard{Setting: setting, Value: s[setting], Weak: weak, Risk: risk}
	}
	const flush = "innodb_flush_log_at_trx_commit"
	return []Safeguard{
		check(flush, s[flush] == "0" || s[flush] == "2",
			"a crash can lose the last second of confirmed orders; set it to 1"),
		check("sync_binlog", s["log_bin"] == "ON" && s["sync_binlog"] != "1",
			"after a crash, replicas and backups can lack confirmed orders; set it to 1"),
		check(semiSync+"enabled", isReplicated && !isSemiSync && !inGroup && s["wsrep_on"] != "ON",
			"replication is asynchronous, so a failover can lose confirmed orders; turn it on"),
		check(semiSync+"wait_point", isSemiSync && s[semiSync+"wait_point"] != "AFTER_SYNC",
			"a buyer can be shown an order that a failover then loses; set it to AFTER_SYNC"),
		check(semiSync+"timeout", isSemiSync && s.number(semiSync+"timeout") < minSemiSyncTimeout.Milliseconds(),
			"after so many milliseconds without a replica, orders are confirmed without one; set it to an hour or more"),
		check(semiSync+noReplica, isSemiSync && s[semiSync+noReplica] == "OFF",
			"while no replica is connected, orders are confirmed without one; turn it on"),
		check(semiSync+"status", isSemiSync && s[semiSync+"status"] == "OFF",
			"the server has stopped waiting for a replica, so a failover can lose confirmed orders; restore one"),
		check("group_replication_consistency", inGroup && s["group_replication_consistency"] == "EVENTUAL",
			"a new primary can answer before it has every confirmed order; set it to BEFORE_ON_PRIMARY_FAILOVER"),
	}
}

// number reads a missing variable as 0, and one past the range as the largest.
func (s serverSettings) number(name string) int64 {
	n, _ := strconv.ParseInt(s[name], 10, 64) // which is what it returns with those errors
	return n
}
