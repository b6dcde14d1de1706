// Package follower plays the rest of the shop: one reader of the feed, and the
// webhook's receiver. It records what they are told.
package follower

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
)

// The settings that the instances must be started with.
const (
	ReaderToken   = "reader-token-of-the-fault-suite-only"
	WebhookSecret = "whsec_dGhlIGZhdWx0IHN1aXRlJ3Mgd2ViaG9vayBzZWNyZXQ="
)

// pause keeps a small machine's time for the sale.
const pause = 100 * time.Millisecond

// A Follower receives from the start, and reads once [Follower.Follow] is called.
type Follower struct {
	receiver *httptest.Server
	client   *http.Client

	mu     sync.Mutex
	told   history.Told
	cursor string
	atEnd  time.Time // when the last read that found nothing began
}

type page struct {
	Items      []history.Event `json:"items"`
	NextCursor string          `json:"next_cursor"`
}

// Start listens on a free loopback port.
func Start() *Follower {
	f := &Follower{client: &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{}}}
	f.receiver = httptest.NewServer(http.HandlerFunc(f.receive))
	return f
}

// WebhookURL is where the receiver listens.
func (f *Follower) WebhookURL() string { return f.receiver.URL }

// Stop closes the receiver.
func (f *Follower) Stop() error {
	f.receiver.Close()
	return nil
}

// Follow reads from each instance in turn, with one cursor, until stop is called.
// That also ends every idle connection, each of which costs an instance goroutines.
func (f *Follower) Follow(ctx context.Context, urls []string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for turn := 0; ; turn++ {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
				_ = f.read(ctx, urls[turn%len(urls)]) // a reader whom a fault cuts off asks again
			}
		}
	})
	return func() {
		cancel()
		reading.Wait()
		f.client.CloseIdleConnections()
		f.receiver.Config.SetKeepAlivesEnabled(false)
	}
}

func (f *Follower) read(ctx context.Context, url string) (err error) {
	began := time.Now()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/events?limit=200&wait=0.5&after="+f.cursor, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+ReaderToken)
	response, err := f.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, response.Body.Close()) }()
	var p page
	if err := json.NewDecoder(response.Body).Decode(&p); err != nil {
		return err
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	switch response.StatusCode {
	case http.StatusOK:
		f.told.Feed, f.cursor = append(f.told.Feed, p.Items...), p.NextCursor
		if len(p.Items) == 0 {
			f.atEnd = began
		}
	case http.StatusServiceUnavailable:
	default:
		f.told.Refusals = append(f.told.Refusals, fmt.Sprintf("%s to the cursor %q", response.Status, f.cursor))
	}
	return nil
}

// CaughtUp reports whether the reader has found the feed's end since a time, and the
// receiver has taken the event there.
func (f *Follower) CaughtUp(since time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.atEnd.After(since) && len(f.told.Feed) > 0 && slices.ContainsFunc(f.told.Deliveries, func(d history.Delivery) bool {
		return d.Taken && slices.Contains(d.Events, f.told.Feed[len(f.told.Feed)-1])
	})
}

// Told returns the record so far.
func (f *Follower) Told() *history.Told {
	f.mu.Lock()
	defer f.mu.Unlock()
	return new(f.told)
}
