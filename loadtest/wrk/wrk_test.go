package wrk_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
	"github.com/seckill/seckill/loadtest/wrk"
)

func job(t *testing.T, handler http.HandlerFunc, threads int, options ...string) (wrk.Job, *httptest.Server) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return wrk.Job{Binary: testenv.Program(t, "wrk"), URL: server.URL, Threads: threads, Connections: 6, Duration: time.Second, Options: options}, server
}

func TestEveryRequestOfEveryThreadAndRunIsANewUser(t *testing.T) {
	t.Parallel()
	var (
		mu     sync.Mutex
		users  []string
		served = map[int]int64{}
	)
	j, server := job(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status := map[string]int{`POST /voucher-order {"voucher_id":4}`: 201, `POST /voucher-order {"voucher_id":5}`: 409}[r.Method+" "+r.URL.Path+" "+string(body)]
		time.Sleep(time.Millisecond) // leave the cores to other tests
		mu.Lock()
		defer mu.Unlock()
		users, served[status] = append(users, r.Header.Get("X-User-Id")), served[status]+1
		w.WriteHeader(max(status, http.StatusOK))
	}, 3, "voucher=4-5")

	counted := map[int]int64{}
	for range 2 {
		result, err := j.Run(t.Context())
		require.NoError(t, err)
		assert.Equal(t, result.Replies, result.Statuses[201]+result.Statuses[409])
		assert.Equal(t, result.Refused, result.Statuses[409])
		counted[201], counted[409] = counted[201]+result.Statuses[201], counted[409]+result.Statuses[409]
	}
	server.Close()

	require.Len(t, served, 2)
	for status, n := range served {
		assert.InDelta(t, n, counted[status], float64(2*j.Connections), "only those in flight at the end may be missing")
	}
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(users))), len(users), "a user came twice")
}

func TestPostsAreSentOnceAndEndTheRun(t *testing.T) {
	t.Parallel()
	var lines strings.Builder
	for n := range 50 {
		fmt.Fprintf(&lines, "/order/%d\tX-User-Id: user-%[1]d\tbody %[1]d\n", n)
	}
	posts := filepath.Join(t.TempDir(), "posts")
	require.NoError(t, os.WriteFile(posts, []byte(lines.String()), 0o600))
	var seen sync.Map
	j, _ := job(t, func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			line := fmt.Sprintf("%s\tX-User-Id: %s\t%s\n", r.URL.Path, r.Header.Get("X-User-Id"), body)
			assert.Contains(t, lines.String(), line)
			_, repeated := seen.LoadOrStore(line, true)
			assert.False(t, repeated, line)
		}
	}, 1, "posts="+posts)
	j.Duration = 3 * time.Second

	result, err := j.Run(t.Context())
	require.NoError(t, err)
	assert.Less(t, result.Replies, int64(50))
	assert.GreaterOrEqual(t, result.Replies, int64(49-j.Connections), "wrk keeps the first for itself, and drops those in flight")
	assert.Positive(t, result.Seconds)
	assert.Less(t, result.Seconds, j.Duration.Seconds())
}

func TestScriptNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	tokens := filepath.Join(t.TempDir(), "tokens")
	require.NoError(t, os.WriteFile(tokens, []byte("a\r\nb\r\n"), 0o600))
	for option, want := range map[string]string{
		"7":                             "unknown option 7",
		"voucher=seven":                 "voucher must be an ID",
		"voucher=9-3":                   "voucher must be an ID",
		"tokens=" + tokens + ".missing": "No such file",
		"tokens=" + tokens:              "ran out of tokens",
	} {
		j, _ := job(t, func(http.ResponseWriter, *http.Request) {}, 1, option)
		j.Duration = time.Minute
		_, err := j.Run(t.Context())
		assert.ErrorContains(t, err, want)
	}
}
