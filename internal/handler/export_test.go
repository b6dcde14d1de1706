package handler

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/sale"
)

// brokenList has endless orders, and fails once it has given some pages.
type brokenList struct {
	Orders
	pages int
}

func (l brokenList) List(_ context.Context, q sale.OrderQuery) (sale.Page[sale.Order], error) {
	given, _ := strconv.Atoi(q.BeforeID)
	if given == l.pages {
		return sale.Page[sale.Order]{}, sale.ErrUnavailable
	}
	return sale.Page[sale.Order]{Items: []sale.Order{{ID: fmt.Sprint(given + 1)}}, More: true}, nil
}

func exportOf(stopping context.Context, t *testing.T, orders Orders) (status int, body string, err error) {
	logger := slog.New(slog.DiscardHandler)
	authenticator, err := auth.New(t.Context(), auth.Config{Mode: auth.ModeHeader, Tokens: map[auth.Roles][]string{auth.Reader: {"r"}}, Logger: logger})
	require.NoError(t, err)
	server := httptest.NewServer(New(Config{Orders: orders, Stopping: stopping, Auth: authenticator, Observer: noObserver{}, Logger: logger}))
	defer server.Close()

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/voucher-order?format=csv", nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer r")
	response, err := server.Client().Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func TestAnExportThatFailsDoesNotLookComplete(t *testing.T) {
	status, _, err := exportOf(t.Context(), t, brokenList{pages: 0})
	require.NoError(t, err)
	assert.Equal(t, http.StatusServiceUnavailable, status)

	_, body, err := exportOf(t.Context(), t, brokenList{pages: 3})
	require.ErrorIs(t, err, io.ErrUnexpectedEOF, "a program is told")
	assert.Equal(t, 5, strings.Count(body, "\n"), body)
	assert.True(t, strings.HasSuffix(body, "\n"+exportFailed+"\n"), "and so is a person who opens what arrived")

	stopping, stop := context.WithCancel(t.Context())
	stop()
	_, body, err = exportOf(stopping, t, brokenList{pages: 3})
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Equal(t, 3, strings.Count(body, "\n"), "a stopping instance ends it after one page: %s", body)
}
