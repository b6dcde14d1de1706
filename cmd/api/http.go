package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/seckill/seckill/internal/httpserver"
)

// slowestReply is what a request may take beyond an order's deadline: time for an audit.
const slowestReply = 35 * time.Second

// serveHTTP serves until ctx ends, then answers the requests in flight.
func (a app) serveHTTP(ctx context.Context, public, metrics http.Handler, ready *readiness) error {
	failed := make(chan error, 2)
	if addr := a.settings.MetricsAddr; addr != "" {
		private, err := a.listen(ctx, addr, privateRoutes(metrics), failed)
		if err != nil {
			return fmt.Errorf("SECKILL_METRICS_ADDR: %w", err)
		}
		defer closeLogged(a.logger, "private listener", private)
	}
	server, err := a.listen(ctx, a.settings.Addr, public, failed)
	if err != nil {
		return fmt.Errorf("SECKILL_ADDR: %w", err)
	}
	defer closeLogged(a.logger, "listener", server)
	limitMemory(server.MaxConnections())
	a.logger.Info("listening", "addr", server.Addr(), "max_connections", server.MaxConnections(), "version", buildVersion())
	if a.onListen != nil {
		a.onListen(server.Addr())
	}

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	a.logger.Info("shutting down")
	ready.draining.Store(true)
	return server.Drain(a.settings.ShutdownDelay)
}

// listen starts a server, which sends its last error to failed.
func (a app) listen(ctx context.Context, addr string, routes http.Handler, failed chan<- error) (*httpserver.Server, error) {
	server, err := httpserver.Listen(ctx, httpserver.Config{
		Addr: addr, Handler: routes, MaxConnections: a.settings.MaxConnections,
		ReplyTimeout: a.settings.OrderTimeout + slowestReply, Logger: a.logger,
	})
	if err != nil {
		return nil, err
	}
	go func() { failed <- server.Serve() }()
	return server, nil
}

func privateRoutes(metrics http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux
}
