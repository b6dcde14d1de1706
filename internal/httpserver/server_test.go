package httpserver

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	patience = time.Minute

	get     = "GET / HTTP/1.1\r\nHost: shop\r\n"
	getBig  = "GET /big HTTP/1.1\r\nHost: shop\r\n\r\n"
	post    = "POST / HTTP/1.1\r\nHost: shop\r\n"
	hold    = "POST /hold HTTP/1.1\r\nHost: shop\r\n"
	longest = "Content-Length: 65536\r\n\r\n"
)

var (
	longestBody    = strings.Repeat("\n", 64<<10)
	largestRequest = post + "Cookie: " + strings.Repeat("x", 16<<10-100) + "\r\n" + longest + longestBody
	bigReply       = make([]byte, 1<<20)
)

func tinyFields(n int) string { return strings.Repeat("a:\r\n", n) }

// A testServer works on each request to /hold until it is told to go on.
type testServer struct {
	*Server
	t             *testing.T
	holding, goOn chan struct{}
}

func start(t *testing.T, maxConnections int, changes ...func(*http.Server)) testServer {
	t.Helper()
	s := testServer{t: t, holding: make(chan struct{}, 10), goOn: make(chan struct{})}
	var err error
	s.Server, err = Listen(t.Context(), Config{
		Addr: "127.0.0.1:0", Handler: s, MaxConnections: maxConnections, ReplyTimeout: patience, Logger: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	s.http.ReadHeaderTimeout, s.http.ReadTimeout = time.Hour, time.Hour // so that no timeout makes the room
	for _, change := range changes {
		change(s.http)
	}
	served := make(chan error)
	go func() { served <- s.Serve() }()
	t.Cleanup(func() {
		assert.NoError(t, s.Close())
		assert.Error(t, <-served)
		s.await("the table is empty", func(t *table) bool {
			return t.open.Len() == 0 && t.charged == 0 && t.large.Len() == 0
		})
	})
	return s
}

func (s testServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/unread" {
		return
	}
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	switch r.URL.Path {
	case "/hold":
		s.holding <- struct{}{}
		select {
		case <-s.goOn:
		case <-s.t.Context().Done():
		}
	case "/big":
		_, _ = w.Write(bigReply) // its clients never read
	}
}

func (s testServer) await(what string, done func(*table) bool) {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		s.conns.mu.Lock()
		defer s.conns.mu.Unlock()
		return done(s.conns)
	}, patience, time.Millisecond, "waiting until %s", what)
}

type client struct {
	net.Conn
	t *testing.T
}

func (s testServer) dial(opening string) client {
	s.t.Helper()
	conn, err := net.Dial("tcp", s.Addr())
	require.NoError(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	require.NoError(s.t, conn.SetDeadline(time.Now().Add(patience)))
	return client{conn, s.t}.send(opening)
}

func (c client) send(text string) client {
	c.t.Helper()
	_, err := io.WriteString(c, text)
	require.NoError(c.t, err)
	return c
}

func (c client) expect(status int) (closing bool) {
	c.t.Helper()
	response, err := http.ReadResponse(bufio.NewReader(c), nil)
	require.NoError(c.t, err)
	require.NoError(c.t, response.Body.Close())
	require.Equal(c.t, status, response.StatusCode)
	return response.Close
}

func (c client) expectHangUp() {
	c.t.Helper()
	if _, err := io.Copy(io.Discard, c); err != nil {
		require.ErrorIs(c.t, err, syscall.ECONNRESET)
	}
}

// slowClients each hold at least so many bytes, and then do no more.
var slowClients = map[string]struct {
	sends string
	holds int
}{
	"silent":              {},
	"idle":                {sends: get + "\r\n"},
	"short head":          {sends: get},
	"tiny fields":         {get + tinyFields(190), 19_000},
	"huge field":          {get + "Cookie: " + strings.Repeat("x", 19_000), 19_000},
	"huge URL":            {"GET /" + strings.Repeat("x", 19_000), 19_000},
	"head behind another": {get + "\r\n" + get + tinyFields(900), 90_000},
	"body":                {post + longest + longestBody[1:], 65_000},
	"unread body":         {"GET /unread HTTP/1.1\r\nHost: shop\r\n" + longest + longestBody[1:], 65_000},
	"chunked body":        {post + "Transfer-Encoding: chunked\r\n\r\nffff\r\n" + longestBody[9:], 65_000},
	"never reads":         {strings.Repeat(getBig, 20), 1_000_000},
}

func TestSlowClientsOfEveryKindAreChargedAndGiveUpTheirPlace(t *testing.T) {
	for name, slow := range slowClients {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, 1)
			c := s.dial(slow.sends)
			s.await("it is charged", func(t *table) bool { return t.open.Len() == 1 && t.charged >= slow.holds-allowanceBytes })

			s.dial(largestRequest).expect(http.StatusOK)
			c.expectHangUp()
		})
	}
}

func TestOnlyTheLongestWaitMakesRoom(t *testing.T) {
	t.Parallel()
	s := start(t, 4)
	busy := []client{s.dial(hold + "\r\n"), s.dial(hold + "Content-Length: 2\r\n\r\n{}")}
	<-s.holding
	<-s.holding
	active, trickling := s.dial(""), s.dial(get)
	s.await("all are open", func(t *table) bool { return t.open.Len() == 4 })
	active.send(get + "\r\n").expect(http.StatusOK)
	trickling.send("a:\r\n")

	s.dial(get + "\r\n").expect(http.StatusOK)
	trickling.expectHangUp()
	active.send(get + "\r\n").expect(http.StatusOK)
	close(s.goOn)
	for _, c := range busy {
		c.expect(http.StatusOK)
	}
}

