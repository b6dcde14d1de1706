package httpserver

import (
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAClientThatDialsAllTheTimeIsAnsweredOrRefused(t *testing.T) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}
	for range 5 {
		s := start(t, 100)
		var answered atomic.Int64
		var clients sync.WaitGroup
		for range 20 {
			clients.Go(func() {
				for {
					response, err := client.Post("http://"+s.Addr(), "", http.NoBody)
					if err != nil {
						assert.True(t, errors.Is(err, syscall.ECONNREFUSED), "%v", err)
						return
					}
					response.Body.Close()
					answered.Add(1)
				}
			})
		}
		require.Eventually(t, func() bool { return answered.Load() > 100 }, patience, time.Millisecond)
		assert.NoError(t, errors.Join(s.Drain(0), s.Close()))
		clients.Wait()
	}
}
