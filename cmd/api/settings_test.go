package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/environ"
)

// parse reads serve's settings from one variable, beside a valid DSN.
func parse(t *testing.T, name, value string, args ...string) (*serveCommand, error) {
	for _, variable := range os.Environ() {
		if inherited, _, _ := strings.Cut(variable, "="); strings.HasPrefix(inherited, "SECKILL_") {
			t.Setenv(inherited, "")
		}
	}
	t.Setenv("SECKILL_MYSQL_DSN", "root@tcp(127.0.0.1:3306)/seckill")
	t.Setenv(name, value)

	var parsed commands
	parser := newParser(t.Context(), &parsed)
	if err := environ.Tidy(parser.Model); err != nil {
		return nil, err
	}
	if _, err := parser.Parse(args); err != nil {
		return nil, err
	}
	return &parsed.Serve, parsed.Serve.check()
}

// settings returns the flags of serve.
func settings() []*kong.Flag { return kong.Must(&commands{}).Model.DefaultCmd.Flags }

func TestTheManualListsExactlyTheSettingsAndTheirDefaults(t *testing.T) {
	var want []string
	for _, flag := range settings() {
		variable := "SECKILL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		assert.Equal(t, []string{variable}, flag.Envs, "a flag is named after its variable")
		want = append(want, variable+"="+flag.Default)
	}

	manual, err := os.ReadFile("../../docs/settings.md")
	require.NoError(t, err)
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(SECKILL_\\w+)` \\| (?:`([^`]*)`)?").FindAllStringSubmatch(string(manual), -1) {
		documented = append(documented, row[1]+"="+row[2])
	}
	assert.ElementsMatch(t, want, documented)
}

func TestEverySecretCanComeFromAFile(t *testing.T) {
	manual, err := os.ReadFile("../../docs/settings.md")
	require.NoError(t, err)
	looksSecret := regexp.MustCompile(`_(TOKEN|DSN|URLS?|KEY|PASSWORD|SECRET)$`)
	for _, flag := range settings() {
		if variable := flag.Envs[0]; looksSecret.MatchString(variable) {
			assert.True(t, flag.Tag.Has("secret") || variable == "SECKILL_JWT_SECRET", variable) // that one's file is a setting
			assert.Contains(t, string(manual), "`"+variable+"_FILE`")
		}
	}
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	for value, want := range map[string]time.Duration{"2s": 2 * time.Second, `"2s"`: 2 * time.Second, " 2s\r": 2 * time.Second, "": 5 * time.Second} {
		command, err := parse(t, "SECKILL_LOCK_TTL", value)
		require.NoError(t, err)
		assert.Equal(t, want, command.Service.LockTTL)
	}

	command, err := parse(t, "SECKILL_LOCK_TTL", "2s", "--lock-ttl=3s")
	require.NoError(t, err)
	assert.Equal(t, 3*time.Second, command.Service.LockTTL, "a flag wins")

	for _, value := range []string{"30d", "720h", `"30d"`} {
		command, err = parse(t, "SECKILL_EVENT_RETENTION", value)
		require.NoError(t, err)
		assert.EqualValues(t, 30*24*time.Hour, command.Service.EventRetention)
	}

	command, err = parse(t, "SECKILL_JWT_AUDIENCE", `"web", 'ios'`)
	require.NoError(t, err)
	assert.Equal(t, "web,ios", command.Identity.Signing.JWTAudience)

	command, err = parse(t, "SECKILL_CORS_ORIGINS", "https://a.example/, http://b.example:8000, HTTPS://c.example:443, http://d.example:443, http://e.example:8080,")
	require.NoError(t, err)
	assert.Equal(t, []string{"https://a.example", "http://b.example:8000", "https://c.example", "http://d.example:443", "http://e.example:8080"}, command.Service.CORSOrigins)
}

var badSettings = [][2]string{
	{"SECKILL_ADDR", "8080"},
	{"SECKILL_MYSQL_DSN", ""},
	{"SECKILL_MYSQL_DSN", "mysql://root:hunter2@db"},
	{"SECKILL_MYSQL_CA_FILE", "missing.pem"},
	{"SECKILL_ADMIN_TOKEN_FILE", "missing"},
	{"SECKILL_ADMIN_TOKEN", `"hunter2" # old`},
	{"SECKILL_MYSQL_DSN", "root:hunter2@db:3306/seckill"},
	{"SECKILL_MYSQL_DSN", "root:hunter2@tcp(db)/"},
	{"SECKILL_LOCK_TTL", "5"},
	{"SECKILL_LOCK_TTL", "0s"},
	{"SECKILL_ORDER_TIMEOUT", "-1s"},
	{"SECKILL_BATCH_MAX", "0"},
	{"SECKILL_BATCH_MAX", "many"},
	{"SECKILL_RATE_LIMIT", "NaN"},
	{"SECKILL_ON_LOCK_OUTAGE", "ignore"},
	{"SECKILL_CORS_ORIGINS", "*"},
	{"SECKILL_CORS_ORIGINS", "shop.example"},
	{"SECKILL_LOG_LEVEL", "loud"},
	{"SECKILL_WEBHOOK_URL", "shop.example/hunter2"},
	{"SECKILL_WEBHOOK_URL", "https://shop.example/hunter2"},
	{"SECKILL_EVENT_RETENTION", "30"},
	{"SECKILL_EVENT_RETENTION", "-1d"},
	{"SECKILL_DEMO_VOUCHER", "perhaps"},
}

func TestABadSettingIsNamed(t *testing.T) {
	for _, bad := range badSettings {
		t.Run(fmt.Sprint(bad), func(t *testing.T) {
			_, err := parse(t, bad[0], bad[1])
			require.ErrorContains(t, err, bad[0])
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func FuzzSettings(f *testing.F) {
	flags := settings()
	for i, flag := range flags {
		f.Add(uint8(i), flag.Default)
		for _, bad := range badSettings {
			if bad[0] == flag.Envs[0] {
				f.Add(uint8(i), bad[1])
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, value string) {
		name := flags[int(which)%len(flags)].Envs[0]
		command, err := parse(t, name, strings.ReplaceAll(value, "\x00", ""))
		if err != nil {
			require.ErrorContains(t, err, name)
			return
		}
		s := command.Service
		require.True(t, s.LockTTL > 0 && s.OrderTimeout > 0 && s.BatchMax > 0 && s.MaxInFlight > 0 && s.RateLimit >= 0)
	})
}
