package testenv

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASmallDiskFillsAndIsNeverMountedHere(t *testing.T) {
	t.Parallel()
	disk := Own(t, StartSmallDisk, 2)
	write := func() error { return os.WriteFile(disk.fromOutside("note"), []byte("x"), 0o600) }

	require.NoError(t, disk.Fill())
	require.ErrorIs(t, write(), syscall.ENOSPC)
	require.NoError(t, disk.Free())
	require.NoError(t, write())
	assert.NoFileExists(t, disk.fromInside("note"))
}

func TestAMachineWithNoSmallDiskSkips(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := StartSmallDisk(t.Context(), 2)
	require.ErrorIs(t, err, ErrNoSmallDisk)

	t.Setenv("SECKILL_TEST_NO_SKIP", "")
	assert.True(t, MaySkip(err))
	t.Setenv("SECKILL_TEST_NO_SKIP", "1")
	assert.False(t, MaySkip(err))
}
