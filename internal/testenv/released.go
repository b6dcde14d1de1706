package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// releasedCommit is the first release, which must keep working beside this build.
const releasedCommit = "3d51da8c0a8e26262da402ed6d272245a118573b"

// ReleasedBinary builds the first release from the git history, once for each clone,
// and returns its path. A clone without that history skips the test, even under
// SECKILL_TEST_NO_SKIP=1, since `make servers` cannot provide it.
func ReleasedBinary(t testing.TB) string {
	t.Helper()
	if err := runIn(root, "git", "cat-file", "-e", releasedCommit); err != nil {
		noteSkip(t, "the first release is not in this clone's history: run `git fetch --unshallow`")
		t.Skip(err) //nolint:forbidigo // it is listed above
	}
	path, err := withCacheEntry("seckill-"+releasedCommit[:7], func(path string) error {
		if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
			return err
		}
		source, unfinished := t.TempDir(), path+".part"
		archive := filepath.Join(source, "source.tar")
		if err := runIn(root, "git", "archive", "--output", archive, releasedCommit); err != nil {
			return err
		}
		if err := runIn(source, "tar", "-xf", archive); err != nil {
			return err
		}
		if err := runIn(source, "go", "build", "-buildvcs=false", "-ldflags=-s", "-o", unfinished, "./cmd/api"); err != nil {
			return err
		}
		return os.Rename(unfinished, path)
	})
	Require(t, err)
	return path
}

func runIn(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
