package mysqlpool

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// SpareSessions is how many sessions a pool may have beyond its size. They are
// those that are still connecting, or waiting for a slot.
const SpareSessions = 4

// readOnlyBackoff keeps a crowd from dialling a read-only server once each, which
// would use up this machine's ports.
const readOnlyBackoff = 50 * time.Millisecond

// quickStepTimeout bounds the steps that a sound server does at once: connecting, and
// answering the pool's own questions. So a server that has vanished is not waited
// for as long as a slow statement would be.
const quickStepTimeout = 2 * time.Second

// A connector opens the sessions of one pool.
type connector struct {
	driver.Connector
	config     Config
	slotQuery  string
	connecting chan struct{}             // holds a value for each spare session
	refusedAt  atomic.Pointer[time.Time] // when the server was last found read-only
}

func newConnector(plain driver.Connector, config Config) *connector {
	return &connector{
		Connector: plain, config: config,
		slotQuery:  slotQuery(config.Size),
		connecting: make(chan struct{}, SpareSessions),
	}
}

// Connect makes every failure an outage, whatever the driver calls it: with no
// connection, no statement can be at fault.
func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	// The pool also connects in the background, with no deadline of its own.
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	conn, err := c.connectInTurn(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoConnection, err)
	}
	if c.config.Vtgate != nil {
		gateway := &vtgateConn{driverConn: conn}
		return &session{driverConn: gateway, check: gateway.check, trustFor: c.config.TrustFor}, nil
	}
	check := func(ctx context.Context) error { return checkPrimary(ctx, conn) }
	return &session{driverConn: conn, check: check, trustFor: c.config.TrustFor}, nil
}

func (c *connector) connectInTurn(ctx context.Context) (driverConn, error) {
	select {
	case c.connecting <- struct{}{}:
		defer func() { <-c.connecting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if at := c.refusedAt.Load(); at != nil && time.Since(*at) < readOnlyBackoff {
		return nil, ErrNotPrimary
	}

	if c.config.Vtgate != nil {
		return c.open(ctx, vtgateSetup(c.config))
	}
	conn, err := c.open(ctx, sessionSetup(c.config))
	if err != nil {
		return nil, err
	}
	if err := awaitSlot(ctx, conn, c.slotQuery); err != nil {
		if errors.Is(err, ErrNotPrimary) {
			c.refusedAt.Store(new(time.Now()))
		}
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func (c *connector) open(ctx context.Context, setup []string) (driverConn, error) {
	ctx, cancel := context.WithTimeout(ctx, quickStepTimeout)
	defer cancel()
	opened, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn, ok := opened.(driverConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("unsupported connection type %T", opened), opened.Close())
	}
	for _, statement := range setup {
		if _, err := conn.ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	return conn, nil
}
