package main

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/seckill/seckill/internal/handler"
	"github.com/seckill/seckill/internal/handler/page"
	"github.com/seckill/seckill/internal/lock"
	"github.com/seckill/seckill/internal/repo"
	"github.com/seckill/seckill/internal/sale"
	"github.com/seckill/seckill/internal/service/expiry"
	"github.com/seckill/seckill/internal/service/line"
	"github.com/seckill/seckill/internal/service/order"
	"github.com/seckill/seckill/internal/service/seckill"
	"github.com/seckill/seckill/internal/service/voucher"
	"github.com/seckill/seckill/internal/telemetry"
)

const (
	traceFlushTimeout = 3 * time.Second

	// heapFloor is allocated and never touched. The live heap is so small that the
	// collector would otherwise run many times a second, and raising GOGC instead
	// would also multiply the memory of thousands of connections.
	heapFloor = 32 << 20
)

var demoDraft = sale.Draft{
	ID:    1,
	Stock: 100,
	Terms: sale.Edit{Title: sale.To("Demo voucher"), PriceCents: sale.To[int64](990)},
}

// An app is the service on top of stores that are already open.
type app struct {
	settings    serviceSettings
	store       *repo.Store
	storeReady  func(context.Context) error
	safeguards  func(context.Context) ([]repo.Safeguard, error) // nil for the embedded store
	locks       lock.Backend
	auth        handler.Authenticator
	authMode    string
	demoVoucher bool
	logger      *slog.Logger
	onListen    func(addr string) // optional
}

// run wires the services together and serves until ctx ends. Its deferred calls
// then stop each part after the parts that use it.
func (a app) run(ctx context.Context) error {
	defer runtime.KeepAlive(make([]byte, heapFloor))
	s := a.settings
	codes, err := a.loadCodes(ctx)
	if err != nil {
		return err
	}
	if err := a.checkDataKey(ctx); err != nil {
		return err
	}
	metrics := telemetry.NewMetrics(a.store.Pools())
	metrics.WatchShards(a.store.ShardsDown)

	cache := voucher.NewCache(a.store, s.OrderTimeout)
	defer cache.Close()
	vouchers := voucher.New(a.store, cache)
	if a.demoVoucher {
		if _, err := vouchers.Create(ctx, sale.System, demoDraft); err != nil {
			return fmt.Errorf("cannot create the demo voucher: %w", err)
		}
	}

	// A voucher's queue holds what its shares of the two gates let in.
	orders := order.New(a.store, cache, order.Config{
		BatchMax: s.BatchMax, MaxWaiting: handler.MaxShare(s.MaxInFlight) + handler.MaxShare(handler.MaxStaffInFlight),
		Timeout: s.OrderTimeout, OnBatch: metrics.BatchBegan,
	})
	defer orders.Close()

	locker := lock.New(a.locks, lock.Options{
		TTL: s.LockTTL, MaxHold: s.LockMaxHold, Logger: a.logger,
		OnRenew: metrics.LockRenewals.Inc, OnLoss: metrics.LockLosses.Inc,
	})
	metrics.WatchHeldLocks(locker.Held)
	locks := metrics.Locks(seckill.BuyerLocks{Locker: locker, Wait: s.LockWait, Logger: a.logger})
	ready := &readiness{database: newDependency("database", a.storeReady)}
	if s.proceedsWithoutLock() {
		locks = seckill.ProceedOnOutage(locks, a.logger, metrics.LockBypasses.Inc)
	} else {
		ready.lock = newDependency("lock", a.locks.Ping)
	}
	seller := &seckill.Service{Locks: locks, Orders: orders, Lines: orders, Vouchers: cache, Timeout: s.OrderTimeout}

	events, stopEvents, err := a.startEvents(ctx, metrics)
	if err != nil {
		return err
	}
	defer stopEvents()

	routes := handler.Config{
		Seller: seller, Orders: orders, Entrance: seller, Lines: orders, Vouchers: vouchers, Feed: events,
		Auth: a.auth, Codes: codes, HasDataKey: s.DataKey != "",
		Stopping: ctx, Ready: ready.check, Page: page.Handler(a.authMode),
		Timeout: s.OrderTimeout, RateLimit: s.RateLimit, MaxInFlight: s.MaxInFlight, CORSOrigins: s.CORSOrigins,
		Observer: metrics, Logger: a.logger,
	}
	if s.MetricsAddr == "" {
		routes.Metrics = metrics.Handler()
	}
	flushTraces, err := a.trace(ctx, seller, &routes)
	if err != nil {
		return err
	}
	defer flushTraces()

	if a.safeguards != nil {
		defer inBackground(ctx, durabilityWatch{read: a.safeguards, publish: metrics.SettingChecked, logger: a.logger}.run)()
	}
	defer inBackground(ctx, expiry.Job{Store: a.store, Orders: orders, Locker: locker, Observer: metrics, Logger: a.logger}.Run)()
	defer inBackground(ctx, line.Job{Store: a.store, Orders: orders, OnFailure: metrics.LineFailures.Inc, Logger: a.logger}.Run)()
	return a.serveHTTP(ctx, handler.New(routes), metrics.Handler(), ready)
}

// trace adds spans to the order path and the routes, if tracing is on.
func (a app) trace(ctx context.Context, seller *seckill.Service, routes *handler.Config) (flush func(), err error) {
	propagator, err := telemetry.NewPropagator(a.logger)
	if err != nil {
		return nil, err
	}
	provider, err := telemetry.NewTracerProvider(ctx, buildVersion(), a.logger)
	if provider == nil {
		return func() {}, err
	}
	telemetry.TraceOrders(seller, provider)
	routes.Middleware = append(routes.Middleware, telemetry.TraceRequests(provider, propagator))
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), traceFlushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			a.logger.Warn("cannot export the last traces", "error", err)
		}
	}, nil
}

// inBackground starts job, and returns the function that stops it and waits.
func inBackground(ctx context.Context, job func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { job(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}
