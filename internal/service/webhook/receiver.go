package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

// maxReplyBytes is how much of a reply is read, so that its connection can be used again.
const maxReplyBytes = 4 << 10

// A Receiver is the shop's endpoint.
type Receiver struct {
	url     string
	signers []*standardwebhooks.Webhook
	client  *http.Client
}

// NewReceiver signs with every secret, so that one can replace another. Its error
// names the setting at fault, and quotes neither.
func NewReceiver(endpoint string, secrets []string) (*Receiver, error) {
	const advice = "make one with `echo whsec_$(openssl rand -base64 32)`"
	if u, err := url.Parse(endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("SECKILL_WEBHOOK_URL must be a URL such as https://shop.example/seckill-events")
	}
	if len(secrets) == 0 {
		return nil, errors.New("SECKILL_WEBHOOK_URL needs SECKILL_WEBHOOK_SECRET; " + advice)
	}
	r := &Receiver{url: endpoint, client: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, secret := range secrets {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			return nil, errors.New("SECKILL_WEBHOOK_SECRET must be base64, with or without whsec_ before it; " + advice)
		}
		r.signers = append(r.signers, signer)
	}
	return r, nil
}

// Post sends a page that is not empty. Only a 2xx reply takes it.
func (r *Receiver) Post(ctx context.Context, page sale.FeedPage) error {
	request, err := r.sign(ctx, page)
	if err != nil {
		return err
	}
	response, err := r.client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL may hold a secret
	}
	if err != nil {
		return fmt.Errorf("no reply from the receiver: %w", err)
	}
	// The status is the answer, whatever becomes of the body.
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes)
	_ = response.Body.Close()

	switch response.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("the receiver answered %d, and redirects are not followed: put its final address in SECKILL_WEBHOOK_URL", response.StatusCode)
	default:
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
}

func (r *Receiver) sign(ctx context.Context, page sale.FeedPage) (*http.Request, error) {
	var body bytes.Buffer
	page, err := apijson.WithoutRequiredValues(page)
	if err != nil {
		return nil, err
	}
	if err := apijson.WritePage(&body, page); err != nil {
		return nil, err
	}
	id, now := fmt.Sprintf("msg_%s_%d_%d", page.Next().BatchID, page.After.Position+1, page.Next().Position), time.Now()
	var signatures []string
	for _, signer := range r.signers {
		signature, err := signer.Sign(id, now, body.Bytes())
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, signature)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "seckill")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return request, nil
}
