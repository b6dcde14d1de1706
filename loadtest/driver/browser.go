package driver

import (
	"context"
	"encoding/json"
	"net/http"
)

// An Account is a made-up user, and what their login says of them.
type Account struct {
	UserID string // must need no escaping in JSON
	Claims map[string]string
}

// A Browser calls any route as any account. It costs more than [Sale.Run] does, and records nothing.
type Browser struct {
	client *Client
	http   *http.Client
}

// NewBrowser returns one that keeps up to so many connections to each instance. The caller must close it.
func (c *Client) NewBrowser(connections int) *Browser {
	pooled := *c.http
	pooled.Transport = &http.Transport{MaxConnsPerHost: connections, MaxIdleConnsPerHost: connections, IdleConnTimeout: maxIdle}
	return &Browser{client: c, http: &pooled}
}

// Close hangs up.
func (b *Browser) Close() { b.http.CloseIdleConnections() }

// Call is as [Client.Admin], at the instance whose turn it is. [CodeOf] tells a refusal.
func (b *Browser) Call(ctx context.Context, turn int, as Account, method, path string, in, out any) error {
	header := http.Header{"X-User-Id": {as.UserID}}
	if signing := b.client.target.JWT; signing != nil {
		header = bearer(string(signing.newSigner(as.Claims).Append(nil, []byte(as.UserID))))
	} else if as.Claims != nil {
		claims, _ := json.Marshal(as.Claims) // strings always encode
		header.Set("X-User-Claims", string(claims))
	}
	endpoints := b.client.endpoints
	return callWith(ctx, b.http, method, endpoints[turn%len(endpoints)].base+path, header, in, out)
}
