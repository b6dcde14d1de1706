package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/loadtest/auditor"
	"github.com/seckill/seckill/loadtest/driver"
)

// A subject says what to start. Its zero value is one instance with header auth
// and otherwise default settings, on an empty table.
type subject struct {
	env       map[string]string
	jwt       bool
	instances int
	table     table
	reference string // the outside program's mode; it then stands in for the service
}

// A deployment is a running subject.
type deployment struct {
	*bench
	subject
	services []*testenv.Service
	private  []testenv.Port // each instance's metrics and profiles
	signing  *driver.JWT
	client   *driver.Client
	store    auditor.Store
}

type load func(context.Context, *deployment) (figures, error)

// plenty is more stock than any run can sell.
const plenty = 100_000_000

// on gives each run processes of its own, so that no idle instance adds to the
// servers' counters and no run inherits another's heap or caches.
func on(s subject, l load) runFunc {
	return func(ctx context.Context, b *bench) (result figures, err error) {
		d := &deployment{bench: b, subject: s}
		defer func() { err = errors.Join(err, d.shutDown()) }()
		if err := d.launch(ctx); err != nil {
			return nil, err
		}
		if err := d.warmUp(ctx); err != nil {
			return nil, fmt.Errorf("warm up: %w", err)
		}
		return l(ctx, d)
	}
}

func (d *deployment) launch(ctx context.Context) error {
	options := testenv.ServiceOptions{Binary: d.Binary, Env: map[string]string{}}
	if d.reference != "" {
		options.Binary, options.Args, d.table = d.Reference, []string{d.reference}, referenceTables
	} else {
		options.Env = map[string]string{"SECKILL_AUTH": "header", "SECKILL_ADMIN_TOKEN": testenv.AdminToken}
		maps.Copy(options.Env, d.Set)
		maps.Copy(options.Env, d.env)
	}
	if d.jwt {
		d.signing = &driver.JWT{Secret: rand.Text() + rand.Text()}
		options.Env["SECKILL_AUTH"], options.Env["SECKILL_JWT_SECRET"] = "jwt", d.signing.Secret
	}
	database, err := d.prepare(ctx, d.table)
	if err != nil {
		return err
	}
	d.store = auditor.SQL{DB: database.db}
	options.Env["SECKILL_MYSQL_DSN"], options.Env["SECKILL_REDIS_URL"] = database.dsn, d.redis.URL()

	target := driver.Target{AdminToken: testenv.AdminToken, JWT: d.signing}
	for range max(d.instances, 1) {
		port, err := testenv.ReservePort()
		if err != nil {
			return err
		}
		d.private = append(d.private, port)
		options.Env["SECKILL_METRICS_ADDR"] = port.Addr
		service, err := testenv.StartService(ctx, options)
		if err != nil {
			return err
		}
		d.services, target.URLs = append(d.services, service), append(target.URLs, service.URL)
	}
	d.client, err = driver.NewClient(target)
	return err
}

// warmUp gets past what happens once: pools fill, the heap is first touched, a new
// table's file is extended, and pages that another trial evicted are read back.
func (d *deployment) warmUp(ctx context.Context) error {
	sale, err := d.openSale(ctx, driver.Terms{Stock: plenty})
	if err != nil {
		return err
	}
	stats, err := sale.Run(ctx, driver.Plan{Connections: 64, Duration: d.Duration / 2})
	if err == nil && stats.Of(driver.Created).Count == 0 {
		return fmt.Errorf("no order was placed: %v\n%s", stats.Outcomes, d.services[0].LogTail())
	}
	return err
}

func (d *deployment) openSale(ctx context.Context, terms driver.Terms) (*driver.Sale, error) {
	if d.reference != "" {
		return d.client.Join(1), nil
	}
	return d.client.Open(ctx, terms)
}

// drain stops the instances gracefully, so that nothing commits after it returns.
func (d *deployment) drain() (err error) {
	for _, service := range d.services {
		err = errors.Join(err, service.Terminate())
	}
	return err
}

func (d *deployment) shutDown() (err error) {
	for _, service := range d.services {
		err = errors.Join(err, service.Stop())
	}
	for _, port := range d.private {
		err = errors.Join(err, port.Release())
	}
	return err
}

// profiled runs load, beside a CPU profile of the first instance if one is wanted.
func (d *deployment) profiled(ctx context.Context, load func() error) error {
	if d.profileName == "" || d.reference != "" {
		return load()
	}
	var both errgroup.Group
	both.Go(load)
	both.Go(func() error {
		profile, err := d.getPrivate(ctx, fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", d.Duration.Seconds()))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(d.Out, d.profileName+".pprof"), profile, 0o600)
	})
	return both.Wait()
}

// getPrivate reads a path of the first instance's private listener.
func (d *deployment) getPrivate(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, d.Duration+time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+d.private[0].Addr+path, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", path, response.Status, body)
	}
	return body, errors.Join(err, response.Body.Close())
}
