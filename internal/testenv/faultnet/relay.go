package faultnet

import (
	"context"
	"io"
	"net"
	"sync/atomic"
)

// A Relay stands in for a DNS name. Each connection goes to the server that the
// relay pointed at when it was made, and stays there.
type Relay struct {
	Addr string // what the client dials in place of the server

	junction *junction
	target   atomic.Pointer[string]
}

// StartRelay starts a relay that points at target.
func StartRelay(_ context.Context, target string) (r *Relay, err error) {
	r = &Relay{}
	r.Point(target)
	if r.junction, err = startJunction(func() string { return *r.target.Load() }, copyBothWays); err != nil {
		return nil, err
	}
	r.Addr = r.junction.port.Addr
	return r, nil
}

// Point sends new connections to target.
func (r *Relay) Point(target string) { r.target.Store(&target) }

// Stop closes every connection and ends the relay for good.
func (r *Relay) Stop() error { return r.junction.stop() }

func copyBothWays(client, server net.Conn) (requests, replies func(context.Context)) {
	return func(context.Context) { _, _ = io.Copy(server, client) }, func(context.Context) { _, _ = io.Copy(client, server) }
}
