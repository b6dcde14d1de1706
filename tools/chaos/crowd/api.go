package crowd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/seckill/seckill/tools/chaos/history"
)

// The tokens that the instances must be started with.
const (
	AdminToken    = "admin-token-of-the-fault-suite-only"
	PaymentToken  = "payment-token-of-the-fault-suite-only"
	MerchantToken = "merchant-token-of-the-fault-suite-only"
)

// patience outlasts every fault, so a client never hangs up on a live request.
const patience = 30 * time.Second

func newHTTPClient() *http.Client {
	return &http.Client{
		Timeout: patience,
		// Closing idle connections before the server does avoids a race in which
		// a request is written to one that is being closed.
		Transport: &http.Transport{MaxIdleConnsPerHost: 16, IdleConnTimeout: 3 * time.Second},
	}
}

// Send makes one request and records it.
func (c *Crowd) Send(request history.Request) history.Reply {
	method, path, token, body := http.MethodPost, "/voucher-order/"+request.OrderID+"/"+string(request.Op), "", map[string]any(nil)
	switch request.Op {
	case history.Order:
		path, body = "/voucher-order", map[string]any{"voucher_id": request.Voucher}
	case history.Pay:
		token, body = PaymentToken, map[string]any{"payment_ref": request.PaymentRef}
		if request.Revive {
			body["revive"] = true
		}
	case history.Refund:
		token, body = PaymentToken, map[string]any{"restock": true}
	case history.List:
		method, path = http.MethodGet, "/voucher-order"
	case history.Read:
		method, path = http.MethodGet, "/voucher-order/"+request.OrderID
	case history.Redeem:
		path, token, body = "/redemptions", MerchantToken, map[string]any{"code": request.RedeemCode, "redemption_ref": request.RedemptionRef}
	case history.Enter, history.Ask, history.Withdraw:
		method = map[history.Op]string{history.Enter: http.MethodPost, history.Ask: http.MethodGet, history.Withdraw: http.MethodDelete}[request.Op]
		path = fmt.Sprintf("/voucher/%d/entry", request.Voucher)
	case history.Cancel, history.Reinstate:
		if request.Version != 0 {
			body = map[string]any{"version": request.Version}
		}
	}
	header := http.Header{"X-User-Id": {request.User}, "X-User-Claims": {fmt.Sprintf(`{"phone": %q}`, cmp.Or(request.Person, request.User))}}
	if token != "" {
		header = bearer(token)
	}

	return c.recorder.Record(request, func() history.Reply {
		var answer struct {
			ID          string `json:"id"`
			Code        string `json:"code"`
			OrderID     string `json:"order_id"`
			OrderStatus string `json:"order_status"`
			Status      any    `json:"status"` // a number in a problem
			Version     int64  `json:"version"`
			Attempts    int64  `json:"attempts"`
			Rank        int64  `json:"rank"`
			RedeemCode  string `json:"redeem_code"`
		}
		status, id, err := c.exchange(method, c.balancer.url(request.Instance)+path, header, body, &answer)
		if err != nil {
			dial, isNetwork := errors.AsType[*net.OpError](err)
			return history.Reply{Error: err.Error(), NotSent: isNetwork && dial.Op == "dial"}
		}
		if word, isWord := answer.Status.(string); isWord && request.Op.IsOfEntry() {
			return history.Reply{Status: status, RequestID: id, OrderID: answer.OrderID, EntryID: answer.ID, EntryStatus: word, Rank: answer.Rank}
		} else if isWord {
			answer.OrderStatus = word
		}
		return history.Reply{
			Status: status, Code: answer.Code, RequestID: id,
			OrderID: answer.ID + answer.OrderID, OrderStatus: answer.OrderStatus,
			Version: answer.Version, Attempts: answer.Attempts, RedeemCode: answer.RedeemCode,
		}
	})
}

// administer makes a request about a voucher and returns the voucher's ID.
func (c *Crowd) administer(method, path string, body map[string]any) (int64, error) {
	var answer struct {
		ID     int64  `json:"id"`
		Detail string `json:"detail"`
	}
	status, _, err := c.exchange(method, c.balancer.url(c.balancer.pick(0))+path, bearer(AdminToken), body, &answer)
	if err == nil && status >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %d %s", method, path, status, answer.Detail)
	}
	return answer.ID, err
}

func bearer(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

// exchange takes no context: a request that was begun is always seen through,
// or the history would hold doubts of the suite's own making.
func (c *Crowd) exchange(method, url string, header http.Header, body map[string]any, answer any) (status int, requestID string, err error) {
	var encoded []byte
	if body != nil {
		if encoded, err = json.Marshal(body); err != nil {
			return 0, "", err
		}
	}
	request, err := http.NewRequestWithContext(context.Background(), method, url, bytes.NewReader(encoded))
	if err != nil {
		return 0, "", err
	}
	request.Header = header
	response, err := c.client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { err = errors.Join(err, response.Body.Close()) }()
	if err := json.NewDecoder(response.Body).Decode(answer); err != nil {
		return 0, "", fmt.Errorf("body of a %d reply: %w", response.StatusCode, err)
	}
	return response.StatusCode, response.Header.Get("X-Request-Id"), nil
}
