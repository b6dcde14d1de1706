package repo

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOldServersAreRefusedByVersion(t *testing.T) {
	for version, usable := range map[string]bool{
		"5.7.44-log": false, "5.6.51": false, "10.5.27-MariaDB-ubu2004": false, "5.5.68-MariaDB": false,
		"8.0.36": true, "8.4.2": true, "9.6.0": true, "10.6.0-MariaDB": true, "10.11.14-MariaDB-0+deb12u2": true,
		"11.4.2-MariaDB-log": true, "8.4.6-Vitess": true, "a proxy's own words": true,
	} {
		if err := (serverSettings{"version": version}).checkUsable(); usable {
			assert.NoError(t, err, version)
		} else {
			assert.ErrorContains(t, err, version)
		}
	}
}

func TestStatementFormatMattersOnlyWithABinaryLog(t *testing.T) {
	assert.ErrorContains(t, serverSettings{"log_bin": "ON", "binlog_format": "STATEMENT"}.checkUsable(), "binlog_format")
	assert.NoError(t, serverSettings{"log_bin": "OFF", "binlog_format": "STATEMENT"}.checkUsable())
	assert.NoError(t, serverSettings{"log_bin": "ON", "binlog_format": "MIXED"}.checkUsable())
}

func TestEachWeakSettingIsFoundAlone(t *testing.T) {
	alone := serverSettings{"innodb_flush_log_at_trx_commit": "1", "log_bin": "ON", "sync_binlog": "1"}
	with := func(base, changes serverSettings) serverSettings {
		settings := maps.Clone(base)
		maps.Copy(settings, changes)
		return settings
	}
	semiSync := with(alone, serverSettings{
		"gtid_mode": "ON", "rpl_semi_sync_source_enabled": "ON", "rpl_semi_sync_source_status": "ON", "rpl_semi_sync_source_wait_point": "AFTER_SYNC",
		"rpl_semi_sync_source_timeout": "18446744073709551615", "rpl_semi_sync_source_wait_no_replica": "ON",
	})
	group := with(alone, serverSettings{"gtid_mode": "ON", "group_replication_group_name": "g", "group_replication_consistency": "AFTER"})

	for _, c := range []struct {
		settings serverSettings
		replicas int
		weak     string
	}{
		{alone, 0, ""}, {semiSync, 1, ""}, {group, 0, ""},
		{with(alone, serverSettings{"log_bin": "OFF", "sync_binlog": "0"}), 0, ""},
		{with(alone, serverSettings{"innodb_flush_log_at_trx_commit": "0"}), 0, "innodb_flush_log_at_trx_commit"},
		{with(alone, serverSettings{"innodb_flush_log_at_trx_commit": "2"}), 0, "innodb_flush_log_at_trx_commit"},
		{with(alone, serverSettings{"sync_binlog": "1000"}), 0, "sync_binlog"},
		{alone, 1, "rpl_semi_sync_source_enabled"},
		{with(alone, serverSettings{"slaves_connected": "1", "rpl_semi_sync_master_enabled": "OFF"}), 0, "rpl_semi_sync_master_enabled"},
		{with(semiSync, serverSettings{"rpl_semi_sync_source_enabled": "OFF"}), 0, "rpl_semi_sync_source_enabled"},
		{with(semiSync, serverSettings{"rpl_semi_sync_source_wait_point": "AFTER_COMMIT"}), 1, "rpl_semi_sync_source_wait_point"},
		{with(semiSync, serverSettings{"rpl_semi_sync_source_timeout": "10000"}), 1, "rpl_semi_sync_source_timeout"},
		{with(semiSync, serverSettings{"rpl_semi_sync_source_wait_no_replica": "OFF"}), 1, "rpl_semi_sync_source_wait_no_replica"},
		{with(semiSync, serverSettings{"rpl_semi_sync_source_status": "OFF"}), 0, "rpl_semi_sync_source_status"},
		{with(group, serverSettings{"group_replication_consistency": "EVENTUAL"}), 0, "group_replication_consistency"},
	} {
		weak := ""
		for _, safeguard := range c.settings.safeguards(c.replicas) {
			if safeguard.Weak {
				weak += safeguard.Setting
			}
		}
		assert.Equal(t, c.weak, weak, c.settings)
	}
}
