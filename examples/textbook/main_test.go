package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

const (
	// serveVariable makes the test binary run the example in place of the tests.
	serveVariable = "TEXTBOOK_SERVE"
	created       = "created"
)

var client = &http.Client{Timeout: time.Minute}

func TestMain(m *testing.M) {
	if os.Getenv(serveVariable) != "" {
		main()
	}
	testenv.Main(m)
}

// A sale is voucher 1, two processes of the example, and the service, which
// creates the tables and the voucher.
type sale struct {
	t        *testing.T
	service  string
	examples [2]string
	db       *sql.DB
	redis    *redis.Client
}

func startSale(t *testing.T, stock int) sale {
	t.Helper()
	settings := testenv.Settings(t)
	s := sale{t: t, service: testenv.Serve(t, settings).URL}
	for i := range s.examples {
		s.examples[i] = "http://" + testenv.Own(t, startExample, settings).Addr
	}

	var err error
	s.db, err = sql.Open("mysql", settings["SECKILL_MYSQL_DSN"])
	require.NoError(t, err)
	options, err := redis.ParseURL(settings["SECKILL_REDIS_URL"])
	require.NoError(t, err)
	s.redis = redis.NewClient(options)
	t.Cleanup(func() {
		assert.NoError(t, s.db.Close())
		assert.NoError(t, s.redis.Close())
	})

	voucher := fmt.Sprintf(`{"title":"Coffee","stock":%d,"price_cents":250,"pay_within_seconds":600}`, stock)
	require.Equal(t, created, s.post(s.service+"/voucher", "Authorization", "Bearer "+testenv.AdminToken, voucher))
	return s
}

func startExample(ctx context.Context, settings map[string]string) (*testenv.Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return testenv.Start(ctx, "textbook", 1, func(_ string, ports []testenv.Port) (testenv.Command, error) {
		env := []string{serveVariable + "=1", "GORACE=halt_on_error=1", "SECKILL_ADDR=" + ports[0].Addr}
		for name, value := range settings {
			env = append(env, name+"="+value)
		}
		return testenv.Command{Path: self, Env: env, Ready: func(ctx context.Context) error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", ports[0].Addr)
			if err != nil {
				return err
			}
			return conn.Close()
		}}, nil
	})
}

// post returns created, the code of a refusal, or the text of an error.
func (s sale) post(url, header, value, body string) string {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	request.Header.Set(header, value)
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	var reply struct{ Code string }
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return err.Error()
	}
	if response.StatusCode == http.StatusCreated {
		return created
	}
	return reply.Code
}

func (s sale) buy(url, user string) string {
	return s.post(url+"/voucher-order", "X-User-Id", user, `{"voucher_id":1}`)
}

func (s sale) count(query string) (n int) {
	s.t.Helper()
	assert.NoError(s.t, s.db.QueryRowContext(s.t.Context(), query).Scan(&n))
	return n
}

func (s sale) lockKeys() []string {
	s.t.Helper()
	keys, err := s.redis.Keys(s.t.Context(), "seckill:lock:order:*").Result()
	require.NoError(s.t, err)
	return keys
}

// holdVoucher stops every order at its decrement, until the result is rolled back.
func (s sale) holdVoucher() *sql.Tx {
	s.t.Helper()
	tx, err := s.db.BeginTx(s.t.Context(), nil)
	require.NoError(s.t, err)
	_, err = tx.ExecContext(s.t.Context(), "SELECT id FROM voucher WHERE id = 1 FOR UPDATE")
	require.NoError(s.t, err)
	return tx
}

func (s sale) awaitDecrements(n int) {
	s.t.Helper()
	const waiting = `SELECT COUNT(*) FROM information_schema.processlist
		WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE '%UPDATE voucher SET%'`
	require.Eventually(s.t, func() bool { return s.count(waiting) == n }, orderTimeout, 10*time.Millisecond)
}

func TestRaceSellsExactlyTheStockAndOneEach(t *testing.T) {
	const stock, users, clicks, atOnce = 50, 150, 4, 64
	s := startSale(t, stock)

	var replies [users][clicks]string
	var crowd sync.WaitGroup
	turns := make(chan struct{}, atOnce)
	for user := range users {
		for click := range clicks {
			turns <- struct{}{}
			crowd.Go(func() {
				replies[user][click] = s.buy(s.examples[click%2], fmt.Sprint("user-", user))
				<-turns
			})
		}
	}
	crowd.Wait()

	counts := map[string]int{}
	for user := range users {
		for _, reply := range replies[user] {
			counts[reply]++
		}
	}
	assert.Equal(t, stock, counts[created], counts)
	assert.Equal(t, users*clicks-stock, counts["order_in_progress"]+counts["already_ordered"]+counts["not_on_sale"], counts)
	assert.Equal(t, stock, s.count("SELECT COUNT(*) FROM voucher_order"))
	assert.Equal(t, stock, s.count("SELECT COUNT(DISTINCT user_id) FROM voucher_order"))
	assert.Zero(t, s.count("SELECT stock FROM voucher"))
	assert.Empty(t, s.lockKeys())
}

func TestTheLockIsHeldWhileTheTransactionRuns(t *testing.T) {
	s := startSale(t, 10)
	held := s.holdVoucher()
	first := make(chan string, 1)
	go func() { first <- s.buy(s.examples[0], "ann") }()
	s.awaitDecrements(1)

	assert.Equal(t, "order_in_progress", s.buy(s.examples[1], "ann"))
	require.NoError(t, held.Rollback())
	assert.Equal(t, created, <-first)
	assert.Equal(t, "already_ordered", s.buy(s.examples[1], "ann"))
}

func TestALostLockGivesNoSecondOrder(t *testing.T) {
	s := startSale(t, 10)
	held := s.holdVoucher()
	replies := make(chan string, len(s.examples))
	for i, example := range s.examples {
		go func() { replies <- s.buy(example, "ann") }()
		s.awaitDecrements(i + 1)
		require.NoError(t, s.redis.FlushDB(t.Context()).Err())
	}

	require.NoError(t, held.Rollback())
	assert.ElementsMatch(t, []string{created, "already_ordered"}, []string{<-replies, <-replies})
	assert.Equal(t, 9, s.count("SELECT stock FROM voucher"))
}

func TestTheServiceHonoursTheExamplesOrders(t *testing.T) {
	s := startSale(t, 2)
	require.Equal(t, created, s.buy(s.examples[0], "ann"))
	require.Equal(t, created, s.buy(s.service, "bob"))

	assert.Equal(t, "already_ordered", s.buy(s.service, "ann"))
	assert.Equal(t, "already_ordered", s.buy(s.examples[0], "bob"))
	assert.Equal(t, 2, s.count(`SELECT COUNT(*) FROM voucher_order
		WHERE status = 'unpaid' AND price_cents = 250 AND expires_at = created_at + INTERVAL 600 SECOND`))
}

func TestABadRequestIsRefused(t *testing.T) {
	s := startSale(t, 1)
	for _, bad := range []struct{ user, body string }{
		{"", `{"voucher_id":1}`},
		{strings.Repeat("x", 129), `{"voucher_id":1}`},
		{"ann", `{}`},
		{"ann", `{"voucher_id":"1"}`},
	} {
		assert.Equal(t, "invalid_request", s.post(s.examples[0]+"/voucher-order", "X-User-Id", bad.user, bad.body), bad)
	}
}
