package testenv

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"testing"
)

// AdminToken is the admin token in [Settings], and the demo's.
const AdminToken = "demo"

// A Server is anything that a Start function returns.
type Server interface{ Stop() error }

// Require ends the test if err is not nil. A program that is not installed
// skips it, unless SECKILL_TEST_NO_SKIP=1. Any other error fails it.
func Require(t testing.TB, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if !MaySkip(err) {
		t.Fatal(err)
	}
	noteSkip(t, err.Error())
	t.Skip(err) //nolint:forbidigo // every other skip comes through here
}

// MaySkip reports whether err says that this machine lacks something, and
// SECKILL_TEST_NO_SKIP=1 has not made that a failure.
func MaySkip(err error) bool {
	return (errors.Is(err, ErrNotInstalled) || errors.Is(err, ErrNoSmallDisk)) && os.Getenv("SECKILL_TEST_NO_SKIP") != "1"
}

// noteSkip adds to the list that `make test` prints at its end.
func noteSkip(t testing.TB, reason string) {
	t.Helper()
	path := os.Getenv("SECKILL_TEST_SKIP_LOG")
	if path == "" {
		return
	}
	list, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err == nil {
		_, err = fmt.Fprintf(list, "%s\t%s\n", reason, t.Name())
		err = errors.Join(err, list.Close())
	}
	if err != nil {
		t.Errorf("record the skip: %v", err)
	}
}

// Program is [Find] for a test.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	path, err := Find(names...)
	Require(t, err)
	return path
}

// FreeAddr returns a loopback address that stays unused until the test ends.
func FreeAddr(t testing.TB) string {
	t.Helper()
	port, err := ReservePort()
	Require(t, err)
	t.Cleanup(func() { Require(t, port.Release()) })
	return port.Addr
}

// Own starts a server for this test alone, which may therefore break it. It
// stops when the test ends, and a failed test shows the end of its log.
func Own[Options any, S Server](t testing.TB, start func(context.Context, Options) (S, error), options Options) S {
	t.Helper()
	server, err := start(t.Context(), options)
	Require(t, err)
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
		if logged, ok := any(server).(interface{ LogTail() string }); ok && t.Failed() {
			t.Logf("the log of %T ends:\n%s", server, logged.LogTail())
		}
	})
	return server
}

// Settings returns the service's settings for a new database on each shared
// server, with header auth and [AdminToken]. Instances that are given the same
// settings serve the same sales.
func Settings(t testing.TB) map[string]string {
	t.Helper()
	return settingsFor(t, Database(t))
}

// LastingSettings is [Settings] for instances that outlive the test.
func LastingSettings(t testing.TB) map[string]string {
	t.Helper()
	return settingsFor(t, lastingDatabase(t))
}

func settingsFor(t testing.TB, dsn string) map[string]string {
	t.Helper()
	return map[string]string{
		"SECKILL_MYSQL_DSN":   dsn,
		"SECKILL_REDIS_URL":   RedisURL(t),
		"SECKILL_AUTH":        "header",
		"SECKILL_ADMIN_TOKEN": AdminToken,
	}
}

// Serve runs an instance until the test ends. Later settings win over earlier
// ones. A data race in the instance fails the test.
func Serve(t testing.TB, settings ...map[string]string) *Service {
	t.Helper()
	env := map[string]string{}
	for _, more := range settings {
		maps.Copy(env, more)
	}
	return Own(t, StartService, ServiceOptions{Env: env})
}

// ServeAnywhere runs an instance on real servers where they are installed, and
// the embedded demo where they are not. Either way it has header auth,
// [AdminToken] and voucher 1 with 100 units. It is for tests that prove nothing
// about races.
func ServeAnywhere(t testing.TB, settings map[string]string) *Service {
	t.Helper()
	var mysqlErr error
	if !OnVitess() {
		_, mysqlErr = sharedMySQL()
	}
	_, redisErr := sharedRedis()
	for _, err := range []error{mysqlErr, redisErr} {
		if MaySkip(err) {
			noteSkip(t, err.Error()+" (these ran on the embedded stores)")
			return Own(t, StartService, ServiceOptions{Args: []string{"demo"}, Env: settings})
		}
	}
	return Serve(t, Settings(t), map[string]string{"SECKILL_DEMO_VOUCHER": "true"}, settings)
}
