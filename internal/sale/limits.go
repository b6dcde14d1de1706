package sale

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Limits on what a voucher or an order may hold. The schema has room for them.
const (
	MaxUserIDBytes      = 128
	MaxReferenceBytes   = 128
	MaxTitleCharacters  = 200
	MaxStock            = 1_000_000_000
	MaxPriceCents       = 9_000_000_000 // times MaxStock, this still fits an int64
	MaxPayWithinSeconds = 365 * 24 * 60 * 60
	MaxAttempts         = 1000
	MaxMapBytes         = 4 << 10 // the names and values of metadata, and those of requires
	MaxReasonBytes      = 1000
)

// Check reports the first of the voucher's terms that is out of bounds.
func (v Voucher) Check() error {
	err := cmp.Or(
		checkTitle(v.Title),
		checkRange("stock", v.Stock, 0, MaxStock),
		checkRange("price_cents", v.PriceCents, 0, MaxPriceCents),
		checkRange("max_attempts", v.MaxAttempts, 1, MaxAttempts),
		checkMap("metadata", v.Metadata, func(value string) []string { return []string{value} }),
		checkMap("requires", v.Requires, func(values []string) []string { return values }),
	)
	if v.ExternalRef != nil {
		err = cmp.Or(err, CheckReference("external_ref", *v.ExternalRef))
	}
	if v.LimitBy != "" {
		err = cmp.Or(err, CheckReference("limit_by", v.LimitBy))
	}
	if v.Campaign != "" {
		err = cmp.Or(err, CheckReference("campaign", v.Campaign))
	}
	if v.PayWithinSeconds != nil {
		err = cmp.Or(err, checkRange("pay_within_seconds", *v.PayWithinSeconds, 1, MaxPayWithinSeconds))
	}
	if v.EndTime != nil && !v.EndTime.After(v.BeginTime) {
		err = cmp.Or(err, Invalid("end_time", "must be after begin_time, which is "+v.BeginTime.Format(time.RFC3339Nano)))
	}
	if v.AutoConfirm && v.PriceCents != 0 {
		err = cmp.Or(err, Invalid("price_cents", "must be 0 with auto_confirm, whose orders are paid from the start"))
	}
	return err
}

func checkMap[V any](field string, byName map[string]V, textsOf func(V) []string) error {
	size := 0
	for name, value := range byName {
		texts := textsOf(value)
		switch {
		case name == "":
			return Invalid(field, "must not have an empty name")
		case len(texts) == 0:
			return Invalid(field, "must have at least one value for each name")
		}
		size += len(name) + len(strings.Join(texts, ","))
	}
	if size > MaxMapBytes {
		return Invalid(field, fmt.Sprintf("has %d bytes of names and values; the limit is %d", size, MaxMapBytes))
	}
	return nil
}

// CheckReason accepts the words that someone with a role adds to a change.
func CheckReason(reason string) error {
	if reason == "" {
		return nil
	}
	return checkBytes("reason", reason, MaxReasonBytes)
}

// CheckUserID accepts 1 to 128 bytes of UTF-8.
func CheckUserID(field, id string) error {
	return checkBytes(field, id, MaxUserIDBytes)
}

// CheckReference accepts another system's name for something, such as a voucher or a payment.
func CheckReference(field, ref string) error {
	return checkBytes(field, ref, MaxReferenceBytes)
}

func checkBytes(field, text string, limit int) error {
	switch {
	case text == "":
		return Invalid(field, "must not be empty")
	case len(text) > limit:
		return Invalid(field, fmt.Sprintf("is %d bytes long; the limit is %d", len(text), limit))
	case !utf8.ValidString(text):
		return Invalid(field, "must be UTF-8")
	}
	return nil
}

func checkTitle(title string) error {
	if strings.TrimSpace(title) == "" {
		return Invalid("title", "must not be empty")
	}
	if n := utf8.RuneCountInString(title); n > MaxTitleCharacters {
		return Invalid("title", fmt.Sprintf("is %d characters long; the limit is %d", n, MaxTitleCharacters))
	}
	return nil
}

func checkRange(field string, value, least, most int64) error {
	if value < least || value > most {
		return Invalid(field, fmt.Sprintf("must be from %d to %d", least, most))
	}
	return nil
}
