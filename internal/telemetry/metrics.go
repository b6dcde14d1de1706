// Package telemetry adds metrics and traces by wrapping the services'
// interfaces, so that the order path itself mentions neither.
package telemetry

import (
	"context"
	"database/sql"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/seckill/seckill/internal/service/seckill"
)

const maxConcurrentScrapes = 4

var secondsBuckets = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}

// Metrics holds the service's Prometheus metrics. No label comes from a caller.
type Metrics struct {
	registry *prometheus.Registry

	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
	inFlight prometheus.Gauge

	lockWait        prometheus.Histogram
	lockHold        prometheus.Histogram
	batchSize       prometheus.Histogram
	expiryLag       prometheus.Gauge
	expired         prometheus.Counter
	feedLag         prometheus.Gauge
	webhookLag      prometheus.Gauge
	webhookPosts    prometheus.Counter
	webhookFailures prometheus.Counter
	weakSettings    *prometheus.GaugeVec

	LockRenewals prometheus.Counter
	LockLosses   prometheus.Counter
	LockBypasses prometheus.Counter
	LineFailures prometheus.Counter
}

// NewMetrics registers every metric, with those of the given connection pools.
func NewMetrics(pools map[string]*sql.DB) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for name, pool := range pools {
		registry.MustRegister(collectors.NewDBStatsCollector(pool, name))
	}

	auto := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return auto.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return auto.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	histogram := func(name, help string, buckets []float64) prometheus.Histogram {
		return auto.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	return &Metrics{
		registry: registry,
		requests: auto.NewCounterVec(prometheus.CounterOpts{
			Name: "seckill_requests_total", Help: `Requests answered. The outcome is "ok" or a problem's code.`,
		}, []string{"route", "outcome"}),
		duration: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "seckill_request_duration_seconds", Help: "Time taken to answer.", Buckets: secondsBuckets,
		}, []string{"route"}),
		weakSettings: auto.NewGaugeVec(prometheus.GaugeOpts{
			Name: "seckill_mysql_weak_setting", Help: "1 while this setting of MySQL's can lose a confirmed order.",
		}, []string{"setting"}),
		inFlight:        gauge("seckill_requests_in_flight", "Requests being answered."),
		lockWait:        histogram("seckill_lock_wait_seconds", "Time spent asking for a buyer's lock.", secondsBuckets),
		lockHold:        histogram("seckill_lock_hold_seconds", "Time for which a buyer's lock was held.", secondsBuckets),
		batchSize:       histogram("seckill_batch_size", "Buyers in one transaction.", prometheus.ExponentialBuckets(1, 2, 11)),
		expiryLag:       gauge("seckill_expiry_lag_seconds", "How far past its deadline the oldest unpaid order is."),
		expired:         counter("seckill_orders_expired_total", "Orders that this instance expired."),
		feedLag:         gauge("seckill_feed_lag_seconds", "How long the oldest change that is not yet in the feed has waited."),
		webhookLag:      gauge("seckill_webhook_lag_seconds", "How long the oldest event that the webhook has not taken has been in the feed."),
		webhookPosts:    counter("seckill_webhook_attempts_total", "Pages that this instance tried to deliver."),
		webhookFailures: counter("seckill_webhook_failures_total", "Those attempts that got no 2xx reply in time."),
		LockRenewals:    counter("seckill_lock_renewals_total", "Leases renewed by the watchdog."),
		LockLosses:      counter("seckill_lock_losses_total", "Leases that ended before their release."),
		LockBypasses:    counter("seckill_lock_bypasses_total", "Requests that went ahead without a lock during an outage."),
		LineFailures:    counter("seckill_line_failures_total", "Turns in which a draw or a waitlist could not be taken further."),
	}
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxConcurrentScrapes})
}

// RequestBegan counts a request as in flight.
func (m *Metrics) RequestBegan() { m.inFlight.Inc() }

// RequestEnded counts an answered request.
func (m *Metrics) RequestEnded(route, outcome string, took time.Duration) {
	m.inFlight.Dec()
	m.requests.WithLabelValues(route, outcome).Inc()
	m.duration.WithLabelValues(route).Observe(took.Seconds())
}

// BatchBegan records the size of a shared transaction.
func (m *Metrics) BatchBegan(size int) { m.batchSize.Observe(float64(size)) }

// ExpiryLagged records how long the oldest unpaid order has been overdue.
func (m *Metrics) ExpiryLagged(lag time.Duration) { m.expiryLag.Set(lag.Seconds()) }

// OrdersExpired counts orders that this instance has expired.
func (m *Metrics) OrdersExpired(count int64) { m.expired.Add(float64(count)) }

// FeedLagged records how long the oldest unpublished change has waited.
func (m *Metrics) FeedLagged(lag time.Duration) { m.feedLag.Set(lag.Seconds()) }

// WebhookLagged records how long the oldest undelivered event has waited.
func (m *Metrics) WebhookLagged(lag time.Duration) { m.webhookLag.Set(lag.Seconds()) }

// WebhookAttempted counts an attempt to deliver a page.
func (m *Metrics) WebhookAttempted(delivered bool) {
	m.webhookPosts.Inc()
	if !delivered {
		m.webhookFailures.Inc()
	}
}

// SettingChecked records whether one of MySQL's settings weakens durability.
func (m *Metrics) SettingChecked(setting string, weak bool) {
	value := 0.0
	if weak {
		value = 1
	}
	m.weakSettings.WithLabelValues(setting).Set(value)
}

// WatchHeldLocks publishes the number that held returns at each scrape.
func (m *Metrics) WatchHeldLocks(held func() int) {
	promauto.With(m.registry).NewGaugeFunc(
		prometheus.GaugeOpts{Name: "seckill_locks_held", Help: "Locks that this instance holds."},
		func() float64 { return float64(held()) })
}

// WatchShards publishes the number that down returns at each scrape.
func (m *Metrics) WatchShards(down func() int) {
	promauto.With(m.registry).NewGaugeFunc(
		prometheus.GaugeOpts{Name: "seckill_shards_down", Help: "Shards of Vitess that do not answer this instance."},
		func() float64 { return float64(down()) })
}

// Locks times the waits for locks, and the holds.
func (m *Metrics) Locks(locks seckill.Locks) seckill.Locks { return timedLocks{locks, m} }

type timedLocks struct {
	locks   seckill.Locks
	metrics *Metrics
}

func (t timedLocks) Lock(ctx context.Context, userID string, voucherID int64) (context.Context, func(), error) {
	asked := time.Now()
	ctx, unlock, err := t.locks.Lock(ctx, userID, voucherID)
	waited := time.Since(asked)
	t.metrics.lockWait.Observe(waited.Seconds())
	if err != nil {
		return nil, nil, err
	}
	return ctx, func() {
		unlock()
		t.metrics.lockHold.Observe((time.Since(asked) - waited).Seconds())
	}, nil
}
