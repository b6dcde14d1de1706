package remote_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock/remote"
)

func TestAProbeWaitsBehindNoOtherCall(t *testing.T) {
	pass := func(context.Context) error { return nil }
	l := remote.NewLink(pass, 1, slog.New(slog.DiscardHandler))
	defer l.Close()

	running, finish := make(chan struct{}), make(chan struct{})
	slow := func(context.Context) error {
		running <- struct{}{}
		<-finish
		return nil
	}
	var calls sync.WaitGroup
	defer calls.Wait()
	defer close(finish)
	calls.Go(func() { assert.NoError(t, l.Claim(t.Context(), slow, func() {})) })
	calls.Go(func() { assert.NoError(t, l.Do(t.Context(), slow)) })
	<-running
	<-running

	ctx, cancel := context.WithTimeout(t.Context(), remote.CallTimeout/2)
	defer cancel()
	require.NoError(t, l.Probe(ctx, pass, func() {}))
}
