package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestEachEventIsAppliedOnceAndAForgeryNever(t *testing.T) {
	const secret = "whsec_dGhlIGNvbnN1bWVyJ3Mgc2VjcmV0IGZvciB0ZXN0cw=="
	c, err := open(testenv.Database(t), secret)
	require.NoError(t, err)
	defer c.db.Close()

	// Every page comes once with another price, and then twice as it was signed.
	refunded := make(chan struct{}, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		deliver := func(body []byte) int {
			reply := httptest.NewRecorder()
			r.Body = io.NopCloser(bytes.NewReader(body))
			c.ServeHTTP(reply, r)
			return reply.Code
		}
		assert.Equal(t, http.StatusBadRequest, deliver(bytes.ReplaceAll(body, []byte(`"price_cents":250`), []byte(`"price_cents":999`))))
		assert.Equal(t, http.StatusNoContent, deliver(body))
		assert.Equal(t, http.StatusNoContent, deliver(body))
		if bytes.Contains(body, []byte("order.refunded")) {
			refunded <- struct{}{}
		}
	}))
	t.Cleanup(receiver.Close)

	service := testenv.Serve(t, testenv.Settings(t), map[string]string{"SECKILL_WEBHOOK_URL": receiver.URL, "SECKILL_WEBHOOK_SECRET": secret})
	post := func(path, user, body string) (id string) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, service.URL+path, strings.NewReader(body))
		require.NoError(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + testenv.AdminToken}, "X-User-Id": {user}}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		require.Less(t, response.StatusCode, 300)
		var reply struct{ ID json.RawMessage }
		require.NoError(t, json.NewDecoder(response.Body).Decode(&reply))
		return strings.Trim(string(reply.ID), `"`)
	}
	voucher := post("/voucher", "staff", `{"title": "Coffee", "stock": 2, "price_cents": 250}`)
	var order string
	for _, user := range []string{"ann", "bob"} {
		order = "/voucher-order/" + post("/voucher-order/seckill/"+voucher, user, "")
		post(order+"/pay", "staff", `{"payment_ref": "charge"}`)
	}
	post(order+"/refund", "staff", "")

	select {
	case <-refunded:
	case <-time.After(time.Minute):
		t.Fatal("the refund never arrived")
	}
	var spending string
	require.NoError(t, c.db.QueryRow("SELECT GROUP_CONCAT(user_id, '=', cents ORDER BY user_id) FROM spending").Scan(&spending))
	assert.Equal(t, "ann=250,bob=0", spending)
}
