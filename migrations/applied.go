package migrations

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io"
	"regexp"

	"github.com/golang-migrate/migrate/v4/database"
)

// skipApplied is golang-migrate's driver, but for statements whose work is done.
// It stands in for the IF NOT EXISTS that MySQL's ALTER TABLE lacks.
type skipApplied struct {
	database.Driver
	applied func(statement string) (bool, error)
}

func (d skipApplied) Run(migration io.Reader) error {
	statement, err := io.ReadAll(migration)
	if err != nil {
		return err
	}
	if done, err := d.applied(string(statement)); done || err != nil {
		return err
	}
	return d.Driver.Run(bytes.NewReader(statement))
}

var (
	comment      = regexp.MustCompile(`(?m)^\s*-- .*$`)
	changedTable = regexp.MustCompile(`^\s*(?:CREATE TABLE IF NOT EXISTS|ALTER TABLE|INSERT IGNORE INTO) (\w+)`)
)

// clauses are the changes that can be seen in information_schema. Each query takes
// the table's name and then the pattern's groups.
var clauses = []struct {
	pattern *regexp.Regexp
	rows    string
	exist   bool // once the change is made
}{
	{regexp.MustCompile(`CREATE TABLE`), "tables WHERE table_name = ?", true},
	{regexp.MustCompile(`ADD COLUMN (\w+)\s+(\w+)`), "columns WHERE table_name = ? AND column_name = ? " +
		"AND data_type = REPLACE(LOWER(?), 'boolean', 'tinyint')", true},
	{regexp.MustCompile(`DROP COLUMN (\w+)`), "columns WHERE table_name = ? AND column_name = ?", false},
	{regexp.MustCompile(`ADD (?:UNIQUE )?KEY (\w+)`), "statistics WHERE table_name = ? AND index_name = ?", true},
	{regexp.MustCompile(`DROP KEY (\w+)`), "statistics WHERE table_name = ? AND index_name = ?", false},
}

// applied reports whether the schema shows every change that statement makes. If it
// shows only some, or a column of another type, they are not ours: the statement
// then runs, and the server names what is in its way.
func applied(ctx context.Context, conn *sql.Conn, statement string) (bool, error) {
	statement = comment.ReplaceAllString(statement, "")
	table := changedTable.FindStringSubmatch(statement)
	if table == nil {
		return false, nil
	}
	seen := false
	for _, clause := range clauses {
		for _, match := range clause.pattern.FindAllStringSubmatch(statement, -1) {
			args := []any{table[1]}
			for _, group := range match[1:] {
				args = append(args, group)
			}
			var count int
			query := "SELECT COUNT(*) FROM information_schema." + clause.rows + " AND table_schema = DATABASE()"
			if err := conn.QueryRowContext(ctx, query, args...).Scan(&count); err != nil {
				return false, fmt.Errorf("look for %s in `%s`: %w", match[0], table[1], err)
			}
			if (count > 0) != clause.exist {
				return false, nil
			}
			seen = true
		}
	}
	return seen, nil
}
