package main

import (
	"log/slog"
	"os"
	"time"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/service/webhook"
)

// serviceSettings apply to both serve and demo.
type serviceSettings struct {
	Addr        string   `env:"SECKILL_ADDR" default:"127.0.0.1:8080" help:"Listen address."`
	MetricsAddr string   `env:"SECKILL_METRICS_ADDR" help:"A private address that takes over /metrics, and adds /debug/pprof."`
	CORSOrigins []string `env:"SECKILL_CORS_ORIGINS" name:"cors-origins" help:"Storefronts that may call from a browser."`

	PaymentToken  []string `env:"SECKILL_PAYMENT_TOKEN" secret:"" help:"Bearer tokens of the payment system."`
	SupportToken  []string `env:"SECKILL_SUPPORT_TOKEN" secret:"" help:"Bearer tokens of customer support."`
	MerchantToken []string `env:"SECKILL_MERCHANT_TOKEN" secret:"" help:"Bearer tokens of merchants."`
	ReaderToken   []string `env:"SECKILL_READER_TOKEN" secret:"" help:"Bearer tokens for the feed, lists, exports and audits."`

	DataKey           string `env:"SECKILL_DATA_KEY" secret:"" help:"The key under which limit_by stores people. It cannot be changed."`
	TrustClaimsHeader bool   `env:"SECKILL_TRUST_CLAIMS_HEADER" help:"In header mode, take a buyer's claims from X-User-Claims."`

	WebhookURL     string   `env:"SECKILL_WEBHOOK_URL" secret:"" name:"webhook-url" help:"Where to post the events."`
	WebhookSecret  []string `env:"SECKILL_WEBHOOK_SECRET" secret:"" help:"Standard Webhooks secrets, each of which signs every request."`
	EventRetention days     `env:"SECKILL_EVENT_RETENTION" help:"How long to keep events, such as 30d or 12h. Unset keeps them for good."`

	LockTTL      time.Duration `env:"SECKILL_LOCK_TTL" default:"5s" help:"A lock's lease, renewed every third of it."`
	LockWait     time.Duration `env:"SECKILL_LOCK_WAIT" default:"1s" help:"How long a user's second request waits for the first."`
	LockMaxHold  time.Duration `env:"SECKILL_LOCK_MAX_HOLD" default:"30s" help:"When renewal of a lock stops."`
	OnLockOutage string        `env:"SECKILL_ON_LOCK_OUTAGE" default:"refuse" help:"refuse, or proceed on MySQL's guards alone."`

	OrderTimeout   time.Duration `env:"SECKILL_ORDER_TIMEOUT" default:"5s" help:"Deadline of one order."`
	BatchMax       int           `env:"SECKILL_BATCH_MAX" default:"500" help:"Most orders in one transaction; 1 is the textbook flow."`
	RateLimit      float64       `env:"SECKILL_RATE_LIMIT" default:"50" help:"Requests a second for each user, with a burst of 200; 0 is off."`
	MaxInFlight    int           `env:"SECKILL_MAX_IN_FLIGHT" default:"2000" help:"Most public requests worked on at once."`
	MaxConnections int           `env:"SECKILL_MAX_CONNECTIONS" default:"20000" help:"Most open client connections."`

	ShutdownDelay time.Duration `env:"SECKILL_SHUTDOWN_DELAY" default:"0s" help:"How long to go on serving, unready, after SIGTERM."`
	LogLevel      slog.Level    `env:"SECKILL_LOG_LEVEL" default:"info" help:"debug (every request), info, warn or error."`
}

func (s serviceSettings) logger() *slog.Logger {
	return slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: s.LogLevel}))
}

func (s serviceSettings) roleTokens(admin []string) map[auth.Roles][]string {
	return map[auth.Roles][]string{
		auth.Admin: admin, auth.Payment: s.PaymentToken, auth.Support: s.SupportToken,
		auth.Merchant: s.MerchantToken, auth.Reader: s.ReaderToken,
	}
}

