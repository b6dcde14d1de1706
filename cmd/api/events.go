package main

import (
	"context"
	"sync"
	"time"

	"github.com/seckill/seckill/internal/service/feed"
	"github.com/seckill/seckill/internal/service/webhook"
	"github.com/seckill/seckill/internal/telemetry"
)

// startEvents starts the feed, and the jobs that its settings ask for.
func (a app) startEvents(ctx context.Context, metrics *telemetry.Metrics) (events *feed.Feed, stop func(), err error) {
	receiver, err := a.settings.webhookReceiver()
	if err != nil {
		return nil, nil, err
	}
	events = feed.New(a.store, metrics, a.logger, receiver != nil)
	// The feed outlasts ctx, since the last requests need it.
	stopFeed := inBackground(context.WithoutCancel(ctx), events.Run)
	stopJobs := inBackground(ctx, func(ctx context.Context) {
		var jobs sync.WaitGroup
		defer jobs.Wait()
		if receiver != nil {
			jobs.Go(func() { webhook.Job{Store: a.store, Receiver: receiver, Observer: metrics, Logger: a.logger}.Run(ctx) })
		}
		if keepFor := time.Duration(a.settings.EventRetention); keepFor > 0 {
			jobs.Go(func() {
				feed.Retention{Store: a.store, KeepFor: keepFor, HasWebhook: receiver != nil, Logger: a.logger}.Run(ctx)
			})
		}
	})
	return events, func() {
		stopJobs()
		stopFeed()
	}, nil
}
