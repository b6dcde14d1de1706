package handler

import (
	"errors"
	"net/http"

	"github.com/seckill/seckill/internal/sale"
)

// A ReadyQuery says what [Config.Ready] may overlook. If the error that it returns
// has a method Cause() string, that is the reply's detail.
type ReadyQuery struct{ ExcludeLock bool }

var statusOK = []byte(`{"status":"ok"}`)

func (h *Handler) live(r *request) error {
	r.gin.Data(http.StatusOK, "application/json", statusOK)
	return nil
}

func (h *Handler) ready(r *request) error {
	excluded := r.gin.QueryArray("exclude")
	for _, name := range excluded {
		if name != "lock" {
			return sale.Invalid("exclude", "must be lock")
		}
	}
	if err := h.config.Ready(r.ctx, ReadyQuery{ExcludeLock: len(excluded) > 0}); err != nil {
		return notReadyError{err}
	}
	return h.live(r)
}

// A notReadyError has its cause shown, which an order's errors do not.
type notReadyError struct{ error }

func (e notReadyError) Unwrap() error { return e.error }

// detail is the error's cause, if it has one that is fit for anyone.
func (e notReadyError) detail() string {
	var explained interface{ Cause() string }
	if errors.As(e.error, &explained) {
		return explained.Cause()
	}
	return ""
}

func spec(r *request) error {
	r.gin.Data(http.StatusOK, "application/yaml", openAPISpec)
	return nil
}

func delegate(to http.Handler) endpoint {
	return func(r *request) error {
		to.ServeHTTP(r.gin.Writer, r.gin.Request)
		return nil
	}
}
