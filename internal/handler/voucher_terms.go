package handler

import (
	"encoding/json"
	"errors"
	"maps"
	"strings"

	"github.com/seckill/seckill/internal/auth"
	"github.com/seckill/seckill/internal/sale"
)

var (
	errNotMetadata = errors.New(`must be an object of strings, such as {"sku": "A-1"}`)
	errNotRequires = errors.New(`must be an object of claims, each with a list of strings, whole numbers or booleans, such as {"tier": ["gold"]}`)
	errEmptyName   = errors.New("must not be empty; leave it out for none")
)

// termNames are the fields that both a draft and an edit take.
var termNames = []string{
	"title", "price_cents", "currency", "paused", "begin_time", "end_time", "pay_within_seconds", "max_attempts",
	"auto_confirm", "redeem_until", "hidden", "publish_at", "requires", "limit_by", "campaign", "metadata", "waitlist", "draw_time",
}

func parseDraft(raw []byte) (sale.Draft, error) {
	body := parseObject(raw, append([]string{"stock", "external_ref"}, termNames...)...)
	// There is nothing to clear yet, so null asks for the default.
	maps.DeleteFunc(body.fields, func(_ string, value json.RawMessage) bool { return isNull(value) })
	required(body, "title", asText)
	draft := sale.Draft{
		Stock:       required(body, "stock", asWhole),
		ExternalRef: optional(body, "external_ref", orNull(asText)).Value,
		Terms:       terms(body),
	}
	return draft, body.err
}

func parseEdit(raw []byte) (sale.Edit, error) {
	body := parseObject(raw, append([]string{"total"}, termNames...)...)
	edit := terms(body)
	edit.Total = optional(body, "total", asWhole)
	if body.err == nil && len(body.fields) == 0 {
		return edit, sale.Invalid("body", "names no field to change")
	}
	return edit, body.err
}

func terms(body *object) sale.Edit {
	return sale.Edit{
		Title:            optional(body, "title", asText),
		PriceCents:       optional(body, "price_cents", asWhole),
		Currency:         optional(body, "currency", orZero(asCurrency)),
		Paused:           optional(body, "paused", asBoolean),
		BeginTime:        optional(body, "begin_time", asTime),
		EndTime:          optional(body, "end_time", orNull(asTime)),
		PayWithinSeconds: optional(body, "pay_within_seconds", orNull(asWhole)),
		MaxAttempts:      optional(body, "max_attempts", asWhole),
		AutoConfirm:      optional(body, "auto_confirm", asBoolean),
		RedeemUntil:      optional(body, "redeem_until", orNull(asTime)),
		Hidden:           optional(body, "hidden", asBoolean),
		PublishAt:        optional(body, "publish_at", orNull(asTime)),
		Requires:         optional(body, "requires", asRequires),
		LimitBy:          optional(body, "limit_by", orZero(asName)),
		Campaign:         optional(body, "campaign", orZero(asName)),
		Metadata:         optional(body, "metadata", asMetadata),
		Waitlist:         optional(body, "waitlist", asBoolean),
		DrawTime:         optional(body, "draw_time", orNull(asTime)),
	}
}

// asName drops the spaces around a name, which would make it another without showing.
func asName(raw json.RawMessage) (string, error) {
	name, err := asText(raw)
	if name = strings.TrimSpace(name); err == nil && name == "" {
		return "", errEmptyName
	}
	return name, err
}

func asCurrency(raw json.RawMessage) (string, error) {
	code, err := asName(raw)
	return strings.ToUpper(code), err
}

// asMetadata reads an object, or null for an empty one.
func asMetadata(raw json.RawMessage) (map[string]string, error) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(raw, &fields) != nil {
		return nil, errNotMetadata
	}
	metadata := make(map[string]string, len(fields))
	for name, field := range fields {
		text, err := asText(field)
		if err != nil {
			return nil, errNotMetadata
		}
		metadata[name] = text
	}
	return metadata, nil
}

func asRequires(raw json.RawMessage) (map[string][]string, error) {
	requires, ok := auth.RequiredValues(raw)
	if !ok {
		return nil, errNotRequires
	}
	return requires, nil
}
