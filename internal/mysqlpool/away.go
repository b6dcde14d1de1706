package mysqlpool

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"regexp"
	"slices"

	"github.com/go-sql-driver/mysql"
)

var errNoConnection = errors.New("cannot connect")

// brokenConnection are the errors of a connection that failed or ran out of time.
var brokenConnection = []error{
	errNoConnection, driver.ErrBadConn, mysql.ErrInvalidConn, mysql.ErrMalformPkt, mysql.ErrPktSync, mysql.ErrPktSyncMul,
	sql.ErrConnDone, sql.ErrTxDone, io.EOF, io.ErrUnexpectedEOF,
	context.Canceled, context.DeadlineExceeded,
}

// awayNumbers are from the error lists of MySQL, MariaDB and their proxies.
var awayNumbers = []uint16{
	1040, 1129, 1135, 1203, 1226, 1637, 4121, // out of connections, threads, quota or transaction slots
	1042, 1043, 1081, 1154, 1155, 1156, 1157, 1158, 1159, 1160, 1161, 1189, 1190, 1218, // network faults
	1053, 1079, 1080, 3032, // shutting down, or in offline mode
	1152, 1184, 1317, 1927, 3169, 4031, // killed, or timed out when idle
	1036, 1290, 1792, 1836, 1874, 1881, 3989, // read-only
	1004, 1005, 1016, 1021, 1024, 1026, 1030, 1114, 1296, 1297, 1878, 3019, 3675, // a disk that is full or failing
	1037, 1038, 1041, 1206, 3015, 3985, // out of memory
	1180, 1181, 1182, 3100, 3101, // the engine or replication refused the commit
	1598, 1665, 1775, // the binary log cannot take it
	1047,                                     // Galera: the node is not synced, or has no quorum
	3098, 3781, 3782, 3796, 3797, 3798, 3799, // Group Replication: the member cannot serve
	2002, 2003, 2005, 2006, 2012, 2013, 2026, 2027, 2055, // a proxy passes on its own client's failure
	9001, 9002, 9004, // ProxySQL has no server
	1999, // TencentDB's proxy has none
}

// vagueNumbers are what proxies give for whatever has no number of its own, from an
// outage to a statement that they cannot parse. Only its text tells them apart.
var vagueNumbers = []uint16{1105, 1815}

// Code(17) is Vitess's CLUSTER_EVENT, which gRPC has no name for.
var awayText = regexp.MustCompile(`(?i)code = (Unavailable|DeadlineExceeded|Canceled|Aborted|ResourceExhausted|CLUSTER_EVENT|Code\(17\))|` +
	`no healthy tablet|not[ _]serving|reparent|being resharded|shutting[ _]down|connection (refused|reset|closed)|broken pipe|` +
	`connection limit|deadline exceeded|timed out|seamless scaling|pool is closed|` +
	`VT1400[1-3]|VT15001|VT09032|(wrong|invalid) tablet type|no valid tablet|is either down or nonexistent|does not exactly match shards`)

// IsAway reports whether err means that the server, or a proxy before it, cannot
// serve now. Such an error says nothing against the statement.
func IsAway(err error) bool {
	if slices.ContainsFunc(brokenConnection, func(target error) bool { return errors.Is(err, target) }) {
		return true
	}
	if server, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return slices.Contains(awayNumbers, server.Number) || slices.Contains(vagueNumbers, server.Number) && awayText.MatchString(server.Message)
	}
	_, isNetwork := errors.AsType[net.Error](err)
	return isNetwork
}
