package testenv_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

func TestAReplicatedPairKeepsWhatItConfirmed(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	pair := testenv.Own(t, testenv.StartReplicatedMySQL, testenv.ReplicatedMySQLOptions{SemiSync: true, NoSync: true})
	notesOn := func(server *testenv.MySQL) string {
		return query(t, server.DSN("d"), "SELECT GROUP_CONCAT(n ORDER BY n) FROM note")
	}
	stalledInsert := func(n string) <-chan error {
		require.NoError(t, pair.StallReplica(ctx))
		primary, result := pair.Primary(), make(chan error, 1)
		go func() { result <- primary.Exec(ctx, "INSERT INTO d.note VALUES ("+n+")") }()
		require.Eventually(t, func() bool {
			stalled, err := pair.StalledCommits(ctx)
			return err == nil && stalled == 1
		}, 20*time.Second, 10*time.Millisecond)
		return result
	}
	first := pair.Primary()
	require.NoError(t, first.Exec(ctx, "CREATE DATABASE d"))
	require.NoError(t, first.Exec(ctx, "CREATE TABLE d.note (n INT PRIMARY KEY)"))
	require.NoError(t, first.Exec(ctx, "INSERT INTO d.note VALUES (1)"))

	require.NoError(t, pair.SwitchOver(ctx))
	require.Same(t, first, pair.Replica())
	require.ErrorContains(t, first.Exec(ctx, "INSERT INTO d.note VALUES (9)"), "read-only")

	late := stalledInsert("2")
	assert.Equal(t, "1", notesOn(pair.Primary()))
	require.NoError(t, pair.ResumeReplica(ctx))
	require.NoError(t, <-late)

	lost := stalledInsert("3")
	require.NoError(t, pair.FailOver(ctx))
	require.Error(t, <-lost)
	require.Same(t, first, pair.Primary())
	require.NoError(t, first.Exec(ctx, "INSERT INTO d.note VALUES (4)"))

	require.NoError(t, pair.RebuildReplica(ctx))
	require.NoError(t, pair.SwitchOver(ctx))
	assert.Equal(t, "1,2,4", notesOn(pair.Primary()))
}
