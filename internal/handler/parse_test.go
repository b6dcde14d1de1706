package handler

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/sale"
)

// requireExplained checks that err would reach the caller as a short 400.
func requireExplained(t *testing.T, err error) problem {
	t.Helper()
	require.Error(t, err)
	p := problemFor(err)
	require.Equal(t, "invalid_request", p.Code, err)
	require.NotEmpty(t, p.Field)
	require.Less(t, len(p.Detail), 400)
	return p
}

var (
	bodiesForVoucherOne = []string{
		`{"voucher_id":1}`, `{"voucher_id": "1"}`, `{"voucher_id": " 1 "}`, `{"voucher_id": 1.0}`, `{"voucher\u005fid":1}`,
		"\ufeff{\"voucher_id\": 1}", "{\r\n\t\"voucher_id\": 1\r\n}\r\n",
		"\xff\xfe" + strings.Join(strings.Split(`{"voucher_id":1}`, ""), "\x00") + "\x00",
	}
	badOrderBodies = map[string]string{
		``:                                    "voucher_id is required",
		`{}`:                                  "voucher_id is required",
		`voucher_id=1`:                        "body must be a JSON object",
		`[1]`:                                 "body must be a JSON object",
		`{voucher_id: 1}`:                     "body is not valid JSON",
		`{"voucher_id": 1,}`:                  "body is not valid JSON",
		`{"voucher_id":+1}`:                   "body is not valid JSON",
		`{"voucher_id": 01}`:                  "body is not valid JSON",
		`{"voucher_id": 1`:                    "body ends before",
		`{"voucher_id": 1} {}`:                "body has more text",
		"{\"voucher_id\": \"\xff\"}":          "body must be UTF-8",
		`{"voucherId": 1}`:                    "voucherId is not known here; this request takes voucher_id",
		`{"VOUCHER_ID": 1}`:                   "VOUCHER_ID is not known",
		`{"": 1}`:                             `"" is not known`,
		`{"voucher_id": 1, "voucher_id": 2}`:  "voucher_id is given more than once",
		`{"voucher_id": null}`:                "voucher_id must be a whole number",
		`{"voucher_id": 1.5}`:                 "voucher_id must be a whole number",
		`{"voucher_id": 1.0e3}`:               "voucher_id must be a whole number",
		`{"voucher_id": "1.000"}`:             "voucher_id must be a whole number",
		`{"voucher_id": 0}`:                   "voucher_id must be 1 or more",
		`{"voucher_id": 9223372036854775808}`: "voucher_id is too large",

		`{"voucher_id": ` + strings.Repeat("[", 60_000): "body is not valid JSON",
	}
)

func TestOrderBodies(t *testing.T) {
	for _, body := range bodiesForVoucherOne {
		id, err := parseBuy([]byte(body))
		require.NoError(t, err, body)
		assert.EqualValues(t, 1, id, body)
	}
	for body, want := range badOrderBodies {
		_, err := parseBuy([]byte(body))
		assert.Contains(t, requireExplained(t, err).Detail, want, clip(body))
	}
}

func FuzzOrderBody(f *testing.F) {
	for _, body := range bodiesForVoucherOne {
		f.Add([]byte(body))
	}
	for body := range badOrderBodies {
		f.Add([]byte(clip(body)))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		id, err := parseBuy(body)
		general := parseObject(body, "voucher_id")
		require.Equal(t, required(general, "voucher_id", asID), id)
		require.Equal(t, general.err, err)
		if err != nil {
			requireExplained(t, err)
			return
		}
		require.Positive(t, id)
		if bytes.HasPrefix(body, []byte("{")) {
			require.True(t, json.Valid(body))
		}
	})
}

func TestTimes(t *testing.T) {
	want := time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"2030-01-31T12:00:00Z", "2030-01-31t12:00:00z", "2030-01-31T20:00:00+08:00", "2030-01-31 20:00:00+08:00",
		"2030-01-31 20:00:00 +0800", "2030-01-31 20:00:00+08", "2030-01-31T06:30-05:30", "2030-01-31 12:00:00 UTC",
		" 2030-01-31T12:00:00.000Z ", "2030-01-31T12:00:00.0000009Z",
	} {
		got, err := asTime(json.RawMessage(strconv.Quote(text)))
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for raw, want := range map[string]error{
		`"2030-01-31T12:00:00"`:                   errNoOffset,
		`"2030-01-31 12:00"`:                      errNoOffset,
		`"2030-01-31T12:00[Europe/Berlin]"`:       errNoOffset,
		`"2030-01-31T12:00+02:00[Europe/Berlin]"`: errWrongZone,
		`"2030-01-31T12:00Z[Europe/Berlin"`:       errNotTime,
		`"2030-01-31"`:                            errNotTime,
		`"2030-01-31 12:00:00 CST"`:               errNotTime,
		`"2030-02-30T12:00:00Z"`:                  errNotTime,
		`"01/02/2030 12:00Z"`:                     errNotTime,
		`1896091200`:                              errNotTime,
		`"0001-01-01T00:00:00Z"`:                  errTimeRange,
		`"9999-12-31T23:00:00-08:00"`:             errTimeRange,
	} {
		_, err := asTime(json.RawMessage(raw))
		assert.Equal(t, want, err, raw)
	}
}

