package drawcheck

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	requestTimeout = 40 * time.Second
	maxAttempts    = 10
	maxReplyBytes  = 1 << 20
)

// voucherPath also takes the address of the voucher's draw or entry.
var voucherPath = regexp.MustCompile(`^(.*/voucher/[0-9]+)(/draw|/entry)?/*$`)

// A Client reads one voucher's public routes.
type Client struct {
	voucherURL string
	http       *http.Client
	retryPause time.Duration
}

// NewClient takes a voucher's address, with or without http://.
func NewClient(address string) (*Client, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || !voucherPath.MatchString(u.EscapedPath()) {
		return nil, errors.New("the URL must be a voucher's address, such as http://127.0.0.1:8080/voucher/7")
	}
	return &Client{
		voucherURL: u.Scheme + "://" + u.Host + voucherPath.FindStringSubmatch(u.EscapedPath())[1],
		http:       &http.Client{Timeout: requestTimeout}, retryPause: time.Second,
	}, nil
}

type voucher struct {
	Stock, Total int64
	Commitment   string `json:"draw_commitment"`
	Seed         string `json:"draw_seed"`
	DrawTime     string `json:"draw_time"`
}

type entry struct {
	ID, Status string
	Rank       int64
}

type page struct {
	Items      []entry
	NextCursor string `json:"next_cursor"`
}

// eachEntry visits the draw's list in order, until visit fails.
func (c *Client) eachEntry(ctx context.Context, visit func(entry) error) error {
	for query := (url.Values{"limit": {"1000"}}); ; {
		var p page
		if err := c.get(ctx, "/draw?"+query.Encode(), &p); err != nil {
			return err
		}
		for _, e := range p.Items {
			if err := visit(e); err != nil {
				return err
			}
		}
		if p.NextCursor == "" || len(p.Items) == 0 {
			return nil
		}
		query.Set("cursor", p.NextCursor)
	}
}

// get asks again while the service is busy, as it may be just after a draw.
func (c *Client) get(ctx context.Context, path string, reply any) error {
	for attempt := 1; ; attempt++ {
		status, err := c.send(ctx, path, reply)
		isBusy := status == http.StatusTooManyRequests || status > http.StatusInternalServerError
		if !isBusy || attempt == maxAttempts {
			return err
		}
		select {
		case <-time.After(c.retryPause):
		case <-ctx.Done():
			return err
		}
	}
}

func (c *Client) send(ctx context.Context, path string, reply any) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.voucherURL+path, nil)
	if err != nil {
		return 0, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, err
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return 0, err
	}
	var problem struct{ Code string }
	switch status = response.StatusCode; {
	case status == http.StatusOK && json.Unmarshal(text, reply) == nil:
		return status, nil
	case json.Unmarshal(text, &problem) != nil || problem.Code == "":
		return status, fmt.Errorf("%s answered %d, and not as the service does; check the URL", request.URL, status)
	case problem.Code == "draw_pending":
		return status, errors.New("the draw has closed and is still running; try again in a minute")
	default:
		return status, fmt.Errorf("%s answered %q", request.URL, problem.Code)
	}
}
