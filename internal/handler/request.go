package handler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/sale"
)

const (
	requestIDHeader   = "X-Request-Id"
	maxRequestIDBytes = 64

	// outageLogsPerSecond keeps an outage under load from flooding the log.
	outageLogsPerSecond = 20
)

// A request is what an endpoint works with.
type request struct {
	gin    *gin.Context
	ctx    context.Context // outlives the client: each service has its own deadline
	id     string
	began  time.Time
	caller auth.Caller
	access access
	roles  auth.Roles // those of the caller that count here
	body   []byte
	codes  *sale.Codes

	gate    *gate
	share   shareID
	entered bool

	status int
	result any
}

// An endpoint replies, or returns the reason for a problem.
type endpoint func(*request) error

// reply chooses the answer. It is sent after the request has left the gate, so
// that a client who is slow to read it holds no place there.
func (r *request) reply(status int, result any) error {
	r.status, r.result = status, result
	return nil
}

// timed gives all of an endpoint's steps one deadline.
func (h *Handler) timed(e endpoint) endpoint {
	return func(r *request) error {
		var cancel context.CancelFunc
		r.ctx, cancel = context.WithTimeout(r.ctx, h.config.Timeout)
		defer cancel()
		return e(r)
	}
}

// observed gives a request its ID, answers its error, and counts and logs it.
func (h *Handler) observed(route string, e endpoint) gin.HandlerFunc {
	return func(c *gin.Context) {
		h.config.Observer.RequestBegan()
		r := &request{gin: c, ctx: context.WithoutCancel(c.Request.Context()), id: requestID(c.Request), began: time.Now(), codes: &h.config.Codes}
		c.Header(requestIDHeader, r.id)

		outcome := "ok"
		err := recovering(e, r)
		cutShort := err != nil && c.Writer.Written()
		switch {
		case cutShort:
			outcome = problemFor(err).Code
		case err != nil:
			outcome = writeProblem(c, err)
		case r.result != nil:
			c.JSON(r.status, r.result)
		}

		took := time.Since(r.began)
		h.config.Observer.RequestEnded(route, outcome, took)
		h.log(r, outcome, took, err)
		if cutShort {
			panic(http.ErrAbortHandler) // net/http then hangs up, and leaves the body unfinished
		}
	}
}

func recovering(e endpoint, r *request) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return e(r)
}

// requestID keeps a gateway's ID if it is fit to repeat in a header and a log.
func requestID(r *http.Request) string {
	id := r.Header.Get(requestIDHeader)
	unprintable := func(c rune) bool { return c <= ' ' || c > '~' }
	if id == "" || len(id) > maxRequestIDBytes || strings.ContainsFunc(id, unprintable) {
		return strconv.FormatUint(rand.Uint64(), 36)
	}
	return id
}

// log records failures and the staff's changes. A crowd's requests are counted
// by the metrics, and logged one by one only at the debug level.
func (h *Handler) log(r *request, outcome string, took time.Duration, err error) {
	status := r.gin.Writer.Status()
	level := slog.LevelDebug
	switch {
	case status == http.StatusInternalServerError:
		level = slog.LevelError
	case errors.Is(err, sale.ErrOutcomeUnknown), err != nil && status == http.StatusOK:
		level = slog.LevelWarn
	case status == http.StatusServiceUnavailable && h.outageLog.Allow():
		level = slog.LevelWarn
	case r.roles&^auth.Payment != 0 && r.gin.Request.Method != http.MethodGet:
		level = slog.LevelInfo
	}
	if !h.config.Logger.Enabled(r.ctx, level) {
		return
	}

	attrs := []slog.Attr{
		slog.String("request_id", r.id),
		slog.String("method", r.gin.Request.Method),
		slog.String("path", clip(r.gin.Request.URL.Path)),
		slog.Int("status", status),
		slog.String("outcome", outcome),
		slog.Float64("took_ms", float64(took.Microseconds())/1000),
	}
	if r.caller.UserID != "" {
		attrs = append(attrs, slog.String("user_id", r.caller.UserID))
	}
	if status >= http.StatusInternalServerError || level == slog.LevelWarn {
		attrs = append(attrs, slog.Any("error", err))
	}
	h.config.Logger.LogAttrs(r.ctx, level, "request", attrs...)
}

// clip shortens a caller's text before it is repeated.
func clip(text string) string {
	const limit = 80
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
