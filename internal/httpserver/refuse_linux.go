package httpserver

import (
	"math"

	"golang.org/x/sys/unix"
)

// refuseNewConnections makes a port look closed, while the connections in its
// queue can still be accepted. It binds the socket to a network interface that
// does not exist, which needs no privilege since Linux 5.7.
func refuseNewConnections(fd int) error {
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX, math.MaxInt32)
}
