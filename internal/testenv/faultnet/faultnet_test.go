package faultnet_test

import (
	"context"
	"database/sql"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/internal/testenv/faultnet"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const patience = 20 * time.Second

// echoServer returns the address of a server that repeats what it is sent.
func echoServer(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func echo(conn net.Conn, text string, wait time.Duration) error {
	if err := conn.SetDeadline(time.Now().Add(wait)); err != nil {
		return err
	}
	if _, err := io.WriteString(conn, text); err != nil {
		return err
	}
	_, err := io.ReadFull(conn, make([]byte, len(text)))
	return err
}

func echoOnce(addr string, wait time.Duration) error {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	return echo(conn, "hello", wait)
}

func TestEachFaultShowsAndHeals(t *testing.T) {
	t.Parallel()
	proxy := testenv.Own(t, faultnet.StartProxy, echoServer(t))
	for _, fault := range []struct {
		name   string
		inject func() error
		wait   time.Duration
		want   error
	}{
		{"delay", func() error { return proxy.Delay(time.Second, 0) }, 100 * time.Millisecond, os.ErrDeadlineExceeded},
		{"black hole", proxy.BlackHole, 100 * time.Millisecond, os.ErrDeadlineExceeded},
		{"dropped replies", proxy.DropReplies, 100 * time.Millisecond, os.ErrDeadlineExceeded},
		{"reset", proxy.Reset, patience, syscall.ECONNRESET},
		{"cut", func() error { proxy.Cut(); return nil }, patience, syscall.ECONNREFUSED},
	} {
		require.NoError(t, fault.inject(), fault.name)
		assert.ErrorIs(t, echoOnce(proxy.Addr, fault.wait), fault.want, fault.name)
		require.NoError(t, proxy.Heal(), fault.name)
		assert.NoError(t, echoOnce(proxy.Addr, patience), "after %s", fault.name)
	}
}

func TestFaultsCanChangeUnderTraffic(t *testing.T) {
	t.Parallel()
	proxy := testenv.Own(t, faultnet.StartProxy, echoServer(t))
	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			for ctx.Err() == nil {
				conn, err := net.Dial("tcp", proxy.Addr)
				if err != nil {
					continue
				}
				// These clients hang up with several replies on their way.
				for range 5 {
					_ = echo(conn, strings.Repeat("x", 40<<10), time.Millisecond)
				}
				_ = conn.Close()
			}
		})
	}
	for range 15 {
		for _, inject := range []func() error{func() error { return proxy.Delay(5*time.Millisecond, 0) }, proxy.BlackHole, proxy.Reset} {
			require.NoError(t, inject())
			_ = echoOnce(proxy.Addr, 10*time.Millisecond)
			require.NoError(t, proxy.Heal())
		}
	}
	stop()
	clients.Wait()
	assert.NoError(t, echoOnce(proxy.Addr, patience))
}

func requireFired(t *testing.T, fired <-chan struct{}) {
	t.Helper()
	select {
	case <-fired:
	case <-time.After(patience):
		require.Fail(t, "the tripwire did not fire")
	}
}

func TestTripwireCatchesBytesSplitOverTwoReads(t *testing.T) {
	t.Parallel()
	wire := testenv.Own(t, faultnet.StartTripwire, echoServer(t))
	conn, err := net.Dial("tcp", wire.Addr)
	require.NoError(t, err)
	defer conn.Close()

	fired := wire.Arm("needle", faultnet.HangReply)
	require.NoError(t, echo(conn, "hay nee", patience))
	require.NoError(t, conn.SetDeadline(time.Time{}))
	_, err = io.WriteString(conn, "dle hay")
	require.NoError(t, err)
	requireFired(t, fired)
	assert.ErrorIs(t, echo(conn, "anyone?", 100*time.Millisecond), os.ErrDeadlineExceeded)
}

func TestTripwireLosesOneCommit(t *testing.T) {
	t.Parallel()
	for fate, wantRows := range map[faultnet.Fate]int{faultnet.CutReply: 1, faultnet.CutRequest: 0} {
		addr := testenv.SharedMySQL(t).Addr
		wire := testenv.Own(t, faultnet.StartTripwire, addr)
		db, err := sql.Open("mysql", strings.Replace(testenv.Database(t), addr, wire.Addr, 1))
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, db.Close()) })
		_, err = db.Exec("CREATE TABLE note (n INT)")
		require.NoError(t, err)

		fired := wire.Arm(faultnet.MySQLCommit, fate)
		tx, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
		require.NoError(t, err)
		_, err = tx.Exec("INSERT INTO note VALUES (1)")
		require.NoError(t, err)
		require.Error(t, tx.Commit())
		requireFired(t, fired)

		var rows int
		require.NoError(t, db.QueryRow("SELECT COUNT(*) FROM note").Scan(&rows))
		assert.Equal(t, wantRows, rows)
	}
}

func TestTripwireLosesOneRedisReply(t *testing.T) {
	t.Parallel()
	wire := testenv.Own(t, faultnet.StartTripwire, testenv.SharedRedis(t).Addr)
	client := redis.NewClient(&redis.Options{Addr: wire.Addr, MaxRetries: -1, ReadTimeout: patience})
	defer client.Close()

	fired := wire.Arm(faultnet.RedisCommand("set"), faultnet.CutReply)
	require.ErrorIs(t, client.SetNX(t.Context(), "key", "first", time.Minute).Err(), io.EOF)
	requireFired(t, fired)
	assert.Equal(t, "first", client.Get(t.Context(), "key").Val())
	assert.NoError(t, client.Set(t.Context(), "key", "second", 0).Err())
}

func TestRelayMovesOnlyNewConnections(t *testing.T) {
	t.Parallel()
	old := testenv.Own(t, faultnet.StartProxy, echoServer(t))
	relay := testenv.Own(t, faultnet.StartRelay, old.Addr)
	conn, err := net.Dial("tcp", relay.Addr)
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, echo(conn, "before", patience))

	relay.Point(echoServer(t))
	require.NoError(t, echo(conn, "after", patience))
	old.Cut()
	assert.Error(t, echo(conn, "still on the old server", patience))
	assert.NoError(t, echoOnce(relay.Addr, patience))
}
