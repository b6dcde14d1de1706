package mysqlpool

import (
	"database/sql/driver"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/go-sql-driver/mysql"
)

// SilenceSeconds is how long MySQL keeps a session that says nothing. It is thus
// the longest that a frozen or cut-off instance can hold a voucher's row, and
// with it every other instance's sale.
const SilenceSeconds = 4

func plainConnector(config Config) (driver.Connector, error) {
	options, err := driverOptions(config)
	if err != nil {
		return nil, err
	}
	return mysql.NewConnector(options)
}

// driverOptions overrides whatever in the DSN the pool's users rely on.
func driverOptions(config Config) (*mysql.Config, error) {
	options, err := mysql.ParseDSN(config.DSN)
	if err != nil {
		return nil, err
	}
	options.ParseTime, options.Loc = true, time.UTC
	options.InterpolateParams = true // one round trip for a statement, not three
	options.ClientFoundRows = true   // count the rows that matched, changed or not
	options.ColumnsWithAlias = false
	options.CheckConnLiveness = true
	options.RejectReadOnly = true // a refused write is sent again on a new connection
	options.Timeout, options.ReadTimeout, options.WriteTimeout = config.Timeout, config.Timeout, config.Timeout
	options.Logger = slog.NewLogLogger(config.Logger.Handler(), config.LogLevel)
	return options, options.Apply(mysql.Charset("utf8mb4", "utf8mb4_general_ci"), mysql.TimeTruncate(0))
}

// sessionSetup runs after the server's defaults, its init_connect and the DSN
// have had their say. Only MySQL reads /*!50708 */, and only MariaDB /*M! */.
func sessionSetup(config Config) []string {
	return []string{
		fmt.Sprintf(`SET
			autocommit = 1, completion_type = 'NO_CHAIN', time_zone = '+00:00',
			sql_mode = 'STRICT_ALL_TABLES', unique_checks = 1,
			sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_safe_updates = 0, sql_auto_is_null = 0,
			wait_timeout = %[1]d, net_read_timeout = %[1]d, net_write_timeout = %[1]d,
			innodb_lock_wait_timeout = %[2]d, lock_wait_timeout = %[2]d
			/*!50708 , max_execution_time = 0 */
			/*M! , max_statement_time = 0, check_constraint_checks = 1, idle_transaction_timeout = 0,
			idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0 */`,
			SilenceSeconds, int(math.Ceil(config.LockWait.Seconds()))),
		// The two agree on this statement but not on its variables. Setting it once
		// saves each transaction a round trip.
		"SET SESSION TRANSACTION ISOLATION LEVEL " + config.Isolation + ", READ WRITE",
	}
}
