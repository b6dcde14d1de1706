// Package tamper is a MySQL proxy that breaks the service from outside, so that
// the fault suite can be seen to fail with no broken code in the service.
package tamper

import (
	"bytes"
	"context"
	"io"
	"net"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seckill/seckill/internal/testenv/faultnet"
)

// A Mischief says what a proxy does to the statements that pass through it.
type Mischief struct {
	// NoRowLocks blanks FOR UPDATE, and holds back the write that follows the
	// check, so that the race that it opens shows in every run.
	NoRowLocks bool
	// CommitLate acknowledges COMMIT at once and sends it this much later.
	CommitLate time.Duration
	// LoseEvents lets some transactions commit without their events.
	LoseEvents bool
	// LoseSeats lets orders commit without their people's seats.
	LoseSeats bool
	// LoseRedemptions saves a redemption without its time, so the order looks unused.
	LoseRedemptions bool
	// LoseWaiters never saves how many wait, so every line looks empty.
	LoseWaiters bool
}

// A Proxy stands between unencrypted clients and one server.
type Proxy struct {
	listener net.Listener
	upstream string
	mischief Mischief
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Start listens on a free loopback port.
func Start(ctx context.Context, upstream string, mischief Mischief) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	p := &Proxy{listener: listener, upstream: upstream, mischief: mischief, stop: stop}
	p.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.running.Go(func() { p.serve(ctx, client) })
		}
	})
	return p, nil
}

// Addr is where clients connect.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Stop closes every connection.
func (p *Proxy) Stop() error {
	err := p.listener.Close()
	p.stop()
	p.running.Wait()
	return err
}

// serve passes any failure on to the other side, by closing its connection.
func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	ctx, hangUp := context.WithCancelCause(ctx)
	context.AfterFunc(ctx, func() { _ = client.Close() })
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.upstream)
	if err != nil {
		hangUp(err)
		return
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })

	s := &session{Mischief: p.mischief, client: client, server: server}
	p.running.Go(func() { hangUp(eachPacket(server, s.reply)) })
	hangUp(eachPacket(client, s.request))
}

const (
	raceWindow = 10 * time.Millisecond
	loseEvery  = 5
)

// A packet is three bytes of length, a sequence number and a payload.
const headerSize = 4

var (
	commitPayload = []byte("\x03COMMIT") // COM_QUERY
	okPacket      = []byte{7, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0}
	takeStock     = []byte("SET stock = stock -")
	insertEvents  = []byte("\x03" + faultnet.MySQLChange)
	insertSeats   = []byte("\x03INSERT INTO seckill_seat (")
	redeemedAt    = regexp.MustCompile("redeemed_at = '[^']*'")
	waiters       = regexp.MustCompile(", line_waiting =")
	forUpdate     = regexp.MustCompile("FOR UPDATE( SKIP LOCKED)?")
)

func blank(text []byte) []byte { return bytes.Repeat([]byte(" "), len(text)) }

// overwrite keeps the length of text, and so of its packet.
func overwrite(text []byte, with string) {
	copy(text, blank(text))
	copy(text, with)
}

type session struct {
	Mischief
	client, server net.Conn
	answered       atomic.Bool // the client already has the server's next reply
	inserts        int         // of events
}

func (s *session) request(packet []byte) error {
	if s.NoRowLocks {
		packet = forUpdate.ReplaceAllFunc(packet, blank)
		if bytes.Contains(packet, takeStock) {
			time.Sleep(raceWindow)
		}
	}
	if s.LoseEvents && bytes.HasPrefix(packet[headerSize:], insertEvents) {
		if s.inserts++; s.inserts%loseEvery == 0 {
			overwrite(packet[headerSize+1:], "DO 0")
		}
	}
	if s.LoseSeats && bytes.HasPrefix(packet[headerSize:], insertSeats) {
		overwrite(packet[headerSize+1:], "DO 0")
	}
	if s.LoseRedemptions {
		overwrite(redeemedAt.Find(packet), "redeemed_at = NULL")
	}
	if s.LoseWaiters {
		overwrite(waiters.Find(packet), ", line_ranked =") // which the statement then sets again
	}
	if s.CommitLate > 0 && bytes.Equal(packet[headerSize:], commitPayload) {
		s.answered.Store(true)
		if _, err := s.client.Write(okPacket); err != nil {
			return err
		}
		time.Sleep(s.CommitLate)
	}
	_, err := s.server.Write(packet)
	return err
}

func (s *session) reply(packet []byte) error {
	if s.answered.Swap(false) {
		return nil
	}
	_, err := s.client.Write(packet)
	return err
}

func eachPacket(from io.Reader, handle func(packet []byte) error) error {
	for {
		packet := make([]byte, headerSize)
		if _, err := io.ReadFull(from, packet); err != nil {
			return err
		}
		size := int(packet[0]) | int(packet[1])<<8 | int(packet[2])<<16
		packet = append(packet, make([]byte, size)...)
		if _, err := io.ReadFull(from, packet[headerSize:]); err != nil {
			return err
		}
		if err := handle(packet); err != nil {
			return err
		}
	}
}
