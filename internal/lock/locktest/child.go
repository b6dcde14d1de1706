package locktest

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
)

// childVariable holds a childConfig as JSON. The child is the test binary again. It
// reads one command a line, answers on descriptor 3, and ends with its input.
const childVariable = "LOCKTEST_CHILD"

type childConfig struct {
	Site Site
	TTL  time.Duration
}

type childProcess struct {
	locker *lock.Locker
	held   *lock.Lock
}

func serveAsChild(t *testing.T, subject Subject, encoded string) {
	t.Helper()
	var o childConfig
	require.NoError(t, json.Unmarshal([]byte(encoded), &o))
	backend, err := subject.Open(o.Site, o.TTL, slog.Default())
	require.NoError(t, err)
	defer func() { require.NoError(t, backend.Close()) }()
	require.NoError(t, awaitPing(bounded(t), backend))

	s := childProcess{locker: lock.New(backend, lock.Options{TTL: o.TTL, MaxHold: time.Hour})}
	replies := os.NewFile(3, "replies")
	for commands := bufio.NewScanner(os.Stdin); commands.Scan(); {
		reply := "ok"
		if err := s.runCommand(t.Context(), strings.SplitN(commands.Text(), " ", 3)); err != nil {
			reply = strings.ReplaceAll(err.Error(), "\n", "; ")
		}
		_, err := fmt.Fprintln(replies, reply)
		require.NoError(t, err)
	}
}

func (s *childProcess) runCommand(ctx context.Context, words []string) (err error) {
	switch words[0] {
	case "ready":
		return nil
	case "lock":
		s.held, err = s.locker.Lock(ctx, words[1])
		return err
	case "await-loss":
		<-s.held.Context().Done()
		return s.held.Unlock()
	case "count":
		return s.count(ctx, words[1], words[2])
	case "churn":
		return s.churn(ctx)
	case "wait":
		return s.waitQuietly(ctx)
	}
	return fmt.Errorf("unknown command %q", words[0])
}

const increments = 25

// count adds to the number in a file, in a way that only a lock makes safe.
func (s *childProcess) count(ctx context.Context, name, path string) error {
	increment := func() error {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		n, err := strconv.Atoi(string(text))
		if err != nil {
			return err
		}
		time.Sleep(2 * time.Millisecond) // long enough for a second holder to show
		return os.WriteFile(path, []byte(strconv.Itoa(n+1)), 0o600)
	}
	for range increments {
		held, err := s.locker.Lock(ctx, name)
		if err != nil {
			return err
		}
		if err := errors.Join(increment(), held.Unlock()); err != nil {
			return err
		}
	}
	return nil
}

func (s *childProcess) churn(ctx context.Context) error {
	// A pool keeps a goroutine for each connection that a crowd has opened.
	const pooled = 40
	before := runtime.NumGoroutine()
	if err := churn(ctx, s.locker, distinctNames); err != nil {
		return err
	}
	for end := time.Now().Add(patience); runtime.NumGoroutine() > before+pooled; time.Sleep(pollInterval) {
		if time.Now().After(end) {
			return fmt.Errorf("%d goroutines became %d", before, runtime.NumGoroutine())
		}
	}
	if held := s.locker.Held(); held != 0 {
		return fmt.Errorf("%d locks are still counted as held", held)
	}
	return nil
}

// waitQuietly measures processor time, which a busy machine does not add to.
func (s *childProcess) waitQuietly(ctx context.Context) error {
	const wait, allowed = 4 * time.Second, 200 * time.Millisecond
	name := newName()
	held, err := s.locker.Lock(ctx, name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	before, beforeErr := processorTime()
	if _, err := s.locker.Lock(ctx, name); !errors.Is(err, context.DeadlineExceeded) {
		return errors.Join(errors.New("the wait did not time out"), err)
	}
	after, afterErr := processorTime()
	if after-before > allowed {
		return fmt.Errorf("a wait of %v used the processor for %v", wait, after-before)
	}
	return errors.Join(beforeErr, afterErr, held.Unlock())
}

func processorTime() (time.Duration, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err
}
