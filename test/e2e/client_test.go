package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

// A reply's outcome is its problem's code, or one of these.
const (
	ok      = "200"
	created = "201"
	noReply = "no reply"
)

const (
	paymentToken  = "payment-token-of-the-tests"
	supportToken  = "support-token-of-the-tests"
	merchantToken = "merchant-token-of-the-tests"
	readerToken   = "reader-token-of-the-tests"
)

// headers say who is calling.
type headers map[string]string

var (
	nobody   = headers{}
	admin    = bearer(testenv.AdminToken)
	cashier  = bearer(paymentToken)
	support  = bearer(supportToken)
	merchant = bearer(merchantToken)
	reader   = bearer(readerToken)
)

func user(id string) headers      { return headers{"X-User-Id": id} }
func bearer(token string) headers { return headers{"Authorization": "Bearer " + token} }

// fields are a JSON body.
type fields map[string]any

type reply struct {
	Outcome string
	Status  int
	Header  http.Header
	Body    []byte
	Problem struct {
		Code, Detail, Field string
		OrderID             string `json:"order_id"`
		OrderStatus         string `json:"order_status"`
	}
}

func (r reply) meansTryAgain() bool {
	return r.Outcome == "order_in_progress" || r.Status == http.StatusTooManyRequests || r.Status == http.StatusServiceUnavailable
}

// orderID is the order that a 201 or an already_ordered names.
func (r reply) orderID() string {
	if r.Outcome == created {
		return strings.TrimPrefix(r.Header.Get("Location"), "/voucher-order/")
	}
	return r.Problem.OrderID
}

// expect ends the test unless r has this outcome.
func expect(t *testing.T, outcome string, r reply) reply {
	t.Helper()
	require.Equal(t, outcome, r.Outcome, "%s", r.Body)
	return r
}

// decode is expect, and then reads the body.
func decode[T any](t *testing.T, outcome string, r reply) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(expect(t, outcome, r).Body, &value))
	return value
}

// A client calls one instance, and fails the test on any reply that breaks the
// spec. Methods that return a reply may be called from any goroutine.
type client struct {
	*testenv.Service
	t        *testing.T
	http     *http.Client
	ctx      context.Context
	sampled  bool // check only some replies against the spec, which is slow
	released bool // the first release, whose replies lack what the spec has gained
}

func newClient(t *testing.T, instance *testenv.Service) client {
	transport := &http.Transport{MaxIdleConnsPerHost: crowdWidth}
	t.Cleanup(transport.CloseIdleConnections)
	return client{Service: instance, t: t, ctx: t.Context(), http: &http.Client{Transport: transport, Timeout: patience}}
}

// in returns the client for use in a subtest.
func (c client) in(t *testing.T) client {
	c.t, c.ctx = t, t.Context()
	return c
}

// send takes a body that is nil, text, a reader, or a value to send as JSON.
func (c client) send(who headers, method, path string, body any) reply {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.ctx, method, c.URL+path, c.encode(body))
	if !assert.NoError(c.t, err) {
		return reply{}
	}
	for name, value := range who {
		request.Header.Set(name, value)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return reply{Outcome: noReply, Body: []byte(err.Error())}
	}
	defer response.Body.Close()
	r := reply{Outcome: response.Status[:3], Status: response.StatusCode, Header: response.Header}
	if r.Body, err = io.ReadAll(response.Body); err != nil {
		return reply{Outcome: noReply, Body: []byte(err.Error())}
	}

	if r.Status >= http.StatusBadRequest {
		assert.NoError(c.t, json.Unmarshal(r.Body, &r.Problem), "%s %s: %s", method, path, r.Body)
		r.Outcome = r.Problem.Code
		assert.NoError(c.t, checkProblem(r), "%s %s: %s", method, path, r.Body)
	}
	isPreflight := method == http.MethodOptions && r.Status == http.StatusNoContent
	if !isPreflight && !c.released && (!c.sampled || rand.IntN(20) == 0) {
		assert.NoError(c.t, checkAgainstSpec(request, r), "%s %s: %s", method, path, r.Body)
		assert.NotEmpty(c.t, r.Header.Get("X-Request-Id"), "%s %s", method, path)
	}
	return r
}

func (c client) encode(body any) io.Reader {
	switch body := body.(type) {
	case nil:
		return nil
	case string:
		return strings.NewReader(body)
	case io.Reader:
		return body
	}
	text, err := json.Marshal(body)
	assert.NoError(c.t, err)
	return bytes.NewReader(text)
}

func (c client) get(who headers, path string) reply {
	c.t.Helper()
	return c.send(who, http.MethodGet, path, nil)
}

func (c client) post(who headers, path string, body any) reply {
	c.t.Helper()
	return c.send(who, http.MethodPost, path, body)
}

// inFlight sends a request and returns the function that waits for its reply.
func inFlight(t *testing.T, request func() reply) func() reply {
	done := make(chan struct{})
	var r reply
	go func() {
		defer close(done)
		r = request()
	}()
	t.Cleanup(func() { <-done })
	return func() reply {
		<-done
		return r
	}
}

// persist repeats a request for as long as it is told to try again.
func persist(request func() reply) reply {
	r := request()
	for deadline := time.Now().Add(patience); r.meansTryAgain() && time.Now().Before(deadline); r = request() {
		time.Sleep(50 * time.Millisecond)
	}
	return r
}
