package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/internal/handler"
	"github.com/seckill/seckill/internal/sale"
)

// A probe writes, and anyone may ask for one. This is all that a dependency gets.
const (
	probeInterval = 250 * time.Millisecond
	probeBurst    = 2
)

var errDraining = &notReady{cause: "The instance is shutting down.", err: errors.New("shutting down")}

// readiness says whether a load balancer should send this instance requests.
type readiness struct {
	database *dependency
	lock     *dependency // nil if orders go on without it
	draining atomic.Bool
}

// check probes the dependencies side by side, so that one that hangs cannot use
// up another's time.
func (r *readiness) check(ctx context.Context, query handler.ReadyQuery) error {
	if r.draining.Load() {
		return errDraining
	}
	var lockErr *notReady
	var probes sync.WaitGroup
	if r.lock != nil && !query.ExcludeLock {
		probes.Go(func() { lockErr = r.lock.check(ctx) })
	}
	databaseErr := r.database.check(ctx)
	probes.Wait()

	if r.draining.Load() { // it began while they ran
		return errDraining
	}
	if databaseErr != nil && lockErr != nil {
		return &notReady{cause: databaseErr.cause + " " + lockErr.cause, err: errors.Join(databaseErr.err, lockErr.err)}
	}
	if err := cmp.Or(databaseErr, lockErr); err != nil {
		return err
	}
	return nil
}

// A dependency is a server that orders need.
type dependency struct {
	name   string
	probe  func(context.Context) error
	pace   *rate.Limiter
	shared singleflight.Group
}

// newDependency takes a probe whose errors stay in the log. Callers see only the
// result of a method Cause() string, if an error in the chain has one: a clause
// such as "it is read-only", with no address, user or secret.
func newDependency(name string, probe func(context.Context) error) *dependency {
	return &dependency{name: name, probe: probe, pace: rate.NewLimiter(rate.Every(probeInterval), probeBurst)}
}

// check joins the probe that is under way, or waits for the next. No answer is
// kept, so none is out of date.
func (d *dependency) check(ctx context.Context) *notReady {
	_, err, _ := d.shared.Do("", func() (any, error) {
		time.Sleep(d.pace.Reserve().Delay())
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pingTimeout)
		defer cancel()
		return nil, d.probe(ctx)
	})
	if err == nil {
		return nil
	}
	return &notReady{cause: fmt.Sprintf("The %s is not ready: %s.", d.name, causeOf(err)), err: fmt.Errorf("%s: %w", d.name, err)}
}

func causeOf(err error) string {
	var explained interface{ Cause() string }
	switch {
	case errors.As(err, &explained):
		return strings.TrimSuffix(explained.Cause(), ".")
	case errors.Is(err, context.DeadlineExceeded):
		return "it does not answer in time"
	default:
		return "it cannot be reached or used; the log says why"
	}
}

// notReady is a [sale.ErrUnavailable] and nothing else, whatever err matches.
type notReady struct {
	cause string
	err   error
}

func (e *notReady) Error() string { return "not ready: " + e.err.Error() }
func (e *notReady) Cause() string { return e.cause }
func (e *notReady) Unwrap() error { return sale.ErrUnavailable }