func TestRoomIsMadeInTheOrderOfTheLastRequests(t *testing.T) {
	t.Parallel()
	s := start(t, 4)
	clients := []client{s.dial(""), s.dial(""), s.dial(""), s.dial("")}
	s.await("all are open", func(t *table) bool { return t.open.Len() == 4 })
	order := []int{2, 0, 3, 1}
	for n, i := range order {
		clients[i].send(get + "\r\n").expect(http.StatusOK)
		s.await("it is idle", func(t *table) bool { return countIdle(t) == n+1 })
	}

	for _, i := range order {
		s.dial(hold + "\r\n")
		<-s.holding
		clients[i].expectHangUp()
	}
}

func countIdle(t *table) (n int) {
	for _, e := range t.open {
		e.conn.mu.Lock()
		if e.conn.phase == idle {
			n++
		}
		e.conn.mu.Unlock()
	}
	return n
}

func TestANewcomerWaitsWhileEveryConnectionIsWorkedOn(t *testing.T) {
	t.Parallel()
	s := start(t, 1)
	busy := s.dial(hold + "\r\n")
	<-s.holding
	newcomer := s.dial(hold + "\r\n")
	assert.Never(t, func() bool { return len(s.holding) > 0 }, 2*minWait, pollInterval)

	close(s.goOn)
	busy.expect(http.StatusOK)
	newcomer.expect(http.StatusOK)
}

func TestTheBudgetClosesOnlyLargeConnectionsThatWait(t *testing.T) {
	t.Parallel()
	s := start(t, 1000)
	small, busy := s.dial(get), s.dial(hold+longest+longestBody)
	<-s.holding
	oldest := s.dial(post + longest + longestBody[1:])
	s.await("it is charged", func(t *table) bool { return t.large.Len() == 1 })
	for range budgetBytes/len(bigReply) + 5 {
		s.dial(strings.Repeat(getBig, 20))
	}

	oldest.expectHangUp()
	s.dial(largestRequest).expect(http.StatusOK)
	small.send("\r\n").expect(http.StatusOK)
	close(s.goOn)
	busy.expect(http.StatusOK)
}

func TestAnAnsweredRequestIsChargedNoMore(t *testing.T) {
	t.Parallel()
	s := start(t, 10)
	c := s.dial(post + longest + strings.Repeat(" ", 64<<10))
	c.expect(http.StatusOK)
	s.await("nothing is charged", func(t *table) bool { return t.open.Len() == 1 && t.charged == 0 })
}

func TestHeadsPastTheLimitsAreRefused(t *testing.T) {
	t.Parallel()
	s := start(t, 10)
	c := s.dial("")
	for range 3 { // the lines of a body, or of an earlier request, are no fields
		c.send(post + tinyFields(maxHeaderFields-2) + "Content-Length: 2000\r\n\r\n" + tinyFields(500)).expect(http.StatusOK)
	}

	var trailers strings.Builder
	for i := range maxHeaderFields + 1 {
		fmt.Fprint(&trailers, "t", i, ",")
	}
	for _, fields := range []string{
		tinyFields(maxHeaderFields) + "\r\n",
		tinyFields(maxHeaderFields), // without waiting for its end
		tinyFields(4000),
		"Transfer-Encoding: chunked\r\nTrailer: " + trailers.String() + "\r\n\r\n",
		"Cookie: " + strings.Repeat("x", 32<<10) + "\r\n",
	} {
		assert.True(t, s.dial(post+fields).expect(http.StatusRequestHeaderFieldsTooLarge))
	}
}

// A pipe has no buffer, like a socket whose client has stopped reading.
type pipe struct{ net.Conn }

func (pipe) CloseWrite() error { return nil }

func TestARefusalThatIsNotReadIsGivenUp(t *testing.T) {
	t.Parallel()
	near, far := net.Pipe()
	defer far.Close()
	c := &conn{socket: pipe{near}, table: &table{maxOpen: 1}}
	require.True(t, c.table.add(c))
	failed := make(chan error, 1)
	go func() {
		_, err := c.Read(make([]byte, bufferBytes))
		failed <- err
	}()
	client{far, t}.send(get + tinyFields(maxHeaderFields))

	select {
	case err := <-failed:
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
	case <-time.After(20 * lingerTime):
		assert.Fail(t, "the refusal is still being written")
	}
}

func TestABodyThatIsNotWantedIsNotAskedFor(t *testing.T) {
	t.Parallel()
	c := start(t, 10).dial("POST /unread HTTP/1.1\r\nHost: shop\r\nExpect: 100-continue\r\n" + longest)
	assert.True(t, c.expect(http.StatusOK))
}

func TestConnectionsLeaveDescriptorsToSpare(t *testing.T) {
	t.Parallel()
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	assert.Less(t, uint64(start(t, math.MaxInt).MaxConnections()), limit.Cur)
	assert.Equal(t, 7, start(t, 7).MaxConnections())
}
