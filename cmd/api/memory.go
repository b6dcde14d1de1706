package main

import (
	"os"
	"runtime/debug"
)

const (
	// A connection that waits for a small body holds about 30 KiB of stack and buffers.
	memoryPerConnection = 40 << 10
	minMemoryLimit      = 768 << 20
)

// limitMemory gives the collector a soft limit, unless the operator has. It would
// otherwise let garbage grow as large as all that the connections hold.
func limitMemory(maxConnections int) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(minMemoryLimit, int64(maxConnections)*memoryPerConnection))
	}
}
