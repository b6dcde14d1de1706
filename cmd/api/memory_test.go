package main

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheMemoryLimitFollowsTheConnectionsUnlessItIsSet(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	limitFor := func(maxConnections int) int64 {
		limitMemory(maxConnections)
		return debug.SetMemoryLimit(-1) >> 20
	}
	t.Setenv("GOMEMLIMIT", "")
	assert.EqualValues(t, 768, limitFor(1))
	assert.EqualValues(t, 3906, limitFor(100_000))
	assert.EqualValues(t, 781, limitFor(20_000))
	t.Setenv("GOMEMLIMIT", "off")
	assert.EqualValues(t, 781, limitFor(100_000), "left as it was")
}
