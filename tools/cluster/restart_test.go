package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Not parallel: it keeps the cores busy.
func TestRaceARollingRestartUnderLoadCostsNoRequest(t *testing.T) {
	const buyers = 100
	c := up(t, nil)
	front := "http://" + c.addrOf("nginx")
	stocked := send(t, "PATCH", front+"/voucher/1", `{"total": 100000000}`, "Authorization", "Bearer demo")
	require.Equal(t, http.StatusOK, stocked.status, stocked.body)

	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: buyers}, Timeout: patience}
	defer client.CloseIdleConnections()
	var users, sold atomic.Int64
	var stop atomic.Bool
	var crowd sync.WaitGroup
	finish := func() {
		stop.Store(true)
		crowd.Wait()
	}
	defer finish()
	for range buyers {
		crowd.Go(func() {
			for !stop.Load() && assert.NoError(t, buy(client, front, users.Add(1))) {
				sold.Add(1)
			}
		})
	}
	awaitSales := func() {
		enough := sold.Load() + 5*buyers
		require.Eventually(t, func() bool { return sold.Load() >= enough }, patience, 10*time.Millisecond)
	}

	for _, name := range []string{"api1", "api2"} {
		awaitSales()
		instance := c.processes[name]
		require.NoError(t, instance.Terminate())
		status, err := instance.Wait(t.Context())
		require.NoError(t, err)
		require.Zero(t, status, "exit status")
		require.NoError(t, instance.Restart(t.Context()))
	}
	awaitSales()
	finish()

	audit := send(t, "GET", front+"/voucher/1/audit", "", "Authorization", "Bearer demo")
	assert.Contains(t, audit.body, fmt.Sprintf(`"orders":%d,`, sold.Load()))
}

func buy(client *http.Client, url string, user int64) error {
	request, err := http.NewRequest("POST", url+"/voucher-order", strings.NewReader(`{"voucher_id": 1}`))
	if err != nil {
		return err
	}
	request.Header.Set("X-User-Id", fmt.Sprint(user))
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusCreated {
		return fmt.Errorf("%s: %s", response.Status, body)
	}
	return err
}
