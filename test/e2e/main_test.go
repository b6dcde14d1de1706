package e2e

import (
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

// patience bounds each wait for something that must happen.
const patience = time.Minute

// sharedPair is the two instances behind [sharedShop].
var sharedPair struct {
	sync.Mutex
	settings  settings
	instances []*testenv.Service
}

func TestMain(m *testing.M) {
	// Parallel tests here mostly wait, so their number need not follow the cores.
	// Those that keep the cores busy are not parallel. The command line still wins.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	status := testenv.Run(m)
	for _, instance := range sharedPair.instances {
		if err := instance.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	}
	os.Exit(status)
}

// sharedShop returns two instances that many tests use at once, each test with
// vouchers of its own.
func sharedShop(t *testing.T) *shop {
	t.Helper()
	sharedPair.Lock()
	defer sharedPair.Unlock()
	if sharedPair.settings == nil {
		sharedPair.settings = merged(testenv.LastingSettings(t), baseSettings)
	}
	for len(sharedPair.instances) < 2 {
		instance, err := testenv.StartService(t.Context(), testenv.ServiceOptions{Env: sharedPair.settings})
		require.NoError(t, err)
		sharedPair.instances = append(sharedPair.instances, instance)
	}
	s := connect(t, sharedPair.settings)
	for _, instance := range sharedPair.instances {
		s.add(instance)
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("the log of a shared instance ends:\n%s", instance.LogTail())
			}
		})
	}
	return s
}

// await polls on the test's own goroutine, so that done may use require.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}

// receive waits for a signal or a value.
func receive[T any](t *testing.T, what string, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}
