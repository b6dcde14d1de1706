package follower

import (
	"encoding/json"
	"io"
	"net/http"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/seckill/seckill/tools/chaos/history"
)

// failEvery makes the receiver a fault of its own. It fails in two ways by turns.
const failEvery = 5

func (f *Follower) receive(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // its sender was killed
	}
	var p page
	verifier, err := standardwebhooks.NewWebhook(WebhookSecret)
	signed := err == nil && verifier.Verify(body, r.Header) == nil && json.Unmarshal(body, &p) == nil

	f.mu.Lock()
	defer f.mu.Unlock()
	n := len(f.told.Deliveries) + 1
	f.told.Deliveries = append(f.told.Deliveries, history.Delivery{Events: p.Items, Signed: signed, Taken: n%failEvery != 0})
	switch n % (2 * failEvery) {
	case failEvery:
		w.WriteHeader(http.StatusInternalServerError)
	case 0:
		panic(http.ErrAbortHandler) // it hangs up
	}
}
