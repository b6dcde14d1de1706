package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// ErrNoSmallDisk reports that this machine cannot make a [SmallDisk]. It skips a
// test, as [ErrNotInstalled] does.
var ErrNoSmallDisk = errors.New("a small disk needs Linux's user namespaces, and util-linux's unshare and nsenter")

// A SmallDisk is a file system that can be filled without harm: a tmpfs in a mount
// namespace of its own. It needs no privilege, the host never has the mount, and
// the kernel frees it with its last process, however that ends.
type SmallDisk struct {
	keeper  *Process // holds the namespace while a server on the disk is down
	nsenter string
}

// StartSmallDisk makes an empty disk of this many MiB.
func StartSmallDisk(ctx context.Context, mebibytes int) (*SmallDisk, error) {
	unshare, unshareErr := exec.LookPath("unshare")
	nsenter, nsenterErr := exec.LookPath("nsenter")
	if err := errors.Join(unshareErr, nsenterErr); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoSmallDisk, err)
	}
	// A trial tells a machine that forbids this from a start that went wrong.
	namespace := []string{"--map-root-user", "--mount"}
	trial := exec.CommandContext(ctx, unshare, append(namespace, "mount", "-t", "tmpfs", "tmpfs", os.TempDir())...)
	if output, err := trial.CombinedOutput(); err != nil {
		return nil, errors.Join(ctx.Err(), fmt.Errorf("%w: %w: %s", ErrNoSmallDisk, err, output))
	}

	keeper, err := Start(ctx, "disk", 0, func(dir string, _ []Port) (Command, error) {
		script := fmt.Sprintf("mkdir mnt && mount -t tmpfs -o size=%dm tmpfs mnt && touch mounted && exec sleep infinity", mebibytes)
		return Command{Path: unshare, Args: append(namespace, "sh", "-c", script), Ready: func(context.Context) error {
			_, err := os.Stat(filepath.Join(dir, "mounted"))
			return err
		}}, nil
	})
	if err != nil {
		return nil, err
	}
	return &SmallDisk{keeper: keeper, nsenter: nsenter}, nil
}

// Fill takes all the space that is left.
func (d *SmallDisk) Fill() error {
	filler, err := os.OpenFile(d.fromOutside("filler"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	for zeros := make([]byte, 1<<20); err == nil; {
		_, err = filler.Write(zeros)
	}
	if errors.Is(err, syscall.ENOSPC) {
		err = nil
	}
	return errors.Join(err, filler.Close())
}

// Free undoes Fill.
func (d *SmallDisk) Free() error { return os.Remove(d.fromOutside("filler")) }

// Stop discards the disk, once the servers on it have stopped too.
func (d *SmallDisk) Stop() error { return d.keeper.Stop() }

// fromInside returns a file's path for a command that has gone through enter.
func (d *SmallDisk) fromInside(name string) string { return filepath.Join(d.keeper.Dir, "mnt", name) }

// fromOutside returns the same file's path for this process.
func (d *SmallDisk) fromOutside(name string) string {
	return filepath.Join("/proc", strconv.Itoa(d.keeper.PID()), "root", d.fromInside(name))
}

// enter makes a command run where the disk is mounted. It takes itself for root there.
func (d *SmallDisk) enter(command Command) Command {
	command.Args = append([]string{
		"--target", strconv.Itoa(d.keeper.PID()), "--user", "--mount", "--preserve-credentials", command.Path,
	}, command.Args...)
	command.Path = d.nsenter
	return command
}
