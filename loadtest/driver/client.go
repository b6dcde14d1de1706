package driver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// maxDocumentBytes has room for the longest page of orders.
const maxDocumentBytes = 8 << 20

// A Client talks to one deployment.
type Client struct {
	target    Target
	endpoints []endpoint
	http      *http.Client
}

// NewClient checks target's form. It sends nothing; see [Client.Check].
func NewClient(target Target) (*Client, error) {
	if len(target.URLs) == 0 {
		return nil, errors.New("no URL to send buyers to")
	}
	target.Timeout = cmp.Or(target.Timeout, DefaultTimeout)
	c := &Client{target: target, http: &http.Client{
		// Orders use no proxy and follow no redirect, so neither do the checks.
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       max(target.Timeout, DefaultTimeout),
	}}
	for _, text := range target.URLs {
		e, err := parseEndpoint(text)
		if err != nil {
			return nil, err
		}
		c.endpoints = append(c.endpoints, e)
	}
	return c, nil
}

// URLs lists the instances' base URLs.
func (c *Client) URLs() []string {
	urls := make([]string, len(c.endpoints))
	for i, e := range c.endpoints {
		urls[i] = e.base
	}
	return urls
}

// Check makes sure that every instance is ready and accepts this client's
// buyers. Its errors say what to change.
func (c *Client) Check(ctx context.Context) error {
	buyer := http.Header{"X-User-Id": {"load-check"}}
	advice := "if it runs with SECKILL_AUTH=jwt, pass its secret as --jwt-secret, or logins as --tokens"
	switch tokens := c.target.Tokens; {
	case tokens != nil:
		buyer = bearer(tokens.byUser[tokens.users[0]])
		advice = "it refuses the first of --tokens"
	case c.target.JWT != nil:
		buyer = bearer(string(c.target.JWT.NewSigner().Append(nil, []byte("load-check"))))
		advice = "check --jwt-secret, --jwt-algorithm, --jwt-issuer and --jwt-audience, or leave them out if it runs with SECKILL_AUTH=header"
	}
	for _, e := range c.endpoints {
		err := c.call(ctx, http.MethodGet, e.base+"/readyz", nil, nil, &struct{}{})
		if _, unreachable := errors.AsType[*url.Error](err); unreachable {
			return fmt.Errorf("cannot reach %s; start the service (make run) or pass its address as --url: %w", e.base, err)
		}
		switch {
		case statusOf(err) == http.StatusServiceUnavailable:
			return fmt.Errorf("%s is not ready: %w", e.base, err)
		case err != nil:
			return fmt.Errorf("%s does not answer like the service; --url takes its address with no route: %w", e.base, err)
		}
		err = c.call(ctx, http.MethodGet, e.base+"/voucher-order?limit=1", buyer, nil, nil)
		if statusOf(err) == http.StatusUnauthorized {
			return fmt.Errorf("%s does not accept the buyers; %s: %w", e.base, advice, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Terms describe a voucher to create.
type Terms struct {
	Title     string    `json:"title"`
	Stock     int64     `json:"stock"`
	BeginTime time.Time `json:"begin_time,omitzero"` // zero: now

	PayWithinSeconds int `json:"pay_within_seconds,omitzero"` // zero: orders never expire

	DrawTime time.Time `json:"draw_time,omitzero"`
	Waitlist bool      `json:"waitlist,omitzero"`
	LimitBy  string    `json:"limit_by,omitzero"`
}

// Open creates a voucher, and makes sure that every instance sells that one.
func (c *Client) Open(ctx context.Context, terms Terms) (*Sale, error) {
	run := newRunName()
	terms.Title = cmp.Or(terms.Title, "Load test") + " " + run
	var created struct{ ID int64 }
	if err := c.Admin(ctx, http.MethodPost, "/voucher", terms, &created); err != nil {
		return nil, fmt.Errorf("create a voucher: %w", err)
	}
	for _, e := range c.endpoints[1:] {
		var seen struct{ Title string }
		err := c.call(ctx, http.MethodGet, fmt.Sprintf("%s/voucher/%d", e.base, created.ID), nil, nil, &seen)
		if err != nil && statusOf(err) != http.StatusNotFound {
			return nil, err
		}
		if seen.Title != terms.Title {
			return nil, fmt.Errorf("%s does not know the voucher made at %s; every URL must share one database", e.base, c.endpoints[0].base)
		}
	}
	return newSale(c, created.ID, run), nil
}

// Join returns a Sale for a voucher that exists already.
func (c *Client) Join(voucherID int64) *Sale { return newSale(c, voucherID, newRunName()) }

// Admin calls the first instance with the admin token. It sends in and decodes
// the reply into out, as JSON; either may be nil.
func (c *Client) Admin(ctx context.Context, method, path string, in, out any) error {
	err := c.call(ctx, method, c.endpoints[0].base+path, bearer(c.target.AdminToken), in, out)
	if status := statusOf(err); status == http.StatusUnauthorized || status == http.StatusForbidden {
		return fmt.Errorf("the admin token was refused; pass the service's SECKILL_ADMIN_TOKEN as --admin-token: %w", err)
	}
	return err
}

func bearer(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

func (c *Client) call(ctx context.Context, method, target string, header http.Header, in, out any) error {
	return callWith(ctx, c.http, method, target, header, in, out)
}

func callWith(ctx context.Context, client *http.Client, method, target string, header http.Header, in, out any) error {
	var body bytes.Buffer
	if in != nil {
		if err := json.NewEncoder(&body).Encode(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, target, &body)
	if err != nil {
		return err
	}
	if header != nil {
		request.Header = header
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	document, err := io.ReadAll(io.LimitReader(response.Body, maxDocumentBytes))
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return fmt.Errorf("%s %s: %w", method, request.URL.Path, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return newStatusError(request, response, document)
	}
	if out != nil {
		if err := json.Unmarshal(document, out); err != nil {
			return fmt.Errorf("%s %s: the reply is not the expected JSON: %w", method, request.URL.Path, err)
		}
	}
	return nil
}

// A statusError is a reply other than a success.
type statusError struct {
	status int
	code   string
	text   string
}

func newStatusError(request *http.Request, response *http.Response, document []byte) error {
	text := fmt.Sprintf("%s %s answered %d", request.Method, request.URL.Path, response.StatusCode)
	var problem struct{ Code, Detail string }
	if json.Unmarshal(document, &problem) == nil && problem.Code != "" {
		text += fmt.Sprintf(" %q", strings.TrimSuffix(problem.Code+": "+problem.Detail, ": "))
	} else if location := response.Header.Get("Location"); location != "" {
		text += fmt.Sprintf(", a redirect to %q", location)
	}
	return &statusError{status: response.StatusCode, code: problem.Code, text: text}
}

func (e *statusError) Error() string { return e.text }

// statusOf is the HTTP status behind err, or 0.
func statusOf(err error) int {
	if e, ok := errors.AsType[*statusError](err); ok {
		return e.status
	}
	return 0
}

// CodeOf is the code of the problem behind err, or "" if the service sent none.
func CodeOf(err error) Outcome {
	if e, ok := errors.AsType[*statusError](err); ok {
		return Outcome(e.code)
	}
	return ""
}
