package faultnet

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"sync/atomic"
)

// MySQLCommit is the whole packet of a COMMIT: length, sequence number,
// COM_QUERY and text. The bare word would match READ COMMITTED too.
const MySQLCommit = "\x07\x00\x00\x00\x03COMMIT"

// MySQLChange comes before the COMMIT of a change to a sale, and not before a background job's.
const MySQLChange = "INSERT INTO seckill_outbox ("

// RedisCommand returns a command's name as go-redis sends it. Give it in lower
// case, as that client does.
func RedisCommand(name string) string { return fmt.Sprintf("\r\n$%d\r\n%s\r\n", len(name), name) }

// A Fate is what a [Tripwire] does to the request that it catches.
type Fate int

const (
	// CutReply lets the server run the request, and closes the connection in
	// place of its reply.
	CutReply Fate = iota
	// HangReply lets the server run the request, and leaves the client waiting
	// on an open connection that never speaks again.
	HangReply
	// CutRequest closes the connection before the server has the request.
	CutRequest
)

// A Tripwire forwards plain TCP untouched until it is armed. It takes the next
// bytes from the server for the reply, which suits protocols that take turns.
type Tripwire struct {
	Addr string // what the client dials in place of the server

	junction *junction
	armed    atomic.Pointer[trap]
}

type trap struct {
	after, request []byte
	fate           Fate
	fired          chan struct{}
}

// StartTripwire starts an unarmed tripwire before the server at upstream.
func StartTripwire(_ context.Context, upstream string) (w *Tripwire, err error) {
	w = &Tripwire{}
	if w.junction, err = startJunction(func() string { return upstream }, w.carry); err != nil {
		return nil, err
	}
	w.Addr = w.junction.port.Addr
	return w, nil
}

// Arm catches the next request, on any connection, that contains these bytes.
// It catches one, and replaces a trap that has not fired. The channel closes
// when the fate has been dealt: for a reply, once the server has sent it.
func (w *Tripwire) Arm(request string, fate Fate) (fired <-chan struct{}) {
	return w.ArmAfter("", request, fate)
}

// ArmAfter is [Tripwire.Arm] for a connection that has first sent other bytes, since the call.
func (w *Tripwire) ArmAfter(earlier, request string, fate Fate) (fired <-chan struct{}) {
	t := &trap{after: []byte(earlier), request: []byte(request), fate: fate, fired: make(chan struct{})}
	w.armed.Store(t)
	return t.fired
}

// Disarm removes a trap that has not caught anything.
func (w *Tripwire) Disarm() { w.armed.Store(nil) }

// Stop closes every connection and ends the tripwire for good.
func (w *Tripwire) Stop() error { return w.junction.stop() }

func (w *Tripwire) carry(client, server net.Conn) (requests, replies func(context.Context)) {
	var caught atomic.Pointer[trap]
	requests = func(context.Context) { w.forwardRequests(client, server, &caught) }
	replies = func(ctx context.Context) {
		if t := forwardReplies(server, client, &caught); t != nil {
			close(t.fired)
			if t.fate == HangReply {
				<-ctx.Done()
			}
		}
	}
	return requests, replies
}

func (w *Tripwire) forwardRequests(client, server net.Conn, caught *atomic.Pointer[trap]) {
	buffer := make([]byte, 32<<10)
	var seen search
	for {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		t := w.armed.Load()
		if t != nil && caught.Load() == nil && seen.springs(t, buffer[:n]) && w.armed.CompareAndSwap(t, nil) {
			if t.fate == CutRequest {
				close(t.fired)
				return
			}
			caught.Store(t)
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// A search is how far one connection has come towards springing a trap.
type search struct {
	trap   *trap
	primed bool
	tail   []byte // TCP may split the bytes that a trap looks for
}

func (s *search) springs(t *trap, next []byte) bool {
	if s.trap != t {
		*s = search{trap: t}
	}
	s.tail = append(s.tail, next...)
	s.primed = s.primed || bytes.Contains(s.tail, t.after)
	found := s.primed && bytes.Contains(s.tail, t.request)
	s.tail = s.tail[max(0, len(s.tail)+1-max(len(t.request), len(t.after))):]
	return found
}

// forwardReplies returns the trap whose reply it withheld, if any.
func forwardReplies(server, client net.Conn, caught *atomic.Pointer[trap]) *trap {
	buffer := make([]byte, 32<<10)
	for {
		n, err := server.Read(buffer)
		if err != nil {
			return nil
		}
		if t := caught.Load(); t != nil {
			return t
		}
		if _, err := client.Write(buffer[:n]); err != nil {
			return nil
		}
	}
}
