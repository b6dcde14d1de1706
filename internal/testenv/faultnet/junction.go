package faultnet

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/seckill/seckill/internal/testenv"
)

// A junction listens on a port, and joins each client to a server.
type junction struct {
	port     testenv.Port
	listener net.Listener
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

// A carrier returns the functions that carry each direction of one connection.
// When either returns, both sides are closed and the other's context ends.
type carrier func(client, server net.Conn) (requests, replies func(context.Context))

func startJunction(upstream func() string, carry carrier) (*junction, error) {
	port, err := testenv.ReservePort()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", port.Addr)
	if err != nil {
		return nil, errors.Join(err, port.Release())
	}
	ctx, cancel := context.WithCancel(context.Background())
	j := &junction{port: port, listener: listener, cancel: cancel}
	j.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			j.running.Go(func() { j.join(ctx, client, upstream(), carry) })
		}
	})
	return j, nil
}

// join lasts until either side hangs up. Each learns of the other's errors as a
// closed connection, so they are not reported here.
func (j *junction) join(ctx context.Context, client net.Conn, upstream string, carry carrier) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	server, err := new(net.Dialer).DialContext(ctx, "tcp", upstream)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })

	requests, replies := carry(client, server)
	j.running.Go(func() {
		defer hangUp()
		requests(ctx)
	})
	replies(ctx)
}

func (j *junction) stop() error {
	err := j.listener.Close()
	j.cancel()
	j.running.Wait()
	return errors.Join(err, j.port.Release())
}
