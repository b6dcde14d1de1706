package main

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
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

const patience = time.Minute

// firstOrder is the line that the README gives a new user.
const firstOrder = `curl -i localhost:8080/voucher-order -H 'X-User-Id: 42' -d '{"voucher_id": 1}'`

type reply struct {
	status int
	header http.Header
	body   string
}

func send(t require.TestingT, method, url, body string, headers ...string) reply {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Close = true
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{response.StatusCode, response.Header, string(text)}
}

func order(t *testing.T, addr, user string) reply {
	t.Helper()
	return send(t, "POST", "http://"+addr+"/voucher-order", `{"voucher_id": 1}`, "X-User-Id", user)
}

func assertProblem(t *testing.T, got reply, status int, code string) {
	t.Helper()
	var problem struct {
		Title, Code, Detail string
		Status              int
	}
	require.NoError(t, json.Unmarshal([]byte(got.body), &problem), got.body)
	assert.Equal(t, []any{status, status, http.StatusText(status), code}, []any{got.status, problem.Status, problem.Title, problem.Code})
	assert.NotEmpty(t, problem.Detail)
	assert.Equal(t, "application/problem+json", got.header.Get("Content-Type"))
	assert.NotEmpty(t, got.header.Get("X-Request-Id"))
	assert.Equal(t, status == http.StatusServiceUnavailable, got.header.Get("Retry-After") != "")
}

func up(t *testing.T, environ []string, profiles ...string) *cluster {
	t.Helper()
	c := testenv.Own(t, start, options{environ: environ, profiles: profiles, freePorts: true})
	t.Cleanup(func() {
		for name, process := range c.processes {
			assert.NotContains(t, process.Log(), "DATA RACE", name)
		}
	})
	return c
}

func TestComposeAcceptsTheFileWithEveryProfile(t *testing.T) {
	t.Parallel()
	compose := testenv.Program(t, "docker-compose")
	for profile, adds := range map[string][]string{
		"":           nil,
		"redlock":    {"redlock1", "redlock2", "redlock3"},
		"zookeeper":  {"zookeeper"},
		"etcd":       {"etcd"},
		"prometheus": {"prometheus"},
		"loadtest":   {"loadtest"},
	} {
		cmd := exec.Command(compose, "--profile", profile, "config", "--services")
		cmd.Dir = testenv.Root()
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.ElementsMatch(t, append(adds, "nginx", "api1", "api2", "mysql", "redis"), strings.Fields(string(output)), profile)
	}
}

// make test-compose is the real check. This keeps out what is known to fail it.
func TestNothingThatAnOlderEngineRefuses(t *testing.T) {
	t.Parallel()
	for file, refused := range map[string]string{
		"docker-compose.yml": `(?m)^name:|required:|ulimits:`,
		"Dockerfile":         `\$BUILDPLATFORM|--mount=|--chmod=|--link|<<`,
	} {
		text, err := os.ReadFile(filepath.Join(testenv.Root(), file))
		require.NoError(t, err)
		assert.Empty(t, regexp.MustCompile(refused).FindString(string(text)), file)
	}
}

func checkFirstOrder(t *testing.T, front string) {
	readme, err := os.ReadFile(filepath.Join(testenv.Root(), "README.md"))
	require.NoError(t, err)
	require.Contains(t, string(readme), firstOrder)
	for _, want := range []string{"HTTP/1.1 201", "already_ordered"} {
		cmd := exec.Command("sh", "-c", strings.Replace(firstOrder, "localhost:8080", front, 1))
		cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
		output, err := cmd.Output()
		require.NoError(t, err)
		assert.Contains(t, string(output), want)
	}
}

func TestOnVitessTheFirstOrderAndTheLoadTestPass(t *testing.T) {
	testenv.OnlyOnVitess(t)
	testenv.Program(t, "curl")
	c := testenv.Own(t, start, options{freePorts: true, vitess: true})
	checkFirstOrder(t, c.addrOf("nginx"))

	loadtest := exec.CommandContext(t.Context(), "go", "run", "./loadtest", "--url", "http://"+c.addrOf("nginx"))
	loadtest.Dir = testenv.Root()
	output, err := loadtest.CombinedOutput()
	require.NoError(t, err, "%s", output)
	for _, shard := range []string{"-80", "80-"} {
		orders, err := c.vitess.Shard(shard).MySQL.Value(t.Context(), "SELECT COUNT(*) FROM seckill.voucher_order")
		require.NoError(t, err)
		assert.NotEqual(t, "0", orders, shard)
	}
}

