package httpserver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// quietTime is long enough for a handshake with a balancer to finish.
	quietTime = 50 * time.Millisecond
	// maxWaitForQuiet applies where new connections cannot be refused.
	maxWaitForQuiet = time.Second
	// maxIdleGrace is longer than deploy/nginx.conf keeps an idle connection.
	maxIdleGrace = 3 * time.Second
)

// Drain serves as usual for delay, and then stops without cutting off a request.
//
// A balancer may send a write elsewhere only if its connection was refused. So
// every connection that was made gets its answer, and ends either with a reply
// that says so, or by the client's own choice. [http.Server.Shutdown] does not do
// that: it resets the connections that the kernel has queued, closes idle ones
// as a request may be on its way, and drops any request that it has yet to parse.
func (s *Server) Drain(delay time.Duration) error {
	// A client that reconnects is moved by a balancer that watches /readyz. One
	// that comes back here keeps its connection, or it would dial for each request.
	s.lastToClose.Store(s.listener.accepted.Load())
	time.Sleep(delay)

	ctx, cancel := context.WithTimeout(context.Background(), s.http.WriteTimeout)
	defer cancel()
	err := s.closePort(ctx)
	s.lastToClose.Store(math.MaxInt64)
	for !s.hasStoppedAccepting() || s.conns.closeIdle(min(delay, maxIdleGrace)) > 0 {
		if ctx.Err() != nil {
			return fmt.Errorf("connections are still open: %w", errors.Join(err, ctx.Err()))
		}
		time.Sleep(pollInterval)
	}
	return err
}

// closePort waits until closing the port would reset no connection.
func (s *Server) closePort(ctx context.Context) error {
	var refusal error
	err := s.listener.control(func(fd int) { refusal = refuseNewConnections(fd) })
	if err == nil && refusal == nil {
		s.lastToClose.Store(math.MaxInt64) // this makes room for the queue, if it needs any
	} else {
		s.config.Logger.Info("a connection made just as the port closes may be reset", "reason", errors.Join(err, refusal))
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, maxWaitForQuiet)
		defer cancel()
	}
	for ctx.Err() == nil {
		before := s.listener.accepted.Load()
		time.Sleep(quietTime)
		if s.listener.queueIsEmpty() && s.listener.accepted.Load() == before {
			break
		}
	}
	return s.listener.TCPListener.Close() // a connection that waits for room in Accept goes on waiting
}

func (s *Server) hasStoppedAccepting() bool {
	select {
	case <-s.served:
		return true
	default:
		return false
	}
}

// queueIsEmpty is false if it cannot tell.
func (l *listener) queueIsEmpty() (isEmpty bool) {
	err := l.control(func(fd int) {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		isEmpty = err == nil && ready == 0
	})
	return err == nil && isEmpty
}

func (l *listener) control(use func(fd int)) error {
	raw, err := l.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(fd uintptr) { use(int(fd)) })
}
