// Package vitess names the parts of a sharded keyspace for vtgate, and watches which of them answer.
//
// It decides nothing about where a row lives. A statement names a slot, and
// vtgate sends it to whichever shard has that slot at the moment.
package vitess

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/seckill/seckill/internal/mysqlpool"
)

// slots is the number of values in the first byte of a keyspace ID.
const slots = 256

// ErrLayout means that the keyspaces are not as deploy/vitess has them.
var ErrLayout = errors.New("docs/vitess.md says how to set up its keyspaces")

// A Keyspace is the name of the sharded keyspace.
type Keyspace string

// KeyspaceOf returns the one that a DSN's database names, which may end in a tablet's type: seckill@primary.
func KeyspaceOf(database string) Keyspace {
	name, _, _ := strings.Cut(database, "@")
	return Keyspace(name)
}

// Global returns its unsharded companion, which has the tables that belong to no voucher.
func (k Keyspace) Global() Keyspace { return k + "_global" }

// At returns the target of the shard that has a slot. The vindex reverse_bits makes the same byte of it.
func (k Keyspace) At(slot int64) string {
	return fmt.Sprintf("%s[%02x]", k, bits.Reverse8(uint8(slot)))
}

// A Range is the keyspace IDs of one shard, by their first byte.
type Range struct {
	Name     string // such as 40-80
	From, To int    // To is the first of the next
}

// Over returns the target of a range. Unlike a shard's name, it is still whole after a split.
func (k Keyspace) Over(r Range) string { return fmt.Sprintf("%s[%s]", k, r.Name) }

// Shard returns the target of the one shard that has a range now.
func (k Keyspace) Shard(r Range) string { return fmt.Sprintf("%s[%02x]", k, r.From) }

// Use sends a connection's next statements to a target.
func Use(ctx context.Context, conn *sql.Conn, target string) error {
	_, err := conn.ExecContext(ctx, mysqlpool.UseStatement(target))
	return err
}

// IsAt reports whether conn leads to vtgate, and k is a keyspace to be used as sharded. One that
// has a single shard and no companion is not: to the service, that is a proxy before one MySQL.
func (k Keyspace) IsAt(ctx context.Context, conn *sql.Conn) (bool, error) {
	var version, comment string
	// vtgate answers this by itself, but with a LIMIT it would ask a shard that may be down.
	// So a MySQL whose sql_select_limit is 0 may give no row.
	err := conn.QueryRowContext(ctx, "SELECT VERSION(), @@version_comment").Scan(&version, &comment)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, fmt.Errorf("read the server's version: %w", err)
	}
	if !strings.Contains(version, "Vitess") && !strings.Contains(comment, "(Git revision") { // a flag can change the first
		return false, nil
	}
	shards, err := shardNames(ctx, conn)
	if err != nil {
		return false, err
	}
	return k.isShardedAmong(shards)
}

func (k Keyspace) isShardedAmong(shards map[Keyspace][]string) (bool, error) {
	switch {
	case len(shards[k]) == 0 && k != "": // vtgate's list of keyspaces can be a second old
		return false, fmt.Errorf("it is Vitess, and lists no keyspace %s; %w", k, ErrLayout)
	case len(shards[k.Global()]) == 0 && len(shards[k]) <= 1:
		return false, nil
	case len(shards[k.Global()]) != 1:
		return false, fmt.Errorf("it is Vitess, and has no unsharded keyspace %s beside %s; %w", k.Global(), k, ErrLayout)
	}
	return true, nil
}

// Ranges returns the shards that serve now. conn must have no target within a keyspace.
func (k Keyspace) Ranges(ctx context.Context, conn *sql.Conn) ([]Range, error) {
	shards, err := shardNames(ctx, conn)
	if err != nil {
		return nil, err
	}
	return parseRanges(shards[k])
}

func shardNames(ctx context.Context, conn *sql.Conn) (map[Keyspace][]string, error) {
	listed, err := column(ctx, conn, "SHOW VITESS_SHARDS")
	names := map[Keyspace][]string{}
	for _, row := range listed {
		keyspace, shard, _ := strings.Cut(row, "/")
		names[Keyspace(keyspace)] = append(names[Keyspace(keyspace)], shard)
	}
	return names, err
}

func parseRanges(names []string) ([]Range, error) {
	var ranges []Range
	covered := 0
	for _, name := range names {
		if !strings.Contains(name, "-") {
			name = "-" // the only shard
		}
		low, high, _ := strings.Cut(name, "-")
		from, fromOK := parseBound(low, 0)
		to, toOK := parseBound(high, slots)
		if !fromOK || !toOK {
			return nil, fmt.Errorf("the shard %s divides a slot, since it has a bound of more than one byte; %w", name, ErrLayout)
		}
		ranges, covered = append(ranges, Range{Name: name, From: from, To: to}), covered+to-from
	}
	if covered != slots {
		return nil, fmt.Errorf("the shards that serve, %q, do not make a whole keyspace; %w", names, ErrLayout)
	}
	slices.SortFunc(ranges, func(a, b Range) int { return a.From - b.From })
	return ranges, nil
}

func parseBound(text string, ifEmpty int) (int, bool) {
	bound, err := hex.DecodeString(text)
	if err != nil || len(bound) == 0 {
		return ifEmpty, err == nil
	}
	return int(bound[0]), strings.Trim(text[2:], "0") == ""
}

// Tables returns those that the keyspace's VSchema lists. It changes conn's target.
func (k Keyspace) Tables(ctx context.Context, conn *sql.Conn) ([]string, error) {
	if err := Use(ctx, conn, string(k)); err != nil {
		return nil, err
	}
	return column(ctx, conn, "SHOW VSCHEMA TABLES")
}

func column(ctx context.Context, conn *sql.Conn, query string) (values []string, err error) {
	rows, err := conn.QueryContext(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", query, err)
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}
