package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"syscall"

	"github.com/seckill/seckill/internal/testenv"
)

// forNginx adds what nginx needs outside its image.
func forNginx(command testenv.Command) (testenv.Command, error) {
	if err := checkNginxVersion(command.Path); err != nil {
		return command, err
	}
	command.StopSignal = syscall.SIGTERM // its workers would outlive a SIGKILL
	if os.Geteuid() != 0 {
		return command, nil
	}
	// Root hands the workers to nobody, whose group nginx may guess wrongly.
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return command, err
	}
	group, err := user.LookupGroupId(nobody.Gid)
	if err != nil {
		return command, err
	}
	command.Args = append(command.Args, "-g", "user nobody "+group.Name+";")
	return command, nil
}

// checkNginxVersion refuses a system's nginx that is too old for `resolve`.
func checkNginxVersion(path string) error {
	output, err := exec.Command(path, "-v").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s -v: %w: %s", path, err, output)
	}
	version := make([]int, 3)
	_, err = fmt.Sscanf(string(output), "nginx version: nginx/%d.%d.%d", &version[0], &version[1], &version[2])
	if err != nil || slices.Compare(version, []int{1, 27, 3}) < 0 {
		return fmt.Errorf("nginx 1.27.3 or later is %w: run `make servers`", testenv.ErrNotInstalled)
	}
	return nil
}
