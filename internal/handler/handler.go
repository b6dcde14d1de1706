// Package handler is the HTTP face of the service: routes, access, limits,
// parsing and problem documents. It reaches the services through small
// interfaces, and knows nothing of locks or SQL.
package handler

import (
	"context"
	_ "embed"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/rs/cors"
	"golang.org/x/time/rate"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/sale"
)

//go:embed openapi.yaml
var openAPISpec []byte

// An Authenticator says who sent a request.
type Authenticator interface {
	Identify(r *http.Request) (auth.Caller, error)
}

// An Observer is told of each request. Both labels come from fixed sets.
type Observer interface {
	RequestBegan()
	RequestEnded(route, outcome string, took time.Duration)
}

// Config is what a [Handler] is made from.
type Config struct {
	Seller   Seller
	Orders   Orders
	Entrance Entrance
	Lines    Lines
	Vouchers Vouchers
	Feed     Feed
	Auth     Authenticator
	Codes    sale.Codes
	Ready    func(context.Context, ReadyQuery) error
	Page     http.Handler
	Metrics  http.Handler // nil if a private listener serves them

	Stopping    context.Context // ends when the instance begins to stop
	Timeout     time.Duration   // of a request that takes several steps
	RateLimit   float64         // requests a second for each user; 0 is no limit
	MaxInFlight int
	CORSOrigins []string
	HasDataKey  bool

	Observer   Observer
	Middleware []gin.HandlerFunc
	Logger     *slog.Logger
}

// A Handler serves every route.
type Handler struct {
	config       Config
	engine       *gin.Engine
	root         http.Handler
	userRates    *userRates
	codeMisses   *userRates
	public       *gate
	staff        *gate
	feedReaders  *gate
	exports      *gate
	entryReaders *gate
	drawReaders  *gate
	outageLog    *rate.Limiter
}

// New returns the handler.
func New(config Config) *Handler {
	gin.SetMode(gin.ReleaseMode)
	h := &Handler{
		config:       config,
		engine:       gin.New(),
		userRates:    newUserRates(config.RateLimit, rateBurst),
		codeMisses:   newUserRates(codeMissesPerSecond, codeMissBurst),
		public:       newGate(config.MaxInFlight),
		staff:        newGate(MaxStaffInFlight),
		feedReaders:  newGate(feedGateSize),
		exports:      newGate(exportGateSize),
		entryReaders: newGate(entryGateSize),
		drawReaders:  newGate(drawGateSize),
		outageLog:    rate.NewLimiter(outageLogsPerSecond, outageLogsPerSecond),
	}
	h.engine.HandleMethodNotAllowed = true
	h.engine.RedirectTrailingSlash = false
	h.engine.ForwardedByClientIP = false
	h.engine.Use(config.Middleware...)
	h.addRoutes()

	h.root = h.engine
	if len(config.CORSOrigins) > 0 {
		h.root = cors.New(cors.Options{
			AllowedOrigins: config.CORSOrigins,
			AllowedMethods: []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPatch, http.MethodDelete},
			AllowedHeaders: []string{"*"}, // each tracing library adds its own, and none of them grants anything
			ExposedHeaders: []string{"Location", "Retry-After", requestIDHeader},
			MaxAge:         600,
		}).Handler(h.engine)
	}
	return h
}

func (h *Handler) addRoutes() {
	handle := func(method, path string, who access, e endpoint) {
		h.engine.Handle(method, path, h.observed(method+" "+path, h.guarded(who, e)))
	}
	// A gate caps the requests in progress, and each share's part of them. These
	// enter it in their voucher's share, once they have parsed its ID.
	handle("POST", "/voucher-order", user, h.buy)
	handle("POST", "/voucher-order/seckill/:voucher_id", user, h.buyByPath)
	handle("POST", "/voucher/:id/entry", user, h.enterLine)
	handle("DELETE", "/voucher/:id/entry", user, h.timed(h.withdrawEntry))

	// Each of these has its own share, numbered by its place in the list. A request
	// that turns out to need a voucher's row switches to that voucher's share.
	route := func(method, path string, who access, e endpoint) {
		handle(method, path, who, entering(routeShare(len(h.engine.Routes())), e))
	}
	route("GET", "/voucher-order", user|admin|support|reader, h.findOrders)
	route("GET", "/voucher-order/:id", user|admin|payment|support|reader, h.getOrder)
	route("GET", "/voucher-order/:id/events", admin|support|reader, h.orderHistory)
	route("POST", "/voucher-order/:id/cancel", user|admin|support, h.timed(h.cancelOrder))
	route("POST", "/voucher-order/:id/reinstate", user|admin|support, h.timed(h.reinstateOrder))
	route("PATCH", "/voucher-order/:id", admin|support, h.timed(h.extendOrder))
	route("POST", "/voucher-order/:id/pay", admin|payment, h.payOrder)
	route("POST", "/voucher-order/:id/refund", admin|payment, h.timed(h.refundOrder))
	route("POST", "/redemptions", admin|merchant, h.timed(h.redeem))

	route("POST", "/voucher", admin, h.timed(h.createVoucher))
	route("PATCH", "/voucher/:id", admin, h.editVoucher)
	route("DELETE", "/voucher/:id", admin, h.deleteVoucher)
	route("GET", "/voucher", anyone, h.listVouchers)
	route("GET", "/voucher/:id", anyone, h.getVoucher)
	route("GET", "/voucher/:id/orders", admin|support|reader, h.listVoucherOrders)
	route("GET", "/voucher/:id/audit", admin|reader, h.auditVoucher)
	route("GET", "/me", user|admin|payment|support|merchant|reader, showCaller)

	// Each of these enters a gate of its own.
	handle("GET", "/events", admin|reader, h.readFeed)
	handle("GET", "/voucher/:id/entry", user, h.timed(h.getEntry))
	handle("GET", "/voucher/:id/draw", anyone, h.timed(h.listDraw))

	// These pass no gate: a busy instance must still be seen to be alive.
	open := func(path string, e endpoint) { h.engine.GET(path, h.observed("GET "+path, e)) }
	open("/livez", h.live)
	open("/readyz", h.ready)
	open("/openapi.yaml", spec)
	open("/", delegate(h.config.Page))
	if h.config.Metrics != nil {
		open("/metrics", delegate(h.config.Metrics))
	}

	h.engine.NoRoute(h.observed("unmatched", func(*request) error { return errRouteNotFound }))
	h.engine.NoMethod(h.observed("unmatched", wrongMethod))
}

// wrongMethod adds HEAD to the methods that gin has listed.
func wrongMethod(r *request) error {
	r.gin.Header("Allow", strings.Replace(r.gin.Writer.Header().Get("Allow"), "GET", "GET, HEAD", 1))
	return errMethodNotAllowed
}

// ServeHTTP answers HEAD as GET, and ignores a trailing slash: a redirect would
// lose many clients' POSTs.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/" {
		r.URL.Path = strings.TrimSuffix(r.URL.Path, "/")
	}
	if r.Method == http.MethodHead {
		r = r.Clone(r.Context()) // net/http goes by the original, and drops the body
		r.Method = http.MethodGet
	}
	h.root.ServeHTTP(w, r)
}
