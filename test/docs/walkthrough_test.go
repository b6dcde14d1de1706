package docs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var walkthroughs = []struct{ page, heading string }{
	{"docs/walkthrough.md", "One sale, start to finish"},
	{"docs/walkthrough.md", "A members' drop, from the spreadsheet to the till"},
	{"docs/lines.md", "A draw, start to finish"},
	{"docs/events.md", "Follow a sale"},
}

var trustClaims = map[string]string{"SECKILL_TRUST_CLAIMS_HEADER": "true"}

// A step is a block of commands, and the output that the page shows after it.
type step struct{ commands, shown string }

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), path))
	require.NoError(t, err)
	return string(text)
}

// section returns what stands under one second-level heading of a page.
func section(t *testing.T, page, heading string) string {
	t.Helper()
	_, rest, found := strings.Cut(readFile(t, page), "\n## "+heading+"\n")
	require.True(t, found, "%s has no section %q", page, heading)
	text, _, _ := strings.Cut(rest, "\n## ")
	return text
}

func stepsIn(t *testing.T, markdown string) []step {
	t.Helper()
	var steps []step
	for _, block := range fencedBlock.FindAllStringSubmatch(markdown, -1) {
		switch language, text := block[1], block[2]; language {
		case "sh":
			steps = append(steps, step{commands: text})
		case "text", "json":
			require.NotEmpty(t, steps, "output is shown before any command")
			steps[len(steps)-1].shown += text
		}
	}
	require.NotEmpty(t, steps)
	return steps
}

// run gives the steps to one shell, as a reader would, and returns what each printed.
func run(t *testing.T, steps []step, addr string) []string {
	t.Helper()
	const endOfStep = "\x1e"
	binary, err := testenv.ServiceBinary()
	require.NoError(t, err)
	here := strings.NewReplacer("localhost:8080", addr, "bin/seckill", "'"+binary+"'")
	for _, program := range []string{"curl", "jq"} {
		t.Setenv("PATH", filepath.Dir(testenv.Program(t, program))+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	var script strings.Builder
	script.WriteString("trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n") // what a failed step leaves running
	for _, step := range steps {
		script.WriteString(here.Replace(step.commands) + "printf '" + endOfStep + "'\n")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute) // a step may compile
	defer cancel()
	var stderr bytes.Buffer
	shell := exec.CommandContext(ctx, testenv.Program(t, "bash"), "-euo", "pipefail", "-c", script.String())
	shell.Dir, shell.Stderr, shell.WaitDelay = testenv.Root(), &stderr, time.Second
	stdout, err := shell.Output()
	require.NoError(t, err, "%s%s", stdout, &stderr)
	require.Empty(t, stderr.String())
	return strings.Split(strings.TrimSuffix(string(stdout), endOfStep), endOfStep)
}

// follow requires that each step prints what is shown after it.
func follow(t *testing.T, steps []step, addr string) {
	t.Helper()
	printed := run(t, steps, addr)
	require.Len(t, printed, len(steps))
	for i, step := range steps {
		// An ellipsis stands for a string that differs from run to run.
		pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(step.shown), "…", `[^"\n]+`) + "$"
		assert.Regexp(t, pattern, printed[i], step.commands)
	}
}

func TestWalkthroughPrintsWhatThePageShows(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *testenv.Service{
		"make run": startDemo,
		"MySQL and Redis": func(t *testing.T) *testenv.Service {
			t.Helper()
			return testenv.Serve(t, testenv.Settings(t), trustClaims, map[string]string{"SECKILL_DEMO_VOUCHER": "true", "SECKILL_DATA_KEY": "demo"})
		},
	} {
		for _, w := range walkthroughs {
			t.Run(name+"/"+w.heading, func(t *testing.T) { follow(t, stepsIn(t, section(t, w.page, w.heading)), start(t).Addr) })
		}
	}
}

func TestTheChineseGuidePrintsWhatItShows(t *testing.T) {
	testenv.NotOnVitess(t, "the textbook example knows no shards")
	settings := testenv.Settings(t)
	service := testenv.Serve(t, settings, map[string]string{"SECKILL_DEMO_VOUCHER": "true"})
	guide := strings.NewReplacer(
		"seckill:seckill@tcp(127.0.0.1:3306)/seckill", settings["SECKILL_MYSQL_DSN"],
		"redis://127.0.0.1:6379", "'"+settings["SECKILL_REDIS_URL"]+"'",
		"localhost:8090", testenv.FreeAddr(t),
		"bin/textbook", "'"+t.TempDir()+"'/textbook",
	).Replace(readFile(t, "docs/guide.zh-CN.md"))
	follow(t, stepsIn(t, guide), service.Addr)
}

func TestTheShellCheckOfADrawCanFail(t *testing.T) {
	check := stepsIn(t, section(t, "docs/lines.md", "A draw, start to finish"))[3]
	require.Contains(t, check.commands, "NOT FAIR")
	// The seed "s" ranks the IDs as they stand here. One document serves as both the voucher and its list.
	const fair = `{"draw_seed":"s", "total":1, "stock":0, "next_cursor":"", "items":[
		{"id":"c", "rank":1, "status":"won"}, {"id":"d", "rank":2, "status":"waiting"}, {"id":"b", "rank":3, "status":"lost"}]}`
	for cheat, want := range map[[2]string]string{
		{}:                                     "fair\n",
		{`"draw_seed":"s"`, `"draw_seed":"t"`}: "NOT FAIR\n",
		{`"rank":3`, `"rank":4`}:               "NOT FAIR\n",
		{`"id":"d"`, `"id":"c"`}:               "NOT FAIR\n",
		{`"id":"b"`, `"id":"a"`}:               "NOT FAIR\n",
		{`"lost"`, `"won"`}:                    "NOT FAIR\n",
		{`"total":1`, `"total":2`}:             "NOT FAIR\n",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, strings.Replace(fair, cheat[0], cheat[1], 1))
		}))
		known := fmt.Sprintf("SALE=%s ENTRY=b COMMITMENT=%x\n", server.URL, sha256.Sum256([]byte("s")))
		assert.Equal(t, []string{want}, run(t, []step{{commands: known + check.commands}}, ""), cheat)
		server.Close()
	}
}

func startDemo(t *testing.T) *testenv.Service {
	t.Helper()
	return testenv.Own(t, testenv.StartService, testenv.ServiceOptions{Args: []string{"demo"}, Env: trustClaims})
}