func TestAZoneInBracketsLeavesTheInstantAlone(t *testing.T) {
	for _, text := range []string{
		"2030-07-01T14:00+02:00[Europe/Berlin]", "2030-07-01T12:00Z[UTC]", "2030-07-01T12:00:00.000Z[Asia/Shanghai]",
		"2030-07-01T20:00+08:00[GMT+08:00]", "2030-07-01T08:00:00-04:00[!America/New_York][u-ca=iso8601]",
	} {
		got, err := asTime(json.RawMessage(strconv.Quote(text)))
		require.NoError(t, err, text)
		assert.Equal(t, time.Date(2030, 7, 1, 12, 0, 0, 0, time.UTC), got, text)
	}
}

func TestAPrefixIsOnlyEverAPath(t *testing.T) {
	for sent, want := range map[string]string{
		"/shop": "/shop", "/shop/": "/shop", "/eu/, /api/v1.2": "/eu/api/v1.2", "/": "", "shop": "",
		"//other.example": "", `/\other.example`: "", "https://other.example": "", "/a/../b": "", "/a?b": "", "/a b": "",
		"/" + strings.Repeat("x", maxPrefixBytes): "",
	} {
		assert.Equal(t, want, pathPrefix([]string{sent}), sent)
	}
}

func FuzzVoucherBody(f *testing.F) {
	f.Add(`{"title": "秒杀", "stock": "5", "price_cents": 990.0, "external_ref": "r", "paused": false}`)
	f.Add(`{"title": "t", "stock": 5, "begin_time": "2030-01-31 20:00+08", "end_time": null, "pay_within_seconds": 60}`)
	f.Add(`{"total": 3, "end_time": "2030-01-31T20:00:00"}`)
	f.Add(`{"title": null, "paused": "yes"}`)
	f.Fuzz(func(t *testing.T, body string) {
		now := time.Unix(1e9, 0).UTC()
		ledger := &sale.Ledger{Now: now, Vouchers: map[int64]*sale.Voucher{1: {ID: 1, Title: "t", BeginTime: now, AsOf: now}}}
		requireSound := func(v *sale.Voucher, err error) {
			if err != nil {
				requireExplained(t, err)
				return
			}
			require.True(t, 0 <= v.Stock && v.Stock == v.Total && utf8.ValidString(v.Title))
			_, err = json.Marshal(apijson.FromVoucher(*v))
			require.NoError(t, err)
		}
		if draft, err := parseDraft([]byte(body)); err != nil {
			requireExplained(t, err)
		} else {
			requireSound(ledger.Create(draft))
		}
		if edit, err := parseEdit([]byte(body)); err != nil {
			requireExplained(t, err)
		} else {
			edited, err := ledger.Edit(1, edit)
			requireSound(&edited, err)
		}
	})
}

func cursorAfter(key string) string {
	same := func(s string) string { return s }
	return "cursor=" + url.QueryEscape(listOf(sale.Page[string]{Items: []string{key}, More: true}, same, same).NextCursor)
}

const anOrderID = "0sjq4v7m2c9xk3t8dw5g"

func TestACursorFitsOnlyItsOwnKindOfList(t *testing.T) {
	orders, _, err := parseOrderQuery(cursorAfter(anOrderID))
	require.NoError(t, err)
	assert.Equal(t, sale.OrderQuery{BeforeID: anOrderID, Limit: 50}, orders)
	vouchers, err := parseVoucherQuery(cursorAfter("12") + "&limit=3")
	require.NoError(t, err)
	assert.Equal(t, sale.VoucherQuery{BeforeID: 12, Limit: 3}, vouchers)

	_, _, err = parseOrderQuery(cursorAfter("12"))
	assert.Equal(t, "cursor", requireExplained(t, err).Field)
	_, err = parseVoucherQuery(cursorAfter(anOrderID))
	assert.Equal(t, "cursor", requireExplained(t, err).Field)
}

func FuzzListQuery(f *testing.F) {
	for _, seed := range []string{
		"", cursorAfter(anOrderID), cursorAfter("-1"), "cursor=%%", "cursor=!", "limit=0", "limit=1&limit=2",
		"status=paid&user_id=%E5%BC%A0&payment_ref=p", "status=PAID", "user_id=%ff", "statuss=paid",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, query string) {
		if q, _, err := parseOrderQuery(query, "status", "user_id", "payment_ref"); err != nil {
			requireExplained(t, err)
		} else {
			require.True(t, 1 <= q.Limit && q.Limit <= maxOrderLimit && utf8.ValidString(q.UserID))
			require.Regexp(t, `^([0-9a-z]{20})?$`, q.BeforeID)
		}
		if q, err := parseVoucherQuery(query); err != nil {
			requireExplained(t, err)
		} else {
			require.True(t, 1 <= q.Limit && q.Limit <= maxVoucherLimit && q.BeforeID >= 0)
		}
	})
}
