package handler

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

var (
	errNotText     = errors.New("must be a string")
	errNotBoolean  = errors.New("must be true or false")
	errNotWhole    = errors.New("must be a whole number")
	errTooBig      = errors.New("is too large a number")
	errNotPositive = errors.New("must be 1 or more")
)

func isNull(raw json.RawMessage) bool { return string(raw) == "null" }

// orNull lets a field be null, which gives nil.
func orNull[T any](parse parser[T]) parser[*T] {
	return func(raw json.RawMessage) (*T, error) {
		if isNull(raw) {
			return nil, nil
		}
		value, err := parse(raw)
		return &value, err
	}
}

// orZero lets a field be null, which gives its zero value.
func orZero[T any](parse parser[T]) parser[T] {
	return func(raw json.RawMessage) (zero T, err error) {
		if isNull(raw) {
			return zero, nil
		}
		return parse(raw)
	}
}

func asText(raw json.RawMessage) (text string, err error) {
	if isNull(raw) || json.Unmarshal(raw, &text) != nil {
		return "", errNotText
	}
	return text, nil
}

func asBoolean(raw json.RawMessage) (value bool, err error) {
	if isNull(raw) || json.Unmarshal(raw, &value) != nil {
		return false, errNotBoolean
	}
	return value, nil
}

// asWhole takes 7, "7" and the 7.0 that some encoders write.
func asWhole(raw json.RawMessage) (int64, error) {
	if raw[0] == '"' {
		text, err := asText(raw)
		if err != nil {
			return 0, err
		}
		return parseWhole(strings.TrimSpace(text))
	}
	whole, fraction, _ := strings.Cut(string(raw), ".")
	if strings.Trim(fraction, "0") != "" {
		return 0, errNotWhole
	}
	return parseWhole(whole)
}

func parseWhole(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, errTooBig
	case err != nil:
		return 0, errNotWhole
	}
	return n, nil
}

func asID(raw json.RawMessage) (int64, error) { return positive(asWhole(raw)) }

func positive(n int64, err error) (int64, error) {
	if err == nil && n < 1 {
		return 0, errNotPositive
	}
	return n, err
}
