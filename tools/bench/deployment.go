package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/loadtest/auditor"
	"github.com/seckill/seckill/loadtest/driver"
	"github.com/seckill/seckill/tools/harness"
)

// A subject says what to start. Its zero value is one instance with header auth
// and otherwise default settings, on an empty table.
type subject struct {
	env       map[string]string
	jwt       bool
	instances int
	table     table
	shards    int    // of a Vitess cluster that stands in for MySQL
	reference string // the outside program's mode; it then stands in for the service
}

// A deployment is a running subject.
type deployment struct {
	*bench
	subject
	*database
	own      harness.Rig // what ends with this run
	vitess   *testenv.Vitess
	services []*harness.Instance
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
		defer func() { err = errors.Join(err, d.own.Stop()) }()
		if err := d.launch(ctx); err != nil {
			return nil, err
		}
		if err := d.warmUp(ctx); err != nil {
			return nil, fmt.Errorf("warm up: %w", err)
		}
		return l(ctx, d)
	}
}

func (d *deployment) launch(ctx context.Context) (err error) {
	options := testenv.ServiceOptions{Env: d.lock.Settings()}
	if d.reference != "" {
		options.Args, d.table = []string{d.reference}, referenceTables
	} else {
		maps.Copy(options.Env, d.Set)
		maps.Copy(options.Env, d.env)
	}
	if d.jwt {
		d.signing = &driver.JWT{Secret: rand.Text() + rand.Text()}
		options.Env["SECKILL_AUTH"], options.Env["SECKILL_JWT_SECRET"] = "jwt", d.signing.Secret
	}
	if d.shards > 0 {
		d.database, err = d.startVitess(ctx)
	} else {
		d.database, err = d.prepare(ctx, d.table)
	}
	if err != nil {
		return err
	}
	d.store = auditor.SQL{DB: d.db}
	options.Binary, options.Env["SECKILL_MYSQL_DSN"] = d.binaryFor(d.table), d.dsn

	target := driver.Target{AdminToken: testenv.AdminToken, JWT: d.signing}
	for range max(d.instances, 1) {
		service, err := d.own.StartInstance(ctx, options)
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

// openVouchers returns the IDs of n new vouchers, which follow each other since
// nobody else creates any.
func (d *deployment) openVouchers(ctx context.Context, n int, terms driver.Terms) ([]int64, error) {
	ids := make([]int64, n)
	var opening errgroup.Group
	opening.SetLimit(16)
	for i := range ids {
		opening.Go(func() error {
			sale, err := d.openSale(ctx, terms)
			if err == nil {
				ids[i] = sale.VoucherID
			}
			return err
		})
	}
	err := opening.Wait()
	slices.Sort(ids)
	return ids, err
}

// audit judges every reply of a sale.
func (d *deployment) audit(ctx context.Context, sale *driver.Sale) error {
	verdict, err := auditor.Audit(ctx, sale, d.store)
	return errors.Join(err, verdict.Err())
}

// drain stops the instances gracefully, so that nothing commits after it returns.
func (d *deployment) drain() (err error) {
	for _, service := range d.services {
		err = errors.Join(err, service.Terminate())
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
		url := fmt.Sprintf("%s/debug/pprof/profile?seconds=%.0f", d.services[0].PrivateURL, d.Duration.Seconds())
		profile, err := harness.Get(ctx, url, d.Duration+time.Minute)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(d.Out, d.profileName+".pprof"), profile, 0o600)
	})
	return both.Wait()
}
