package locktest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
)

// RequireCause checks that err is an outage whose public cause has these words,
// and no address.
func RequireCause(t *testing.T, err error, words string) {
	t.Helper()
	require.ErrorIs(t, err, lock.ErrUnavailable)
	var explained interface{ Cause() string }
	require.ErrorAs(t, err, &explained)
	require.Contains(t, explained.Cause(), words, "%v", err)
	require.NotContains(t, explained.Cause(), "127.0.0.1")
}
