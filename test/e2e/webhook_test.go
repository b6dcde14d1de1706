package e2e

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A delivery is one request to the receiver, which waits for the test's answer.
type delivery struct {
	id     string
	events []event
	answer chan<- int // a status, or 0 to hang up
}

type receiver struct {
	t          *testing.T
	deliveries chan delivery
	settings   settings
}

func webhookSecret(name string) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(name+"-webhook-secret-of-the-tests"))
}

// newReceiver requires a signature by each of two secrets.
func newReceiver(t *testing.T) receiver {
	r := receiver{t: t, deliveries: make(chan delivery, 16)}
	secrets := []string{webhookSecret("old"), webhookSecret("new")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		assert.Equal(t, "/hook", request.URL.Path, "a redirect was followed")
		body, err := io.ReadAll(request.Body)
		assert.NoError(t, err)
		assert.Less(t, len(body), 100_000)
		assert.NotContains(t, string(body), "for staff alone")
		for _, secret := range secrets {
			verifier, err := standardwebhooks.NewWebhook(secret)
			if assert.NoError(t, err) {
				assert.NoError(t, verifier.Verify(body, request.Header))
			}
		}
		var p page[event]
		assert.NoError(t, json.Unmarshal(body, &p))

		answer := make(chan int, 1)
		r.deliveries <- delivery{id: request.Header.Get("Webhook-Id"), events: p.Items, answer: answer}
		select {
		case status := <-answer:
			if status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		case <-request.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	r.settings = settings{"SECKILL_WEBHOOK_URL": server.URL + "/hook?key=in-the-url", "SECKILL_WEBHOOK_SECRET": strings.Join(secrets, ",")}
	return r
}

func (r receiver) next() delivery { return receive(r.t, "a delivery", r.deliveries) }

func (r receiver) accept(n int) (events []event) {
	for len(events) < n {
		d := r.next()
		events = append(events, d.events...)
		d.answer <- http.StatusNoContent
	}
	return events
}

func TestRaceAFailingReceiverCostsBuyersNothingAndLosesNothing(t *testing.T) {
	t.Parallel()
	const buyers = 400 // more than a page
	r := newReceiver(t)
	s := newShop(t, 2, r.settings, settings{"SECKILL_EVENT_RETENTION": "1s"})
	v := s.a.newVoucher(buyers)
	_, cursor := s.a.follow("", 1)

	first := r.next()
	first.answer <- http.StatusInternalServerError
	for _, status := range []int{http.StatusTemporaryRedirect, 0} {
		again := r.next()
		assert.Equal(t, [2]any{first.id, first.events}, [2]any{again.id, again.events})
		again.answer <- status
	}
	assert.Equal(t, outcomes{created: buyers}, tally(s.buyers(buyers, v)))
	await(t, "the lag shows", func() bool { return s.a.metrics()["seckill_webhook_lag_seconds"] > 2 })
	feed := decode[page[event]](t, ok, s.a.get(reader, "/events?limit=1000&after="+cursor)).Items
	require.Len(t, feed, buyers, "retention waits for the webhook")

	assert.Equal(t, append(first.events, feed...), r.accept(1+buyers))
	await(t, "all is delivered and deleted", func() bool {
		return s.besideFeed().count("SELECT COUNT(*) FROM seckill_feed") == 0 && s.a.metrics()["seckill_webhook_lag_seconds"] == 0
	})
	assert.Empty(t, r.deliveries, "nothing comes twice once it is taken")
	assert.GreaterOrEqual(t, s.a.metrics()["seckill_webhook_failures_total"]+s.b.metrics()["seckill_webhook_failures_total"], 3.0)
	assert.Contains(t, s.a.Log()+s.b.Log(), "the receiver answered 500")
	assert.NotContains(t, s.a.Log()+s.b.Log(), "in-the-url")
}

func TestRaceOneInstanceDeliversAndAnotherTakesOver(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	s := newShop(t, 1, r.settings)
	v := s.a.newVoucher(1)
	unanswered := r.next()

	s.start().newOrder("ann", v)
	await(t, "the second instance has looked", func() bool { return s.b.metrics()["seckill_webhook_lag_seconds"] > 0 })
	require.Empty(t, r.deliveries, "while the first is in an attempt")
	require.NoError(t, s.a.Kill())

	again := r.next()
	assert.Equal(t, unanswered.id, again.id)
	again.answer <- http.StatusOK
	assert.Equal(t, []string{"order.placed ann/1 by buyer ann"}, told(r.accept(1)))
}

func TestRaceASilentReceiverIsGivenUpOnAndAskedAgain(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	c := newShop(t, 1, r.settings).a
	c.newVoucher(1)
	assert.Equal(t, r.next().id, r.next().id)
	c.shutDown()
}

func TestTheWebhookIsNotToldWhatAVoucherRequires(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	newShop(t, 1, r.settings).a.newVoucher(1, fields{"requires": fields{"tier": "for staff alone"}})
	assert.Len(t, r.accept(1), 1)
}
