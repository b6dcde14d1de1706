package main

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/mysqldsn"
)

// maxBatch keeps an INSERT within the demo's limit on parameters.
const maxBatch = 2000

// check names every bad setting at once.
func (s *serviceSettings) check() error {
	_, badWebhook := s.webhookReceiver()
	return errors.Join(
		badWebhook,
		checkAddress("SECKILL_ADDR", s.Addr),
		checkAddress("SECKILL_METRICS_ADDR", s.MetricsAddr),
		s.checkOrigins(),
		must(s.LockTTL >= 100*time.Millisecond, "SECKILL_LOCK_TTL", "at least 100ms"),
		must(s.LockWait >= 0, "SECKILL_LOCK_WAIT", "0s or more"),
		must(s.LockMaxHold > 0, "SECKILL_LOCK_MAX_HOLD", "more than 0s"),
		must(s.OnLockOutage == "refuse" || s.proceedsWithoutLock(), "SECKILL_ON_LOCK_OUTAGE", "refuse or proceed"),
		must(s.OrderTimeout > 0 && s.OrderTimeout <= time.Hour, "SECKILL_ORDER_TIMEOUT", "more than 0s and at most 1h"),
		must(s.BatchMax >= 1 && s.BatchMax <= maxBatch, "SECKILL_BATCH_MAX", fmt.Sprint("from 1 to ", maxBatch)),
		must(s.RateLimit == 0 || s.RateLimit >= 0.001 && s.RateLimit <= 1e9, "SECKILL_RATE_LIMIT", "0, or from 0.001 to 1e9"),
		must(s.MaxInFlight >= 1, "SECKILL_MAX_IN_FLIGHT", "1 or more"),
		must(s.MaxConnections >= 1, "SECKILL_MAX_CONNECTIONS", "1 or more"),
		must(s.ShutdownDelay >= 0, "SECKILL_SHUTDOWN_DELAY", "0s or more"),
	)
}

// checkOrigins also puts each origin as browsers send it.
func (s *serviceSettings) checkOrigins() error {
	s.CORSOrigins = tidyList(s.CORSOrigins)
	for i, origin := range s.CORSOrigins {
		u, err := url.Parse(strings.TrimSuffix(origin, "/"))
		if err != nil || u.Scheme == "" || u.Host == "" || u.Path != "" || strings.Contains(u.Host, "*") {
			return fmt.Errorf("SECKILL_CORS_ORIGINS must list origins such as https://shop.example, not %q", origin)
		}
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
		s.CORSOrigins[i] = u.Scheme + "://" + strings.TrimSuffix(u.Host, defaultPort)
	}
	return nil
}

func (d *databaseSettings) check() error {
	return errors.Join(d.checkDSN(),
		must(d.MySQLMaxConns >= 1, "SECKILL_MYSQL_MAX_CONNS", "1 or more"),
		must(d.StartupTimeout > 0, "SECKILL_STARTUP_TIMEOUT", "more than 0s"),
	)
}

// checkDSN also puts the DSN as the driver reads it.
func (d *databaseSettings) checkDSN() error {
	if d.MySQLDSN == "" {
		return errors.New("SECKILL_MYSQL_DSN is required, such as " + mysqldsn.Examples + "; `seckill demo` runs without it")
	}
	dsn, err := mysqldsn.Resolve(d.MySQLDSN, d.MySQLCAFile)
	switch {
	case errors.Is(err, mysqldsn.ErrCAFile):
		return fmt.Errorf("SECKILL_MYSQL_DSN and SECKILL_MYSQL_CA_FILE: %w", err)
	case err != nil:
		return fmt.Errorf("SECKILL_MYSQL_DSN %w", err)
	}
	d.MySQLDSN = dsn
	return nil
}

func checkAddress(name, addr string) error {
	_, _, err := net.SplitHostPort(addr)
	return must(addr == "" || err == nil, name, "a host and port, such as 127.0.0.1:8080 or :8080")
}

func must(ok bool, name, rule string) error {
	if ok {
		return nil
	}
	return fmt.Errorf("%s must be %s", name, rule)
}

// tidyList drops the spaces and empty entries of a comma-separated setting.
func tidyList(entries []string) (tidy []string) {
	for _, entry := range entries {
		if entry = strings.TrimSpace(entry); entry != "" {
			tidy = append(tidy, entry)
		}
	}
	return tidy
}
