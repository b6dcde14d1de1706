package apijson

import (
	"bytes"
	"encoding/json"
	"strconv"
	"time"

	"github.com/seckill/seckill/internal/sale"
)

// An Event tells of one change. It is stored in this form, so fields may be added
// and never renamed.
type Event struct {
	ID         string          `json:"id"`
	Type       sale.EventType  `json:"type"`
	At         time.Time       `json:"at"`
	Actor      Actor           `json:"actor"`
	Reason     string          `json:"reason,omitempty"`
	Order      *Order          `json:"order,omitempty"`
	Voucher    *Voucher        `json:"voucher,omitempty"`
	Previous   json.RawMessage `json:"previous,omitempty"`
	PaymentRef string          `json:"payment_ref,omitempty"`
	Code       string          `json:"code,omitempty"`
}

// An Actor is who made a change.
type Actor struct {
	Role string `json:"role"`
	ID   string `json:"id,omitempty"`
}

// A PreviousOrder is what an event says of its order before the change.
type PreviousOrder struct {
	Status    sale.Status `json:"status"`
	ExpiresAt *time.Time  `json:"expires_at,omitempty"` // if the change moved it
	UpdatedAt time.Time   `json:"updated_at"`
}

// usualEventBytes is a little more than a new order's event takes.
const usualEventBytes = 420

// EventLines returns one transaction's events, each on a line.
func EventLines(batchID string, at time.Time, events []sale.Event) ([]byte, error) {
	lines := bytes.NewBuffer(make([]byte, 0, usualEventBytes*len(events)))
	encoder := json.NewEncoder(lines)
	for i, e := range events {
		event, err := fromEvent(e)
		if err != nil {
			return nil, err
		}
		event.ID, event.At = batchID+"-"+strconv.Itoa(i), at
		if err := encoder.Encode(&event); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}

func fromEvent(e sale.Event) (event Event, err error) {
	event = Event{Type: e.Type, Actor: Actor{Role: e.Actor.Role, ID: e.Actor.ID}, Reason: e.Actor.Reason}
	if e.Order != nil {
		event.Order = new(FromOrder(*e.Order))
	} else {
		event.Voucher = new(FromVoucher(*e.Voucher))
	}
	switch {
	case e.OrderBefore != nil:
		previous := PreviousOrder{Status: e.OrderBefore.Status, UpdatedAt: e.OrderBefore.UpdatedAt}
		if e.Type == sale.OrderExtended || e.Type == sale.OrderReinstated {
			previous.ExpiresAt = e.OrderBefore.ExpiresAt
		}
		event.Previous, err = json.Marshal(previous)
	case e.VoucherBefore != nil:
		event.Previous, err = previousTerms(FromVoucher(*e.VoucherBefore), *event.Voucher)
	case e.Refused != nil:
		event.PaymentRef, event.Code = e.Refused.PaymentRef, e.Refused.Code
	}
	return event, err
}

func previousTerms(before, after Voucher) (json.RawMessage, error) {
	terms, err := before.TermsUnlike(after)
	if err != nil {
		return nil, err
	}
	return json.Marshal(terms)
}