func TestTheFirstFiveMinutes(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "curl")
	c := up(t, nil, "prometheus")
	front := c.addrOf("nginx")

	t.Run("the README's line buys once", func(t *testing.T) { checkFirstOrder(t, front) })

	t.Run("both instances sell the same 100 units", func(t *testing.T) {
		require.Equal(t, http.StatusCreated, order(t, c.addrOf("api1"), "twice").status)
		assertProblem(t, order(t, c.addrOf("api2"), "twice"), http.StatusConflict, "already_ordered")
		audit := send(t, "GET", "http://"+front+"/voucher/1/audit", "", "Authorization", "Bearer demo")
		assert.Contains(t, audit.body, `"total":100,`)
	})

	t.Run("MySQL passes its health check", func(t *testing.T) {
		service := c.project.Services["mysql"]
		check, err := c.healthCheck(&service)
		testenv.Require(t, err)
		assert.NoError(t, check(t.Context()))
	})

	t.Run("the alerts use metrics that exist", func(t *testing.T) {
		rules, err := os.ReadFile(filepath.Join(testenv.Root(), "deploy", "prometheus", "alerts.yml"))
		require.NoError(t, err)
		metrics := send(t, "GET", "http://"+c.addrs["api1:9100"]+"/metrics", "").body
		names := regexp.MustCompile(`seckill_\w+`).FindAllString(string(rules), -1)
		require.NotEmpty(t, names)
		for _, name := range names {
			assert.Regexp(t, "(?m)^"+name+"[ {]", metrics)
		}
	})

	t.Run("every query of the dashboard has data", func(t *testing.T) { checkDashboard(t, c) })

	t.Run("one instance down costs no order, and raises an alert", func(t *testing.T) {
		require.NoError(t, c.processes["api1"].Kill())
		service := c.project.Services["api1"]
		check, err := c.healthCheck(&service)
		require.NoError(t, err)
		assert.Error(t, check(t.Context()))

		require.EventuallyWithT(t, func(t *assert.CollectT) {
			rules := send(t, "GET", "http://"+c.addrOf("prometheus")+"/api/v1/rules", "").body
			assert.Contains(t, rules, c.addrs["api1:9100"]+" does not answer.")
			assert.NotContains(t, rules, c.addrs["api2:9100"])
			assert.NotRegexp(t, `"health":"(err|unknown)"`, rules)
		}, patience, 200*time.Millisecond)
		for _, user := range []string{"a", "b", "c", "d"} {
			assert.Equal(t, http.StatusCreated, order(t, front, user).status)
		}
	})
}

func TestEachLockProfileSells(t *testing.T) {
	t.Parallel()
	for _, lock := range []string{"redlock", "zookeeper", "etcd"} {
		t.Run(lock, func(t *testing.T) {
			t.Parallel()
			c := up(t, []string{"SECKILL_LOCK=" + lock})
			// Without the default lock's server, only the chosen one can serve.
			require.NoError(t, c.processes["redis"].Kill())
			got := order(t, c.addrOf("nginx"), "42")
			assert.Equal(t, http.StatusCreated, got.status, got.body)
		})
	}
}

func TestAMisspeltProfileIsNamed(t *testing.T) {
	t.Parallel()
	_, err := start(t.Context(), options{profiles: []string{"promethus"}})
	assert.ErrorContains(t, err, `no profile "promethus": choose from etcd, prometheus, redlock, zookeeper`)
}

func TestABusyPublishedPortIsNamed(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	c := unstarted(t)
	_, c.project.Services["nginx"].Ports[0].Published, err = net.SplitHostPort(listener.Addr().String())
	require.NoError(t, err)
	assert.ErrorContains(t, c.assignAddresses(false), "nginx needs "+listener.Addr().String())
}

func unstarted(t *testing.T) *cluster {
	t.Helper()
	project, err := loadProject(t.Context(), nil, nil)
	require.NoError(t, err)
	c := newCluster(project)
	t.Cleanup(func() { assert.NoError(t, c.Stop()) })
	return c
}
