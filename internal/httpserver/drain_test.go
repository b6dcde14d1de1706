package httpserver

import (
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// drain begins to drain, and returns the function that waits for the end.
func (s testServer) drain(delay time.Duration) (wait func()) {
	drained := make(chan error, 1)
	go func() { drained <- s.Drain(delay) }()
	return func() { require.NoError(s.t, <-drained) }
}

func (s testServer) awaitClosedPort() {
	s.t.Helper()
	require.Eventually(s.t, s.hasStoppedAccepting, patience, time.Millisecond)
	_, err := net.Dial("tcp", s.Addr())
	require.Error(s.t, err)
}

func TestDrainAnswersEveryConnectionThatWasMade(t *testing.T) {
	t.Parallel()
	s := start(t, 10)
	busy, silent, halfway, resting := s.dial(hold+"\r\n"), s.dial(""), s.dial(get), s.dial(get+"\r\n")
	<-s.holding
	require.False(t, resting.expect(http.StatusOK))
	wait := s.drain(time.Second)
	time.Sleep(time.Second / 2) // half the delay, so that the next is left half of its grace
	late := s.dial(get + "\r\n")
	require.False(t, late.expect(http.StatusOK), "a client that came back is not made to dial again")
	s.awaitClosedPort()

	assert.True(t, late.send(get+"\r\n").expect(http.StatusOK))
	assert.True(t, silent.send(get+"\r\n").expect(http.StatusOK))
	assert.True(t, halfway.send("\r\n").expect(http.StatusOK))
	resting.expectHangUp()
	close(s.goOn)
	busy.expect(http.StatusOK)
	wait()
}

func TestDrainAsksEarlierConnectionsToCloseDuringItsDelay(t *testing.T) {
	t.Parallel()
	s := start(t, 10)
	c := s.dial(get + "\r\n")
	require.False(t, c.expect(http.StatusOK))
	wait := s.drain(time.Second)
	for !c.send(get + "\r\n").expect(http.StatusOK) {
		time.Sleep(pollInterval)
	}
	s.dial(get + "Connection: close\r\n\r\n").expect(http.StatusOK) // the port is still open
	wait()
}

func TestDrainAnswersTheKernelsQueue(t *testing.T) {
	t.Parallel()
	s := start(t, 1)
	queued := []client{s.dial(hold + "Connection: close\r\n\r\n")}
	<-s.holding
	for range 5 {
		queued = append(queued, s.dial(post+"Connection: close\r\n\r\n"))
	}
	wait := s.drain(0)
	assert.Never(t, s.hasStoppedAccepting, 4*quietTime, pollInterval)

	close(s.goOn)
	for _, c := range queued {
		c.expect(http.StatusOK)
	}
	wait()
}

func TestDrainGivesUpAfterTheSlowestReply(t *testing.T) {
	t.Parallel()
	s := start(t, 1, func(s *http.Server) { s.WriteTimeout = 2 * quietTime })
	s.dial(hold + "\r\n")
	<-s.holding
	assert.ErrorContains(t, s.Drain(0), "still open")
}
