// Package harness is what the lab, the fault suite, the benchmark and the cluster
// share: it starts servers and instances through testenv, reads their metrics,
// and stops them again, after a signal too.
//
//	err := harness.Run(func(ctx context.Context) (err error) {
//		var rig harness.Rig
//		defer func() { err = errors.Join(err, rig.Stop()) }()
//		mysql, err := harness.Start(ctx, &rig, testenv.StartMySQL, testenv.MySQLOptions{})
//		...
//	})
//
// It imports none of the service's code, so a judge may use it.
package harness

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/seckill/seckill/internal/testenv"
)

// Run calls a command's body with a context that a signal ends, so that the body
// can stop what it started. A second Ctrl-C ends the process at once.
func Run(body func(context.Context) error) error {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	defer context.AfterFunc(ctx, func() { signal.Reset(os.Interrupt) })()
	return body(ctx)
}

// A Rig owns servers and clients until Stop. Its zero value is empty, and its
// methods are safe for concurrent use.
type Rig struct {
	mu    sync.Mutex
	stops []func() error
}

// OnStop has stop called by Stop.
func (r *Rig) OnStop(stop func() error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stops = append(r.stops, stop)
}

// Stop ends everything, the newest first, and goes on past a failure.
func (r *Rig) Stop() (err error) {
	r.mu.Lock()
	stops := r.stops
	r.stops = nil
	r.mu.Unlock()
	for _, stop := range slices.Backward(stops) {
		err = errors.Join(err, stop())
	}
	return err
}

// Start calls one of testenv's Start functions, and gives the server to r.
func Start[Options any, S testenv.Server](ctx context.Context, r *Rig, start func(context.Context, Options) (S, error), options Options) (S, error) {
	server, err := start(ctx, options)
	if err == nil {
		r.OnStop(server.Stop)
	}
	return server, err
}

// OpenDB returns a pool of connections to MySQL.
func (r *Rig) OpenDB(dsn string) (*sql.DB, error) {
	db, err := sql.Open("mysql", dsn)
	if err == nil {
		r.OnStop(db.Close)
	}
	return db, err
}

// ReserveAddr returns a loopback address that nobody else is given.
func (r *Rig) ReserveAddr() (string, error) {
	port, err := testenv.ReservePort()
	if err == nil {
		r.OnStop(port.Release)
	}
	return port.Addr, err
}

// An Instance is one process of the service.
type Instance struct {
	*testenv.Service
	PrivateURL string // serves /metrics and /debug/pprof
}

// StartInstance runs the service with header auth and [testenv.AdminToken],
// unless options.Env says otherwise.
func (r *Rig) StartInstance(ctx context.Context, options testenv.ServiceOptions) (*Instance, error) {
	private, err := r.ReserveAddr()
	if err != nil {
		return nil, err
	}
	env := map[string]string{"SECKILL_AUTH": "header", "SECKILL_ADMIN_TOKEN": testenv.AdminToken}
	maps.Copy(env, options.Env)
	env["SECKILL_METRICS_ADDR"] = private
	options.Env = env
	service, err := Start(ctx, r, testenv.StartService, options)
	if err != nil {
		return nil, err
	}
	return &Instance{Service: service, PrivateURL: "http://" + private}, nil
}
