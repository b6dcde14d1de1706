package apijson

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"github.com/seckill/seckill/internal/sale"
)

// A Voucher is a sale.
type Voucher struct {
	ID               int64               `json:"id"`
	Title            string              `json:"title"`
	Stock            int64               `json:"stock"`
	Total            int64               `json:"total"`
	PriceCents       int64               `json:"price_cents"`
	Currency         string              `json:"currency,omitempty"`
	ExternalRef      *string             `json:"external_ref,omitempty"`
	Paused           bool                `json:"paused"`
	BeginTime        time.Time           `json:"begin_time"`
	EndTime          *time.Time          `json:"end_time,omitempty"`
	PayWithinSeconds *int64              `json:"pay_within_seconds,omitempty"`
	MaxAttempts      int64               `json:"max_attempts"`
	AutoConfirm      bool                `json:"auto_confirm"`
	RedeemUntil      *time.Time          `json:"redeem_until,omitempty"`
	Hidden           bool                `json:"hidden"`
	PublishAt        *time.Time          `json:"publish_at,omitempty"`
	Requires         map[string][]string `json:"requires,omitempty"`
	LimitBy          string              `json:"limit_by,omitempty"`
	Campaign         string              `json:"campaign,omitempty"`
	Waitlist         bool                `json:"waitlist"`
	DrawTime         *time.Time          `json:"draw_time,omitempty"`
	DrawCommitment   string              `json:"draw_commitment,omitempty"`
	DrawSeed         string              `json:"draw_seed,omitempty"`
	Entries          int64               `json:"entries,omitempty"`
	Waiting          int64               `json:"waiting,omitempty"`
	Metadata         map[string]string   `json:"metadata,omitempty"`
	CreatedAt        time.Time           `json:"created_at"`
	UpdatedAt        time.Time           `json:"updated_at"`
	ServerTime       time.Time           `json:"server_time"`
	State            sale.State          `json:"state"`
}

// FromVoucher returns what staff see of v.
func FromVoucher(v sale.Voucher) Voucher {
	return Voucher{
		ID: v.ID, Title: v.Title, Stock: v.Stock, Total: v.Total, PriceCents: v.PriceCents, Currency: v.Currency,
		ExternalRef: v.ExternalRef, Paused: v.Paused, BeginTime: v.BeginTime, EndTime: v.EndTime,
		PayWithinSeconds: v.PayWithinSeconds, MaxAttempts: v.MaxAttempts, AutoConfirm: v.AutoConfirm, RedeemUntil: v.RedeemUntil,
		Hidden: v.Hidden, PublishAt: v.PublishAt, Requires: v.Requires, LimitBy: v.LimitBy, Campaign: v.Campaign, Metadata: v.Metadata,
		Waitlist: v.Waitlist, DrawTime: v.DrawTime, DrawCommitment: v.DrawCommitment(), DrawSeed: v.RevealedSeed(),
		Entries: v.Line.Entries, Waiting: v.Line.Waiting,
		CreatedAt: v.CreatedAt, UpdatedAt: v.UpdatedAt, ServerTime: v.AsOf, State: v.State(),
	}
}

// ToVoucher is the reverse of [FromVoucher], for a client of the API. Of a draw it knows only whether it has closed.
func (v Voucher) ToVoucher() sale.Voucher {
	line := sale.Line{Entries: v.Entries, Waiting: v.Waiting}
	if v.DrawTime != nil && v.DrawSeed == "" {
		line.Stage = sale.Entering
	}
	return sale.Voucher{
		ID: v.ID, Title: v.Title, Stock: v.Stock, Total: v.Total, PriceCents: v.PriceCents, Currency: v.Currency,
		ExternalRef: v.ExternalRef, Paused: v.Paused, BeginTime: v.BeginTime, EndTime: v.EndTime,
		PayWithinSeconds: v.PayWithinSeconds, MaxAttempts: v.MaxAttempts, AutoConfirm: v.AutoConfirm, RedeemUntil: v.RedeemUntil,
		Hidden: v.Hidden, PublishAt: v.PublishAt, Requires: v.Requires, LimitBy: v.LimitBy, Campaign: v.Campaign, Metadata: v.Metadata,
		Waitlist: v.Waitlist, DrawTime: v.DrawTime, Line: line,
		CreatedAt: v.CreatedAt, UpdatedAt: v.UpdatedAt, AsOf: v.ServerTime,
	}
}

// PublicVoucher returns what others see of v: the claims that it requires, without their values.
func PublicVoucher(v sale.Voucher) Voucher {
	v.Requires = withoutValues(v.Requires)
	return FromVoucher(v)
}

func withoutValues(requires map[string][]string) map[string][]string {
	names := maps.Clone(requires)
	for name := range names {
		names[name] = []string{}
	}
	return names
}

// Fields returns each field that v has, by name.
func (v Voucher) Fields() (fields map[string]json.RawMessage, err error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &fields)
	return fields, err
}

// TermsUnlike returns v's value of each term that other differs in, and null for one that v leaves unset.
func (v Voucher) TermsUnlike(other Voucher) (map[string]json.RawMessage, error) {
	v.Stock, v.State, v.UpdatedAt = other.Stock, other.State, other.UpdatedAt // these only follow
	terms, termsErr := v.Fields()
	others, err := other.Fields()
	if err := errors.Join(termsErr, err); err != nil {
		return nil, err
	}
	for name, value := range others {
		if own, isSet := terms[name]; !isSet {
			terms[name] = nil
		} else if bytes.Equal(own, value) {
			delete(terms, name)
		}
	}
	return terms, nil
}
