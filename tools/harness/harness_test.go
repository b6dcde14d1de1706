package harness_test

import (
	"context"
	"errors"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/tools/harness"
)

func TestStopGoesBackwardsPastAFailureAndOnlyOnce(t *testing.T) {
	var rig harness.Rig
	var stopped []string
	failure := errors.New("stuck")
	rig.OnStop(func() error { stopped = append(stopped, "server"); return nil })
	rig.OnStop(func() error { stopped = append(stopped, "client"); return failure })
	require.ErrorIs(t, rig.Stop(), failure)
	require.NoError(t, rig.Stop())
	assert.Equal(t, []string{"client", "server"}, stopped)
}

func TestASignalLeavesNoServerBehind(t *testing.T) {
	var lock harness.Lock
	testenv.Require(t, harness.Run(func(ctx context.Context) (err error) {
		var rig harness.Rig
		defer func() { err = errors.Join(err, rig.Stop()) }()
		if lock, err = rig.StartLock(ctx, "redlock"); err != nil {
			return err
		}
		require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGTERM))
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Minute):
			return errors.New("the signal did not end the context")
		}
	}))
	require.Len(t, lock.Redis, 3)
	for _, node := range lock.Redis {
		assert.ErrorIs(t, node.Signal(0), os.ErrProcessDone)
		assert.NoDirExists(t, node.Dir)
	}
}

func TestSumTakesWholeNamesAndLabels(t *testing.T) {
	const metrics harness.Metrics = `# HELP requests Requests, of which 1000
requests{outcome="sold_out",route="POST /order"} 1e+06
requests{outcome="created",route="POST /order"} 20
requests{last_outcome="created",route="GET /order"} 3
requests_waiting 400
zk_sessions	5
`
	sum := func(name string, labels ...string) int {
		n, err := metrics.Sum(name, labels...)
		require.NoError(t, err)
		return n
	}
	assert.Equal(t, 1_000_023, sum("requests"))
	assert.Equal(t, 20, sum("requests", `outcome="created"`))
	assert.Equal(t, 1_000_000, sum("requests", `route="POST /order"`, `outcome="sold_out"`))
	assert.Equal(t, 5, sum("zk_sessions"))

	_, err := metrics.Sum("request")
	require.ErrorContains(t, err, "no metric request")
	_, err = metrics.Sum("requests", `outcome="ended"`)
	require.ErrorContains(t, err, "ended")
}