// webhookReceiver is nil if there is no webhook.
func (s serviceSettings) webhookReceiver() (*webhook.Receiver, error) {
	if s.WebhookURL == "" {
		return nil, nil
	}
	return webhook.NewReceiver(s.WebhookURL, tidyList(s.WebhookSecret))
}

func (s serviceSettings) proceedsWithoutLock() bool { return s.OnLockOutage == "proceed" }

type databaseSettings struct {
	MySQLDSN       string        `env:"SECKILL_MYSQL_DSN" secret:"" name:"mysql-dsn" help:"Required. For example user:password@tcp(host:3306)/seckill, or a mysql:// URL."`
	MySQLCAFile    string        `env:"SECKILL_MYSQL_CA_FILE" name:"mysql-ca-file" help:"PEM file of the authority that signed MySQL's certificate."`
	MySQLMaxConns  int           `env:"SECKILL_MYSQL_MAX_CONNS" name:"mysql-max-conns" default:"32" help:"Size of the connection pool for orders."`
	StartupTimeout time.Duration `env:"SECKILL_STARTUP_TIMEOUT" default:"30s" help:"How long to wait for each server at start-up."`
}

type lockSettings struct {
	Lock           string   `env:"SECKILL_LOCK" default:"redis" help:"redis, redlock, zookeeper, etcd, mysql-unique, mysql-optimistic, mysql-row, local or none."`
	RedisURL       string   `env:"SECKILL_REDIS_URL" secret:"" default:"redis://127.0.0.1:6379" help:"redis://, rediss:// or valkey://, with +sentinel or +cluster after the scheme for those; or unix://."`
	RedisCAFile    string   `env:"SECKILL_REDIS_CA_FILE" name:"redis-ca-file" help:"PEM file of the authority that signed Redis's certificate."`
	RedisReplicas  int      `env:"SECKILL_REDIS_REPLICAS" default:"0" help:"Replicas that must confirm each lock."`
	RedlockURLs    []string `env:"SECKILL_REDLOCK_URLS" secret:"" name:"redlock-urls" help:"Independent Redis nodes, for redlock."`
	ZooKeeperAddrs []string `env:"SECKILL_ZOOKEEPER_ADDRS" name:"zookeeper-addrs" help:"ZooKeeper servers, for zookeeper."`
	EtcdEndpoints  []string `env:"SECKILL_ETCD_ENDPOINTS" help:"etcd servers, for etcd."`
}

// signingSettings are what both checking and signing a token need.
type signingSettings struct {
	JWTSecret     string `env:"SECKILL_JWT_SECRET" help:"HMAC secret of at least 32 bytes."`
	JWTSecretFile string `env:"SECKILL_JWT_SECRET_FILE" help:"File of HMAC secrets, one on each line, reread while running."`
	JWTAlgorithm  string `env:"SECKILL_JWT_ALGORITHM" help:"The only algorithm to accept."`
	JWTIssuer     string `env:"SECKILL_JWT_ISSUER" help:"The iss that tokens must have."`
	JWTAudience   string `env:"SECKILL_JWT_AUDIENCE" list:"" help:"Audiences, with commas between. A token must be for one of them."`
}

type authSettings struct {
	Auth          string          `env:"SECKILL_AUTH" default:"jwt" help:"jwt, or header to trust X-User-Id from a gateway."`
	Signing       signingSettings `embed:""`
	JWKSURL       string          `env:"SECKILL_JWKS_URL" secret:"" name:"jwks-url" help:"An identity provider's keys."`
	JWTRolesClaim string          `env:"SECKILL_JWT_ROLES_CLAIM" help:"The claim that lists roles such as seckill:support. Unset, no JWT has any."`
	AdminToken    []string        `env:"SECKILL_ADMIN_TOKEN" secret:"" help:"Bearer tokens for admin routes. With none, they refuse everyone."`
}
