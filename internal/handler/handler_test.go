package handler

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/sale"
)

func TestTheSpecListsExactlyTheRoutesThatExist(t *testing.T) {
	spec, err := openapi3.NewLoader().LoadFromData(openAPISpec)
	require.NoError(t, err)
	require.NoError(t, spec.Validate(t.Context()))
	var specified []string
	for path, item := range spec.Paths.Map() {
		for method := range item.Operations() {
			specified = append(specified, method+" "+regexp.MustCompile(`\{(\w+)}`).ReplaceAllString(path, ":$1"))
		}
	}

	h := New(Config{Metrics: http.NotFoundHandler()})
	var served []string
	for _, route := range h.engine.Routes() {
		served = append(served, route.Method+" "+route.Path)
	}
	assert.ElementsMatch(t, specified, served)
	for _, known := range problems {
		assert.Contains(t, string(openAPISpec), known.code)
	}
}

type panickingSeller struct{}

func (panickingSeller) Buy(context.Context, sale.Buyer) (sale.Order, error) {
	panic("SELECT secret")
}

type noObserver struct{}

func (noObserver) RequestBegan()                              {}
func (noObserver) RequestEnded(string, string, time.Duration) {}

func TestAPanicIsLoggedHiddenAndGivesUpItsPlace(t *testing.T) {
	var log bytes.Buffer
	logger := slog.New(slog.NewJSONHandler(&log, nil))
	authenticator, err := auth.New(t.Context(), auth.Config{Mode: auth.ModeHeader, Logger: logger})
	require.NoError(t, err)
	h := New(Config{Seller: panickingSeller{}, Auth: authenticator, MaxInFlight: 1, Observer: noObserver{}, Logger: logger})

	for _, path := range []string{"/voucher-order", "/voucher-order/"} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(`{"voucher_id": 1}`))
		request.Header.Set("X-User-Id", "42")
		reply := httptest.NewRecorder()
		h.ServeHTTP(reply, request)

		assert.Equal(t, http.StatusInternalServerError, reply.Code)
		assert.Contains(t, reply.Body.String(), `"code":"internal"`)
		assert.NotContains(t, reply.Body.String(), "secret")
		assert.Regexp(t, `"request_id":"`+reply.Header().Get("X-Request-Id")+`".*SELECT secret`, log.String())
	}
}
