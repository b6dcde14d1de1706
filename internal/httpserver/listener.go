package httpserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// spareDescriptors are kept from clients, for the database, the lock and files.
	spareDescriptors = 512

	// sendBufferBytes bounds what the kernel keeps for a client that does not read.
	// Linux would let it grow to 4 MiB.
	sendBufferBytes = 64 << 10

	pollInterval = 5 * time.Millisecond
)

// withinDescriptorLimit lowers a number of connections to what the process can
// open. Past that, accept would fail before any connection had to make room.
func withinDescriptorLimit(conns int) (int, error) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return 0, fmt.Errorf("read the descriptor limit: %w", err)
	}
	return int(min(uint64(conns), limit.Cur-min(spareDescriptors, limit.Cur/2))), nil
}

// A listener puts the connections that it accepts in a table.
type listener struct {
	*net.TCPListener
	conns    *table
	accepted atomic.Int64
	closed   atomic.Bool
}

func listen(ctx context.Context, addr string, conns *table) (*listener, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false) // refuseNewConnections counts on plain TCP
	l, err := config.Listen(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return &listener{TCPListener: l.(*net.TCPListener), conns: conns}, nil
}

// Accept waits for room only once it has a connection, so that nobody is closed
// in vain.
func (l *listener) Accept() (net.Conn, error) {
	tcp, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	_ = tcp.SetWriteBuffer(sendBufferBytes) // fails on a connection that is already reset, as its first read will
	c := &conn{socket: tcp, table: l.conns, number: l.accepted.Add(1)}
	for !l.conns.add(c) {
		if l.closed.Load() {
			return nil, errors.Join(net.ErrClosed, tcp.Close())
		}
		time.Sleep(pollInterval)
	}
	return c, nil
}

func (l *listener) Close() error {
	l.closed.Store(true)
	return l.TCPListener.Close()
}
