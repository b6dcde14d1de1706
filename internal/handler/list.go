package handler

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/seckill/seckill/internal/sale"
)

const (
	defaultLimit    = 50
	maxOrderLimit   = 1000
	maxDrawLimit    = 1000
	maxVoucherLimit = 100
)

var errCursor = sale.Invalid("cursor", "must be a next_cursor from this list, unchanged")

type listJSON[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor"`
}

// listOf renders a page. Its cursor is the key of its last item.
func listOf[Item, JSON any](page sale.Page[Item], render func(Item) JSON, key func(Item) string) listJSON[JSON] {
	list := listJSON[JSON]{Items: make([]JSON, len(page.Items))}
	for i, item := range page.Items {
		list.Items[i] = render(item)
	}
	if page.More {
		list.NextCursor = base64.RawURLEncoding.EncodeToString([]byte(key(page.Items[len(page.Items)-1])))
	}
	return list
}

// A listQuery is the query string of a list.
type listQuery struct {
	filters url.Values
	limit   int
	before  string // the key in the cursor
}

func parseListQuery(rawQuery string, maxLimit int, filters ...string) (listQuery, error) {
	values, err := parseQuery(rawQuery, slices.Concat([]string{"limit", "cursor"}, filters)...)
	if err != nil {
		return listQuery{}, err
	}
	limit, err := parseLimit(values, defaultLimit, maxLimit)
	if err != nil {
		return listQuery{}, err
	}
	before, err := base64.RawURLEncoding.DecodeString(values.Get("cursor"))
	if err != nil {
		return listQuery{}, errCursor
	}
	return listQuery{filters: values, limit: limit, before: string(before)}, nil
}

// parseQuery refuses unknown parameters, because a misspelt filter would otherwise
// list everything. A name that begins with _ only gets past a cache.
func parseQuery(rawQuery string, known ...string) (url.Values, error) {
	values, err := url.ParseQuery(rawQuery)
	if err != nil {
		return nil, sale.Invalid("query", "must be percent-encoded")
	}
	for name, given := range values {
		if strings.HasPrefix(name, "_") {
			delete(values, name)
		} else if err := checkName(name, known, len(given) > 1); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func parseLimit(values url.Values, usual, most int) (int, error) {
	text := values.Get("limit")
	if text == "" {
		return usual, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > most {
		return 0, sale.Invalid("limit", fmt.Sprintf("must be from 1 to %d", most))
	}
	return limit, nil
}
