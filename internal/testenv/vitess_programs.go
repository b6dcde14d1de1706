package testenv

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// nobody runs Vitess's servers for root, since they refuse to run as root.
const nobody = 65534

// copyPrograms puts the servers where any user can run them.
func (v *Vitess) copyPrograms() (err error) {
	if v.programs, err = scratchDir("vitess"); err != nil {
		return err
	}
	for _, name := range []string{"vtctld", "vtgate", "vttablet", "vtctldclient"} {
		path, err := Find(name)
		if err != nil {
			return fmt.Errorf("%s is %w: run `make servers ARGS=vitess`", name, ErrNotInstalled)
		}
		if err := linkOrCopy(path, filepath.Join(v.programs, name)); err != nil {
			return err
		}
	}
	return os.Chmod(v.programs, 0o755)
}

func linkOrCopy(from, to string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	if info, err := os.Stat(from); err == nil && info.Mode()&0o005 == 0o005 && os.Link(from, to) == nil {
		return nil
	}
	program, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, program, 0o700), os.Chmod(to, 0o755))
}

// startProgram runs one of Vitess's servers, with its flags from deploy/vitess and then those from prepare.
func (v *Vitess) startProgram(
	ctx context.Context, name string, ports int, prepare func([]Port) (args []string, ready func(context.Context) error),
) (*Process, error) {
	shipped, err := shippedFlags(name)
	if err != nil {
		return nil, err
	}
	process, err := Start(ctx, name, ports, func(dir string, ports []Port) (Command, error) {
		args, ready := prepare(ports)
		command := Command{Path: filepath.Join(v.programs, name), Env: []string{"VTDATAROOT=" + dir}, Ready: ready}
		command.Args = append(append(shipped, args...),
			"--topo-implementation=etcd2", "--topo-global-server-address="+v.topology.Addr, "--topo-global-root=/vitess/global",
			"--bind-address=127.0.0.1", "--grpc-bind-address=127.0.0.1", "--config-file-not-found-handling=ignore")
		if os.Geteuid() != 0 {
			return command, nil
		}
		command.User = &syscall.Credential{Uid: nobody, Gid: nobody}
		return command, os.Chown(dir, nobody, nobody)
	})
	if err == nil {
		v.own(process)
	}
	return process, err
}

func shippedFlags(program string) (flags []string, err error) {
	text, err := os.ReadFile(filepath.Join(root, "deploy", "vitess", program+".flags"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "--") {
			flags = append(flags, strings.TrimSpace(line))
		}
	}
	return flags, err
}

// Control runs vtctldclient.
func (v *Vitess) Control(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, filepath.Join(v.programs, "vtctldclient"), append([]string{"--server=" + v.Admin.Addr}, args...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("vtctldclient %.200s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return nil
}
