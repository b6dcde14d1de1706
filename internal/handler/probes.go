package handler

import (
	"errors"
	"net/http"

	"github.com/gin-gonic/gin"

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
	err := h.config.Ready(r.ctx, ReadyQuery{ExcludeLock: len(excluded) > 0})
	if err == nil {
		return h.live(r)
	}
	var explained interface{ Cause() string }
	if errors.As(err, &explained) {
		p := problemFor(err)
		p.Detail = explained.Cause()
		r.gin.Header("Retry-After", "1")
		r.gin.Header("Content-Type", "application/problem+json")
		r.gin.JSON(p.Status, p)
		r.gin.Writer = answered{r.gin.Writer}
	}
	return err
}

// answered lets an error be counted and logged after its document has been sent.
type answered struct{ gin.ResponseWriter }

func (answered) Write(p []byte) (int, error) { return len(p), nil }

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
