package locktest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/lock"
)

func (s *suite) processesExclude(t *testing.T) {
	path, name := filepath.Join(t.TempDir(), "count"), newName()
	require.NoError(t, os.WriteFile(path, []byte("0"), 0o600))
	children := []*child{s.startChild(t, longTTL), s.startChild(t, longTTL), s.startChild(t, longTTL)}
	for _, c := range children {
		c.tell(t, "count", name, path)
	}
	for _, c := range children {
		require.Equal(t, "ok", c.reply(t))
	}
	count, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, strconv.Itoa(len(children)*increments), string(count))
}

func (s *suite) killedHolder(t *testing.T) {
	s.overtake(t, syscall.SIGKILL)
}

func (s *suite) pausedHolder(t *testing.T) {
	holder, next := s.overtake(t, syscall.SIGSTOP)
	require.NoError(t, holder.process.Signal(syscall.SIGCONT))
	require.Contains(t, holder.ask(t, "await-loss"), lock.ErrLost.Error())
	require.NoError(t, next.Unlock(), "the old holder took the new one's lock")
}

// overtake sends a holder a signal, and takes its lock within about the TTL.
func (s *suite) overtake(t *testing.T, signal syscall.Signal) (*child, *lock.Lock) {
	t.Helper()
	rival, holder, name := s.open(t, longTTL), s.startChild(t, shortTTL), newName()
	require.Equal(t, "ok", holder.ask(t, "lock", name))
	rival.requireRefused(t, name)

	require.NoError(t, holder.process.Signal(signal))
	signalled := time.Now()
	next := rival.take(t, name)
	require.Less(t, time.Since(signalled), shortTTL+lateness)
	return holder, next
}

func (s *suite) quietWait(t *testing.T) {
	require.Equal(t, "ok", s.startChild(t, longTTL).ask(t, "wait"))
}

// A child is another process with a client of its own.
type child struct {
	process  *os.Process
	commands io.Writer
	pipe     *os.File
	replies  *bufio.Reader
}

func (s *suite) startChild(t *testing.T, ttl time.Duration) *child {
	t.Helper()
	encoded, err := json.Marshal(childConfig{s.site, ttl})
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)
	pipe, childEnd, err := os.Pipe()
	require.NoError(t, err)

	var output Log
	onlyThisTest := "^" + strings.ReplaceAll(regexp.QuoteMeta(s.test), "/", "$/^") + "$"
	cmd := exec.CommandContext(t.Context(), self, "-test.run="+onlyThisTest)
	cmd.Env = append(os.Environ(), childVariable+"="+string(encoded))
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &output, &output, []*os.File{childEnd}
	commands, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // the end of the test has killed it
		assert.NoError(t, pipe.Close())
		assert.NotContains(t, output.String(), "DATA RACE")
		if t.Failed() {
			t.Logf("a child's output:\n%s", &output)
		}
	})
	require.NoError(t, childEnd.Close())

	c := &child{process: cmd.Process, commands: commands, pipe: pipe, replies: bufio.NewReader(pipe)}
	require.Equal(t, "ok", c.ask(t, "ready"))
	return c
}

func (c *child) ask(t *testing.T, words ...string) string {
	t.Helper()
	c.tell(t, words...)
	return c.reply(t)
}

func (c *child) tell(t *testing.T, words ...string) {
	t.Helper()
	_, err := fmt.Fprintln(c.commands, strings.Join(words, " "))
	require.NoError(t, err)
}

func (c *child) reply(t *testing.T) string {
	t.Helper()
	const longestCommand = 3 * time.Minute
	require.NoError(t, c.pipe.SetReadDeadline(time.Now().Add(longestCommand)))
	line, err := c.replies.ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSuffix(line, "\n")
}
