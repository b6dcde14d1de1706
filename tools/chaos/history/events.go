package history

import (
	"encoding/json"
	"time"
)

// Told is what the service told the rest of the shop.
type Told struct {
	Feed       []Event    // as one reader got it, from every instance in turn
	Refusals   []string   // replies that a reader with a good cursor must never get
	Deliveries []Delivery // to the webhook's receiver, as they arrived
}

// A Delivery is one request of the webhook.
type Delivery struct {
	Events []Event
	Signed bool
	Taken  bool // the receiver answered 2xx
}

// An Event has either an order or a voucher.
type Event struct {
	ID         string     `json:"id"`
	Type       string     `json:"type"`
	PaymentRef string     `json:"payment_ref,omitzero"`
	Order      OrderState `json:"order,omitzero"`
	Voucher    struct {
		ID         int64  `json:"id"`
		Total      int64  `json:"total"`
		DrawTime   Micros `json:"draw_time,omitzero"`
		Commitment string `json:"draw_commitment,omitzero"`
		Seed       string `json:"draw_seed,omitzero"`
	} `json:"voucher,omitzero"`
}

// An OrderState is all that is known of an order at one version.
type OrderState struct {
	ID            string `json:"id"`
	User          string `json:"user_id"`
	Voucher       int64  `json:"voucher_id"`
	Status        string `json:"status"`
	Version       int64  `json:"version"`
	PriceCents    int64  `json:"price_cents"`
	PaymentRef    string `json:"payment_ref"`
	RedemptionRef string `json:"redemption_ref"`
	RedeemedAt    Micros `json:"redeemed_at"`
	ExpiresAt     Micros `json:"expires_at"`
	PaidAt        Micros `json:"paid_at"`
	CreatedAt     Micros `json:"created_at"`
	UpdatedAt     Micros `json:"updated_at"`
}

// Micros is a time in microseconds since 1970, or zero for none.
type Micros int64

// UnmarshalJSON reads a time as the service writes it.
func (m *Micros) UnmarshalJSON(text []byte) error {
	var t time.Time
	err := json.Unmarshal(text, &t)
	*m = Micros(t.UnixMicro())
	return err
}
