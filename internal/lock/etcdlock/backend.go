package etcdlock

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/seckill/seckill/internal/lock/remote"
)

// maxCalls is enough calls in flight for etcd to share its disk writes among them,
// and few enough that each is answered well within its lease.
const maxCalls = 64

// Backend is a [lock.Backend] whose leases are also [lock.Fencer]s.
type Backend struct {
	ttl    time.Duration
	client *clientv3.Client
	link   *remote.Link
}

// New returns a back end on the cluster at endpoints, each a host:port with an
// optional http:// or https://. It connects in the background.
func New(endpoints []string, ttl time.Duration, logger *slog.Logger) (*Backend, error) {
	if ttl < time.Millisecond {
		return nil, errors.New("the lock TTL must be at least 1ms")
	}
	urls := make([]string, len(endpoints))
	for i, endpoint := range endpoints {
		var err error
		if urls[i], err = endpointURL(endpoint); err != nil {
			return nil, err
		}
	}
	if logger == nil {
		logger = slog.Default()
	}
	client, err := clientv3.New(clientv3.Config{
		Endpoints: urls,
		Logger:    zap.NewNop(), // it logs every failed call, and those errors reach us anyway
		// Drop a member that hangs. gRPC allows no shorter interval.
		DialKeepAliveTime:    10 * time.Second,
		DialKeepAliveTimeout: 2 * time.Second,
		// By default, gRPC waits up to two minutes before it reconnects.
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 500 * time.Millisecond},
			MinConnectTimeout: 2 * time.Second,
		})},
	})
	if err != nil {
		return nil, fmt.Errorf("etcd: %w", err)
	}
	b := &Backend{ttl: ttl, client: client}
	b.link = remote.NewLink(b.ping, maxCalls, logger)
	return b, nil
}

func endpointURL(endpoint string) (string, error) {
	if !strings.Contains(endpoint, "://") {
		endpoint = "http://" + endpoint
	}
	u, err := url.Parse(strings.TrimSuffix(endpoint, "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Port() == "" || u.Path != "" || u.User != nil {
		return "", errors.New("an etcd endpoint must be host:port, http://host:port or https://host:port")
	}
	return u.Scheme + "://" + u.Host, nil
}

// Close closes the connections. Leases that are still held expire.
func (b *Backend) Close() error {
	b.link.Close()
	if err := b.client.Close(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
