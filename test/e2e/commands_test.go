package e2e

import (
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

// run runs a command that must end by itself, with no settings but these. Both
// addresses default to unused ones, so it cannot touch a developer's own servers.
func run(t *testing.T, env settings, args ...string) (output string, status int) {
	t.Helper()
	binary, err := testenv.ServiceBinary()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, binary, args...)
	unused := settings{"SECKILL_ADDR": testenv.FreeAddr(t), "SECKILL_REDIS_URL": "redis://" + testenv.FreeAddr(t)}
	for name, value := range merged(unused, env, settings{"GORACE": "atexit_sleep_ms=0"}) {
		command.Env = append(command.Env, name+"="+value)
	}
	text, err := command.CombinedOutput()
	require.True(t, command.ProcessState != nil && command.ProcessState.Exited(), "%v did not end: %v\n%s", args, err, text)
	require.NotContains(t, string(text), "goroutine ", "a message, not a stack")
	return string(text), command.ProcessState.ExitCode()
}

func succeed(t *testing.T, env settings, args ...string) string {
	t.Helper()
	output, status := run(t, env, args...)
	require.Zero(t, status, output)
	return output
}

func fail(t *testing.T, env settings, args ...string) string {
	t.Helper()
	output, status := run(t, env, args...)
	require.NotZero(t, status, output)
	return output
}

func TestVersionCommand(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, `^seckill \S+ go1\.`, succeed(t, nil, "version"))
}

func TestTokenCommandNamesWhatItLacks(t *testing.T) {
	t.Parallel()
	assert.Contains(t, fail(t, nil, "token", "--user", "ann"), "SECKILL_JWT_SECRET")
	assert.Contains(t, fail(t, jwtMode, "token"), "--user")
}

func TestMigrateCommand(t *testing.T) {
	t.Parallel()
	s := newShop(t, 0)
	tables := func() int {
		return s.count("SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name LIKE 'voucher%'")
	}
	assert.Contains(t, succeed(t, s.settings, "migrate", "status"), "schema version 0")
	assert.Zero(t, tables())

	migrated := succeed(t, s.settings, "migrate", "up")
	assert.Equal(t, 2, tables())
	assert.Equal(t, migrated, succeed(t, s.settings, "migrate"))

	s.besideFeed().exec("UPDATE seckill_migrations SET dirty = TRUE")
	assert.Contains(t, succeed(t, s.settings, "migrate", "status"), "not finished")
	latest := regexp.MustCompile(`\d+`).FindString(migrated)
	assert.Equal(t, migrated, succeed(t, s.settings, "migrate", "force", latest))
}

func TestDemoPrintsACurlLineThatWorks(t *testing.T) {
	t.Parallel()
	curl := testenv.Program(t, "curl")
	c := newClient(t, testenv.Own(t, testenv.StartService, testenv.ServiceOptions{Args: []string{"demo"}}))
	var line string
	await(t, "the demo prints its line", func() bool {
		line = regexp.MustCompile(`curl .*\n`).FindString(c.Log())
		return line != ""
	})
	require.Contains(t, line, c.Addr)

	shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", line)
	shell.Env = []string{"PATH=" + filepath.Dir(curl)}
	output, err := shell.Output()
	require.NoError(t, err)
	assert.Contains(t, string(output), "201 Created")

	a := c.audit(voucher{ID: 1})
	assert.Equal(t, [2]int{99, 100}, [2]int{a.Stock, a.Total})
	expect(t, "already_ordered", c.buy("42", voucher{ID: 1}))

	require.NoError(t, c.Signal(syscall.SIGINT))
	c.assertExitsCleanly()
}
