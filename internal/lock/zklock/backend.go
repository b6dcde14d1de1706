package zklock

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/seckill/seckill/internal/lock/remote"
)

// maxCalls is enough calls in flight for ZooKeeper to share its disk writes among
// them, and far below the 1,000 at which it throttles its clients.
const maxCalls = 128

// Backend is a [lock.Backend] whose leases are also [lock.Fencer]s.
type Backend struct {
	ttl      time.Duration
	sessions *sessions
	link     *remote.Link
}

// New returns a back end on the ensemble at addrs, each a host or host:port.
// It asks for ttl as its session timeout, and connects in the background.
func New(addrs []string, ttl time.Duration, logger *slog.Logger) (*Backend, error) {
	if ttl < time.Millisecond {
		return nil, errors.New("the lock TTL must be at least 1ms")
	}
	for _, addr := range zk.FormatServers(addrs) {
		host, port, splitErr := net.SplitHostPort(addr)
		_, portErr := strconv.ParseUint(port, 10, 16)
		if splitErr != nil || portErr != nil || host == "" || strings.ContainsAny(host, "/@ ") {
			return nil, errors.New("a ZooKeeper address must be host or host:port, with no scheme or path")
		}
	}
	if logger == nil {
		logger = slog.Default()
	}
	sessions, err := openSessions(addrs, ttl, logger)
	if err != nil {
		return nil, fmt.Errorf("ZooKeeper: %w", err)
	}
	b := &Backend{ttl: ttl, sessions: sessions}
	b.link = remote.NewLink(b.ping, maxCalls, logger)
	return b, nil
}

// Close ends the session, which frees every lock that it holds.
func (b *Backend) Close() error {
	b.sessions.close() // first, because nothing else interrupts the client's calls
	b.link.Close()
	return nil
}

// discard gets rid of the claim's node. One left behind would block its name
// for as long as the session lives, so the last resort is to end the session.
func (c *claim) discard() {
	if c.session != nil {
		c.link.CleanUp(c.remove, c.session.end)
	}
}

// remove uses the present session: the claim's own may be one that we have
// given up and the server has not.
func (c *claim) remove(context.Context) (err error) {
	conn, node := c.sessions.current().conn, c.node
	if node == "" {
		node, err = c.find(conn)
	}
	if err == nil {
		err = conn.Delete(node, anyVersion)
	}
	if errors.Is(err, zk.ErrNoNode) {
		return nil
	}
	return err
}

// find looks for the node of a create whose reply was lost.
func (c *claim) find(conn *zk.Conn) (string, error) {
	// We may have moved to a server that has not applied the create yet.
	if _, err := conn.Sync(c.bucket); err != nil {
		return "", err
	}
	nodes, _, err := conn.Children(c.bucket)
	if err != nil {
		return "", err
	}
	for _, node := range nodes {
		if node = c.bucket + "/" + node; strings.HasPrefix(node, c.pathPrefix()) {
			return node, nil
		}
	}
	return "", zk.ErrNoNode
}
