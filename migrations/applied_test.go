package migrations

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

// run applies statement as if it were a migration's file, and returns the table's definition.
func run(t *testing.T, dsn, statement string) (definition string, err error) {
	t.Helper()
	err = withLock(t.Context(), dsn, func(s session) error {
		db, err := s.openForChange(t.Context(), forMySQL)
		require.NoError(t, err)
		err = db.Run(strings.NewReader(statement))
		require.NoError(t, s.conn.QueryRowContext(t.Context(), "SHOW CREATE TABLE sample").Scan(new(string), &definition))
		return err
	})
	return definition, err
}

func TestEachKindOfChangeIsMadeOnce(t *testing.T) {
	dsn, before := testenv.Database(t), ""
	for _, statement := range []string{
		"CREATE TABLE IF NOT EXISTS sample (id INT PRIMARY KEY, state ENUM ('a'))",
		"-- DROP COLUMN id would be wrong.\nALTER TABLE sample ADD COLUMN a INT UNSIGNED, ALGORITHM = INSTANT",
		"ALTER TABLE sample ADD COLUMN b  VARBINARY(8),\n ADD COLUMN c BOOLEAN NOT NULL DEFAULT FALSE, ALGORITHM = INSTANT",
		"ALTER TABLE sample MODIFY COLUMN state ENUM ('a', 'b'), ALGORITHM = INSTANT",
		"ALTER TABLE sample ADD KEY idx_a (a), ALGORITHM = INPLACE, LOCK = NONE",
		"ALTER TABLE sample ADD UNIQUE KEY uk_b (b), DROP KEY idx_a, ALGORITHM = INPLACE, LOCK = NONE",
		"ALTER TABLE sample DROP KEY uk_b, ALGORITHM = INPLACE, LOCK = NONE",
		"ALTER TABLE sample DROP COLUMN c, ALGORITHM = INSTANT",
	} {
		once, err := run(t, dsn, statement)
		require.NoError(t, err)
		assert.NotEqual(t, before, once, statement)
		twice, err := run(t, dsn, statement)
		require.NoError(t, err)
		assert.Equal(t, once, twice, statement)
		before = once
	}
}

func TestWhatCouldLeaveHalfAChangeIsRefused(t *testing.T) {
	dsn := testenv.Database(t) + "?multiStatements=true"
	before, err := run(t, dsn, "CREATE TABLE IF NOT EXISTS sample (id INT PRIMARY KEY, theirs TEXT)")
	require.NoError(t, err)
	for statement, refusal := range map[string]string{
		"ALTER TABLE sample ADD COLUMN theirs INT":                                   "Duplicate column name 'theirs'",
		"ALTER TABLE sample ADD COLUMN theirs TEXT, ADD COLUMN ours INT":             "Duplicate column name 'theirs'",
		"ALTER TABLE sample ADD COLUMN a INT;\nALTER TABLE sample ADD COLUMN b INT;": "Error 1064",
	} {
		after, err := run(t, dsn, statement)
		assert.ErrorContains(t, err, refusal)
		assert.Equal(t, before, after, statement)
	}
}
