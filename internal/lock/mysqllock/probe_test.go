package mysqllock

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock/locktest"
	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/migrations"
)

func TestPingFailsWhereALockWould(t *testing.T) {
	pair := testenv.Own(t, testenv.StartReplicatedMySQL, testenv.ReplicatedMySQLOptions{SemiSync: true, NoSync: true})
	dsn, err := pair.Primary().CreateDatabase(t.Context())
	require.NoError(t, err)
	require.NoError(t, migrations.Up(t.Context(), dsn))
	for _, statement := range []string{"CREATE USER reader", "GRANT SELECT ON *.* TO reader"} {
		require.NoError(t, pair.Primary().Exec(t.Context(), statement))
	}
	reader := parse(t, dsn)
	reader.User = "reader"

	for _, k := range []kind{unique, optimistic, row} {
		locktest.RequireCause(t, k.open(t, reader.FormatDSN(), time.Minute).Ping(t.Context()), "1142")

		b := k.open(t, dsn, time.Minute)
		require.NoError(t, b.Ping(t.Context()), k)
		require.NoError(t, pair.StallReplica(t.Context()))
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		require.Error(t, b.Ping(ctx), "%s, while commits are stalled", k)
		cancel()
		require.NoError(t, pair.ResumeReplica(t.Context()))
		require.NoError(t, b.Ping(t.Context()), k)
	}
}
