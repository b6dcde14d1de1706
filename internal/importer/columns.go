package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/bojanz/currency"

	"github.com/seckill/seckill/internal/sale"
)

// columnNames are a voucher's fields, and price.
var columnNames = []string{
	"external_ref", "title", "stock", "price", "price_cents", "currency", "paused", "begin_time", "end_time",
	"pay_within_seconds", "max_attempts", "auto_confirm", "redeem_until", "hidden", "publish_at",
	"requires", "limit_by", "campaign", "metadata", "waitlist", "draw_time",
}

// notesColumn is for people, and is not sent.
const notesColumn = "notes"

var notesHeadings = []string{"note", "notes", "remark", "remarks", "comment", "comments", "备注"}

// columnCalled returns the column that a heading stands for, or "".
func columnCalled(heading string) string {
	letters := lettersOf(heading)
	switch {
	case letters == "total":
		return "stock"
	case strings.HasPrefix(heading, "#") || slices.Contains(notesHeadings, letters):
		return notesColumn
	}
	if i := slices.IndexFunc(columnNames, func(name string) bool { return lettersOf(name) == letters }); i >= 0 {
		return columnNames[i]
	}
	return ""
}

func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}

// columnsOf refuses a heading that it does not know, since a misspelt hidden would publish a sale.
func columnsOf(header []string) ([]string, error) {
	names := make([]string, len(header))
	for i, heading := range header {
		switch name := columnCalled(heading); {
		case heading == "":
		case name == "":
			return nil, fmt.Errorf("the column %s is not known; begin it with # to skip it, or use one of %s", quote(heading), strings.Join(columnNames, ", "))
		case name != notesColumn && slices.Contains(names, name):
			return nil, fmt.Errorf("there are two columns for %s", name)
		default:
			names[i] = name
		}
	}
	return names, nil
}

// A cellReader reads one row, and keeps an error for each cell that it cannot.
type cellReader struct {
	cells map[string]string
	errs  []error
}

// cell leaves a field alone if its cell is empty.
func cell[T any](r *cellReader, column string, parse func(string) (T, error)) sale.Change[T] {
	text, filled := r.cells[column]
	if !filled {
		return sale.Change[T]{}
	}
	value, err := parse(text)
	if err != nil {
		r.errs = append(r.errs, fmt.Errorf("%s %s %w", column, quote(text), err))
	}
	return sale.To(value)
}

// orNull lets the word null clear a field, as it does in the API.
func orNull[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		if isNull(text) {
			return nil, nil
		}
		value, err := parse(text)
		return &value, err
	}
}

func isNull(text string) bool { return strings.EqualFold(text, "null") }

// terms reads what a row sets. A price is in the row's currency, or else in the one given.
func (r row) terms(numbers numberStyle, times timeStyle, currencyCode string) (sale.Edit, []error) {
	cells := &cellReader{cells: r.cells}
	edit := sale.Edit{
		Title:            cell(cells, "title", asText),
		Total:            cell(cells, "stock", numbers.whole),
		PriceCents:       cell(cells, "price_cents", numbers.whole),
		Currency:         cell(cells, "currency", asCurrency),
		Paused:           cell(cells, "paused", asBoolean),
		BeginTime:        cell(cells, "begin_time", times.start),
		EndTime:          cell(cells, "end_time", orNull(times.end)),
		PayWithinSeconds: cell(cells, "pay_within_seconds", orNull(numbers.whole)),
		MaxAttempts:      cell(cells, "max_attempts", numbers.whole),
		AutoConfirm:      cell(cells, "auto_confirm", asBoolean),
		RedeemUntil:      cell(cells, "redeem_until", orNull(times.end)),
		Hidden:           cell(cells, "hidden", asBoolean),
		PublishAt:        cell(cells, "publish_at", orNull(times.start)),
		Requires:         cell(cells, "requires", asRequires),
		LimitBy:          cell(cells, "limit_by", asName),
		Campaign:         cell(cells, "campaign", asName),
		Metadata:         cell(cells, "metadata", asMetadata),
		Waitlist:         cell(cells, "waitlist", asBoolean),
		DrawTime:         cell(cells, "draw_time", orNull(times.end)),
	}
	cell(cells, "external_ref", asName)
	currencyCode = cmp.Or(edit.Currency.Value, currencyCode)
	if price := cell(cells, "price", func(text string) (int64, error) { return numbers.price(text, currencyCode) }); price.Set {
		if edit.PriceCents.Set && edit.PriceCents != price {
			cells.errs = append(cells.errs, errors.New("price and price_cents differ; fill in only one"))
		}
		edit.PriceCents = price
	}
	return edit, cells.errs
}

// fields names what a row sets, as the API does.
func (r row) fields() []string {
	names := slices.Collect(maps.Keys(r.cells))
	if r.cells["price"] != "" {
		names = append(names, "price_cents")
	}
	return names
}

func asCurrency(text string) (string, error) {
	code := strings.ToUpper(text)
	if !currency.IsValid(code) {
		return "", errors.New("must be an ISO 4217 code, such as EUR")
	}
	return code, nil
}
