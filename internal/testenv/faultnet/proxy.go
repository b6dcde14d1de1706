// Package faultnet breaks the network between a client and a server. A [Proxy]
// harms all of their traffic, and a [Tripwire] one chosen request. A [Relay]
// moves the server's name to another server.
//
// All start like the servers of package testenv, so a test can write
//
//	proxy := testenv.Own(t, faultnet.StartProxy, redis.Addr)
package faultnet

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"

	"github.com/seckill/seckill/internal/testenv"
)

// A Proxy is a toxiproxy in this process. Each fault replaces the one before,
// and lasts until Heal.
type Proxy struct {
	Addr string // what the client dials in place of the server

	upstream string
	port     testenv.Port

	mu                sync.Mutex
	toxiproxy         *toxiproxy.Proxy // nil while cut
	requests, replies *valve           // nil while cut or resetting
}

// StartProxy starts a healthy proxy to the server at upstream.
func StartProxy(_ context.Context, upstream string) (*Proxy, error) {
	port, err := testenv.ReservePort()
	if err != nil {
		return nil, err
	}
	p := &Proxy{Addr: port.Addr, upstream: upstream, port: port}
	if err := p.Heal(); err != nil {
		return nil, errors.Join(err, port.Release())
	}
	return p, nil
}

// Delay holds each reply back for latency, give or take jitter.
func (p *Proxy) Delay(latency, jitter time.Duration) error {
	return p.setValves(setting{}, setting{latency: latency, jitter: jitter})
}

// BlackHole accepts connections and discards all data, both ways. Heal closes
// the connections that lost any, since their streams have gaps.
func (p *Proxy) BlackHole() error { return p.setValves(setting{drop: true}, setting{drop: true}) }

// DropReplies is half of a BlackHole: the server still runs every request.
func (p *Proxy) DropReplies() error { return p.setValves(setting{}, setting{drop: true}) }

// Heal ends any fault.
func (p *Proxy) Heal() error { return p.setValves(setting{}, setting{}) }

// Reset closes every connection, and answers the first request on each new one
// with a TCP reset. The server never sees that request.
func (p *Proxy) Reset() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replace()
	_, err := p.addToxic("reset_peer", "upstream")
	return errors.Join(err, p.toxiproxy.Start())
}

// Cut closes every connection and refuses new ones.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
}

// Stop ends the proxy for good.
func (p *Proxy) Stop() error {
	p.Cut()
	return p.port.Release()
}

func (p *Proxy) setValves(requests, replies setting) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.requests != nil {
		p.requests.set(requests)
		p.replies.set(replies)
		return nil
	}
	p.replace()
	up, upErr := p.addToxic(valveType, "upstream")
	down, downErr := p.addToxic(valveType, "downstream")
	if err := errors.Join(upErr, downErr); err != nil {
		return err
	}
	p.requests, p.replies = up.Toxic.(*valve), down.Toxic.(*valve)
	p.requests.set(requests)
	p.replies.set(replies)
	if err := p.toxiproxy.Start(); err != nil {
		p.cut()
		return err
	}
	return nil
}

// replace puts a new toxiproxy, not yet started, in the old one's place.
func (p *Proxy) replace() {
	p.cut()
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p.toxiproxy = toxiproxy.NewProxy(server, p.upstream, p.Addr, p.upstream)
}

func (p *Proxy) cut() {
	if p.toxiproxy != nil {
		p.toxiproxy.Stop()
	}
	p.toxiproxy, p.requests, p.replies = nil, nil, nil
}

func (p *Proxy) addToxic(kind, stream string) (*toxics.ToxicWrapper, error) {
	return p.toxiproxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": %q, "stream": %q}`, kind, stream)))
}
