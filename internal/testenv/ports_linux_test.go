package testenv

import (
	"context"
	"net"
	"os/exec"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReservedPortIsFreeAtOnceWhileChildrenAreForked(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var forking sync.WaitGroup
	defer forking.Wait()
	defer cancel()
	forking.Go(func() {
		for ctx.Err() == nil {
			assert.NoError(t, exec.Command("true").Run())
		}
	})
	for range 5000 {
		port, err := ReservePort()
		require.NoError(t, err)
		listener, err := net.Listen("tcp", port.Addr)
		require.NoError(t, err)
		require.Error(t, bindTCP(port.Number), "a port in use")
		require.NoError(t, listener.Close())
		require.NoError(t, port.Release())
	}
}
