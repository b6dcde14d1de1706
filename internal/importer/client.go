package importer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/seckill/seckill/internal/apijson"
)

const (
	requestTimeout = 40 * time.Second
	maxAttempts    = 4
	maxReplyBytes  = 1 << 20
)

// A Client calls one service as its admin.
type Client struct {
	base, token string
	http        *http.Client
	retryPause  time.Duration
}

// NewClient takes the service's address, with or without http://.
func NewClient(address, token string) (*Client, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" || u.User != nil {
		return nil, errors.New("--url must be the service's address, such as http://127.0.0.1:8080")
	}
	// A redirected POST would become a GET, which succeeds and creates nothing.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		base: strings.TrimSuffix(u.String(), "/"), token: token,
		http: &http.Client{Timeout: requestTimeout, CheckRedirect: stay}, retryPause: time.Second,
	}, nil
}

// checkToken is needed because the list of vouchers takes any token, and would leave out the hidden ones.
func (c *Client) checkToken(ctx context.Context) error {
	return c.call(ctx, http.MethodGet, "/events?after=now&limit=1", nil, new(struct{}))
}

// find returns the newest voucher that has this value of a field, or nil.
func (c *Client) find(ctx context.Context, field, value string) (*apijson.Voucher, error) {
	var list struct{ Items []apijson.Voucher }
	err := c.call(ctx, http.MethodGet, "/voucher?"+url.Values{field: {value}, "limit": {"1"}}.Encode(), nil, &list)
	if err != nil || len(list.Items) == 0 {
		return nil, err
	}
	return &list.Items[0], nil
}

// call tries again after a passing failure, as all of our requests are safe to repeat.
func (c *Client) call(ctx context.Context, method, path string, body []byte, reply any) error {
	for attempt := 1; ; attempt++ {
		status, err := c.send(ctx, method, path, body, reply)
		mayPass := status == 0 || status == http.StatusTooManyRequests || status > http.StatusInternalServerError
		if err == nil || !mayPass || attempt == maxAttempts {
			return err
		}
		select {
		case <-time.After(c.retryPause):
		case <-ctx.Done():
			return err
		}
	}
}

func (c *Client) send(ctx context.Context, method, path string, body []byte, reply any) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return 0, err
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return 0, err
	}
	var problem struct{ Code, Detail string }
	switch status = response.StatusCode; {
	case status < http.StatusMultipleChoices && json.Unmarshal(text, reply) == nil:
		return status, nil
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return status, errors.New("the service does not take SECKILL_ADMIN_TOKEN as an admin's token")
	case json.Unmarshal(text, &problem) == nil && problem.Code != "" && problem.Code != "route_not_found":
		return status, fmt.Errorf("the service answered %s: %s", problem.Code, problem.Detail)
	default:
		return status, fmt.Errorf("%s answered %s, and not as this release of the service does; check --url", c.base, response.Status)
	}
}
