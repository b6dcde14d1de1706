package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// ErrNotInstalled reports that a program is neither in .servers nor on the PATH.
var ErrNotInstalled = errors.New("not installed")

// Found at start-up, because a test may change directory.
var root = findRoot()

// Root returns the top of the repository.
func Root() string { return root }

func findRoot() string {
	start, err := os.Getwd()
	if err != nil {
		return "."
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return start
}

// serversPath returns a path in the folder that `make servers` fills.
func serversPath(elem ...string) string {
	return filepath.Join(append([]string{root, ".servers"}, elem...)...)
}

// Find returns the path of the first of a program's names that is installed.
// The pinned copy in .servers wins over the system's.
func Find(names ...string) (string, error) {
	dirs := []string{
		serversPath("conda", "sbin"), // before bin, where nginx is only a wrapper
		serversPath("conda", "bin"),
		serversPath("kubernetes", "bin"),
		serversPath("vitess", "bin"),
		serversPath("debian", "usr", "sbin"),
		serversPath("debian", "usr", "bin"),
		"", // the PATH
		"/usr/sbin",
	}
	for _, dir := range dirs {
		for _, name := range names {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return path, nil
			}
		}
	}
	return "", notInstalled(names[0])
}

func notInstalled(name string) error {
	return fmt.Errorf("%s is %w: run `make servers`", name, ErrNotInstalled)
}
