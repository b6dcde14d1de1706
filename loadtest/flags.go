package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/alecthomas/kong"
	"github.com/go-sql-driver/mysql"

	"github.com/seckill/seckill/internal/mysqldsn"
	"github.com/seckill/seckill/loadtest/auditor"
	"github.com/seckill/seckill/loadtest/driver"
	"github.com/seckill/seckill/loadtest/jmeter"
	"github.com/seckill/seckill/loadtest/scenario"
)

const description = `Makes a voucher, sends a crowd to buy it, and audits the replies against the stored orders.

Scenarios, with their defaults:

  rush      10,000 users for 1,000 units
  clicks    2,000 users, each clicking 5 times at once, for 500 units
  sold-out  a crowd for 10s after the last unit has gone
  early     a crowd for 10s before the opening
  steady    500 users a second for 10s, on a fixed schedule
  bots      200 bots among 4,000 users for 200 units, in a plain sale and in draws`

// The crowd's flags are pointers, so that a 0 is refused and not taken for "unset".
type flags struct {
	Scenario string `arg:"" optional:"" default:"rush" enum:"rush,clicks,sold-out,early,steady,bots" help:"One of ${enum}."`

	Users       *int64         `group:"Crowd" placeholder:"N" help:"Stop after this many users."`
	Duration    *time.Duration `group:"Crowd" placeholder:"10s" help:"Stop after this long."`
	Stock       *int64         `group:"Crowd" placeholder:"N" help:"Units on sale."`
	Clicks      *int           `group:"Crowd" placeholder:"N" help:"Requests that each user sends at once, spread over the URLs."`
	Rate        *float64       `group:"Crowd" placeholder:"N" help:"Users a second, on a fixed schedule. Latency then counts from each due time."`
	Connections *int           `group:"Crowd" placeholder:"256" short:"c" help:"Connections over all URLs."`
	Bots        *int64         `group:"Crowd" placeholder:"N" help:"How many of the users are bots."`
	Accounts    *int           `group:"Crowd" placeholder:"10" help:"Accounts of each bot, in the rounds that give it many."`
	JMeter      bool           `group:"Crowd" name:"jmeter" help:"Send a rush with the jmeter on the PATH, and the bundled plan."`

	URL           []string      `group:"Service" default:"http://127.0.0.1:8080" help:"An instance. Repeat the flag, or use commas, for several."`
	AdminToken    string        `group:"Service" default:"demo" env:"SECKILL_ADMIN_TOKEN" secret:"" list:"" help:"Creates the voucher and reads its orders."`
	Tokens        string        `group:"Service" placeholder:"FILE" help:"Send these JWTs, one on each line, in place of made-up users."`
	JWTSecret     string        `group:"Service" name:"jwt-secret" env:"SECKILL_JWT_SECRET" help:"Sign a token for each user, in place of sending X-User-Id."`
	JWTSecretFile string        `group:"Service" name:"jwt-secret-file" env:"SECKILL_JWT_SECRET_FILE" placeholder:"FILE" help:"The same, with the secret in a file."`
	JWTAlgorithm  string        `group:"Service" name:"jwt-algorithm" env:"SECKILL_JWT_ALGORITHM" help:"HS256, the default, HS384 or HS512."`
	JWTIssuer     string        `group:"Service" name:"jwt-issuer" env:"SECKILL_JWT_ISSUER" help:"The tokens' iss."`
	JWTAudience   string        `group:"Service" name:"jwt-audience" env:"SECKILL_JWT_AUDIENCE" list:"" help:"The tokens' aud."`
	MySQLDSN      string        `group:"Service" name:"mysql-dsn" placeholder:"DSN" help:"Audit the tables directly, not through the admin routes."`
	MySQLCAFile   string        `group:"Service" name:"mysql-ca-file" placeholder:"FILE" help:"The authority that signed MySQL's certificate."`
	Timeout       time.Duration `group:"Service" default:"10s" help:"How long to wait for one reply."`

	JSON    string           `group:"Output" name:"json" placeholder:"FILE" help:"Also write the result as JSON; - is standard output."`
	HTML    string           `group:"Output" name:"html" placeholder:"FILE" help:"Also write a page with charts."`
	Quiet   bool             `group:"Output" short:"q" help:"Show no progress."`
	Version kong.VersionFlag `help:"Print the version."`
}

func (f flags) scenario(target driver.Target) (scenario.Scenario, error) {
	s := scenario.Scenario{Name: scenario.Name(f.Scenario)}
	if f.Bots != nil || f.Accounts != nil {
		return s, errors.New("--bots and --accounts are for the bots scenario")
	}
	if target.Tokens != nil {
		s.MaxUsers = target.Tokens.Users()
	}
	if err := errors.Join(
		setPositive(&s.Stock, f.Stock, "--stock"),
		setPositive(&s.Plan.Users, f.Users, "--users"),
		setPositive(&s.Plan.Duration, f.Duration, "--duration"),
		setPositive(&s.Plan.Clicks, f.Clicks, "--clicks"),
		setPositive(&s.Plan.Rate, f.Rate, "--rate"),
		setPositive(&s.Plan.Connections, f.Connections, "--connections"),
	); err != nil {
		return s, err
	}
	return s.Complete()
}

func setPositive[N ~int | ~int64 | ~float64](setting, given *N, flag string) error {
	if given == nil {
		return nil
	}
	if *given <= 0 {
		return fmt.Errorf("%s must be above zero", flag)
	}
	*setting = *given
	return nil
}

// jmeter checks that the plan can play s.
func (f flags) jmeter(s scenario.Scenario, target driver.Target, urls []string) (jmeter.Generator, error) {
	if s.Name != scenario.Rush || s.Plan.Duration != 0 || s.Plan.Rate != 0 || s.Plan.Clicks != 1 || target.JWT != nil || len(urls) > 1 {
		return jmeter.Generator{}, errors.New("--jmeter plays a rush at one URL, with no --duration, --rate or --clicks, and takes --tokens in place of a secret")
	}
	binary, err := exec.LookPath("jmeter")
	if err != nil {
		return jmeter.Generator{}, fmt.Errorf("--jmeter needs JMeter's bin folder on the PATH: %w", err)
	}
	return jmeter.Generator{Binary: binary, Target: target, URL: urls[0]}, nil
}

func (f flags) store(client *driver.Client) (store auditor.Store, closeStore func() error, err error) {
	if f.MySQLDSN == "" {
		return auditor.API{Client: client}, func() error { return nil }, nil
	}
	dsn, err := mysqldsn.Resolve(f.MySQLDSN, f.MySQLCAFile)
	if err != nil {
		return nil, nil, fmt.Errorf("--mysql-dsn %w", err)
	}
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, nil, fmt.Errorf("--mysql-dsn: %w", err)
	}
	config.Timeout, config.ReadTimeout = f.Timeout, max(f.Timeout, time.Minute)
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, nil, fmt.Errorf("--mysql-dsn: %w", err)
	}
	db := sql.OpenDB(connector)
	return auditor.SQL{DB: db}, db.Close, nil
}
