package repo

import (
	"context"
	"fmt"
	"strings"

	"gorm.io/gorm"
)

// serverSettings are MySQL's system and status variables, by lower-case name.
type serverSettings map[string]string

// readSettings leaves out any variable that this server does not have.
func readSettings(db *gorm.DB, statements ...string) (serverSettings, error) {
	settings := serverSettings{}
	for _, statement := range statements {
		var rows []struct {
			Name  string `gorm:"column:Variable_name"`
			Value string `gorm:"column:Value"`
		}
		if err := db.Raw(statement).Scan(&rows).Error; err != nil {
			return nil, err
		}
		for _, row := range rows {
			settings[strings.ToLower(row.Name)] = row.Value
		}
	}
	return settings, nil
}

// CheckServer names what would keep MySQL from storing orders at all.
func (s *Store) CheckServer(ctx context.Context) error {
	return s.salePool.run(ctx, s.layout.Global(), "check the server", func(db *gorm.DB) error {
		settings, err := readSettings(db, "SHOW VARIABLES WHERE Variable_name IN ('version', 'log_bin', 'binlog_format')")
		if err != nil {
			return err
		}
		return settings.checkUsable()
	})
}

func (s serverSettings) checkUsable() error {
	if s.isTooOld() {
		return fmt.Errorf("its version is %s, which has no SKIP LOCKED; use MySQL 8.0 or MariaDB 10.6, or later", s["version"])
	}
	if s["log_bin"] == "ON" && s["binlog_format"] == "STATEMENT" {
		return fmt.Errorf("its binlog_format is %s, which cannot log a READ COMMITTED transaction; set binlog_format=ROW", s["binlog_format"])
	}
	return nil
}

// isTooOld gives a version that it cannot read the benefit of the doubt.
func (s serverSettings) isTooOld() bool {
	var major, minor int
	if _, err := fmt.Sscanf(s["version"], "%d.%d", &major, &minor); err != nil {
		return false
	}
	if strings.Contains(s["version"], "MariaDB") {
		return major < 10 || major == 10 && minor < 6
	}
	return major < 8
}
