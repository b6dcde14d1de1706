package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	startTimeout = 2 * time.Minute // generous, for a busy two-core machine
	stopTimeout  = 30 * time.Second
	probeTimeout = 5 * time.Second
	pollInterval = 25 * time.Millisecond
	startTries   = 3
)

// A Command says how to run a server.
type Command struct {
	Path string
	Args []string
	Env  []string // added to this process's environment, less its SECKILL_ and OTEL_ variables

	// User runs it, if that is not this process's.
	User *syscall.Credential

	// Ready returns nil once the server answers. Without it, nothing waits.
	Ready func(context.Context) error

	// StopSignal ends the server for good. The default is SIGKILL, since its
	// data is about to be deleted.
	StopSignal syscall.Signal
}

// A Process is a running server. Its methods are safe for concurrent use.
type Process struct {
	Name    string
	Addr    string // 127.0.0.1:port, the same after a restart
	Dir     string // its working folder, which Stop deletes
	LogPath string // its output, over all restarts

	ports   []Port
	command Command

	mu       sync.Mutex
	current  *life
	stopped  bool
	finalLog string
}

// A life is one run of a process, from exec to exit.
type life struct {
	process *os.Process
	exited  chan struct{}
	state   *os.ProcessState // set before exited closes
}

// Start runs a server that this package has no function for. It calls prepare
// with a new folder and that many ports, of which the first becomes Addr. If
// another program takes one of them first, it begins again with others.
func Start(ctx context.Context, name string, ports int, prepare func(dir string, ports []Port) (Command, error)) (*Process, error) {
	for try := 1; ; try++ {
		p := &Process{Name: name}
		err := p.setUp(ports, prepare)
		if err == nil {
			err = p.launch(ctx)
		}
		if err == nil {
			return p, nil
		}
		err = errors.Join(err, p.Stop())
		if try == startTries || !strings.Contains(strings.ToLower(p.Log()), "address already in use") {
			return nil, err
		}
	}
}

func (p *Process) setUp(ports int, prepare func(string, []Port) (Command, error)) (err error) {
	if p.Dir, err = scratchDir(p.Name); err != nil {
		return err
	}
	p.LogPath = filepath.Join(p.Dir, p.Name+".log")
	for range ports {
		port, err := ReservePort()
		if err != nil {
			return err
		}
		p.ports = append(p.ports, port)
		p.Addr = p.ports[0].Addr
	}
	p.command, err = prepare(p.Dir, p.ports)
	p.command.StopSignal = cmp.Or(p.command.StopSignal, syscall.SIGKILL)
	return err
}

func (p *Process) launch(ctx context.Context) error {
	if err := p.spawn(); err != nil {
		return fmt.Errorf("start %s: %w", p.Name, err)
	}
	if p.command.Ready == nil {
		return nil
	}
	return p.await(ctx, p.command.Ready)
}

func (p *Process) spawn() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return errors.New("it has been stopped")
	}
	log, err := os.OpenFile(p.LogPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()

	cmd := exec.Command(p.command.Path, p.command.Args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.Dir, log, log
	cmd.Env = append(cleanEnviron(), p.command.Env...)
	cmd.SysProcAttr = childAttributes(p.command.StopSignal)
	cmd.SysProcAttr.Credential = p.command.User

	next := &life{exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// To Linux the parent is the thread that forked, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ProcessState says the same
			next.state = cmd.ProcessState
			close(next.exited)
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	next.process, p.current = cmd.Process, next
	return nil
}

// cleanEnviron keeps a developer's own settings from pointing a test at their
// own database or collector.
func cleanEnviron() (env []string) {
	for _, pair := range os.Environ() {
		if !strings.HasPrefix(pair, "SECKILL_") && !strings.HasPrefix(pair, "OTEL_") {
			env = append(env, pair)
		}
	}
	return env
}

// await polls check until it passes, the process exits or time runs out.
func (p *Process) await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	life := p.life()
	for {
		probeCtx, endProbe := context.WithTimeout(ctx, probeTimeout)
		err := check(probeCtx)
		endProbe()
		if err == nil {
			return nil
		}
		select {
		case <-life.exited:
			return fmt.Errorf("%s ended before it was ready (%s):\n%s", p.Name, life.state, p.LogTail())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready (%w): %w\n%s", p.Name, ctx.Err(), err, p.LogTail())
		case <-time.After(pollInterval):
		}
	}
}

func (p *Process) life() *life {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current
}

// Log returns all that the process has written. It still works after Stop.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if text, err := os.ReadFile(p.LogPath); err == nil {
		return string(text)
	}
	return p.finalLog
}

// LogTail returns the last lines of Log.
func (p *Process) LogTail() string {
	lines := strings.Split(strings.TrimSpace(p.Log()), "\n")
	return strings.Join(lines[max(0, len(lines)-40):], "\n")
}
