package importer

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/seckill/seckill/internal/apijson"
	"github.com/seckill/seckill/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A shop is a running service, and a count of the writes that it is sent.
type shop struct {
	*Client
	t             *testing.T
	writes, cutAt int
}

func newShop(t *testing.T) *shop {
	t.Helper()
	return shopAt(t, testenv.ServeAnywhere(t, map[string]string{"SECKILL_DATA_KEY": "key"}).URL+"/")
}

func shopAt(t *testing.T, url string) *shop {
	t.Helper()
	client, err := NewClient(url, testenv.AdminToken)
	require.NoError(t, err)
	s := &shop{Client: client, t: t}
	client.http.Transport, client.retryPause = s, 0
	return s
}

// RoundTrip loses the reply to each write from the one numbered cutAt on.
func (s *shop) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if r.Method != http.MethodGet && err == nil {
		if s.writes++; s.cutAt > 0 && s.writes >= s.cutAt {
			_ = response.Body.Close()
			return nil, io.ErrUnexpectedEOF
		}
	}
	return response, err
}

func (s *shop) run(file string, o Options) (report string, err error) {
	var out bytes.Buffer
	o.Report, o.Progress, o.Zone = &out, &out, berlin(s.t).zone
	if o.Encoding == "" {
		o.Encoding = "utf-8"
	}
	err = Run(s.t.Context(), strings.NewReader(file), s.Client, o)
	return out.String(), err
}

func (s *shop) must(file string, o Options) string {
	s.t.Helper()
	report, err := s.run(file, o)
	require.NoError(s.t, err)
	return report
}

func (s *shop) voucher(ref string) apijson.Voucher {
	s.t.Helper()
	v, err := s.find(s.t.Context(), "external_ref", ref)
	require.NoError(s.t, err)
	require.NotNil(s.t, v, ref)
	return *v
}

func sample(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", "sales.csv"))
	require.NoError(t, err)
	return string(text)
}

func TestTheSampleMeansTheSameHoweverItIsSaved(t *testing.T) {
	s, clean := newShop(t), sample(t)
	resave := func(delimiter rune, oldNew ...string) string {
		records, err := csv.NewReader(strings.NewReader(clean)).ReadAll()
		require.NoError(t, err)
		for _, record := range records {
			for i := range record {
				record[i] = strings.NewReplacer(oldNew...).Replace(record[i])
			}
		}
		var out strings.Builder
		w := csv.NewWriter(&out)
		w.Comma, w.UseCRLF = delimiter, true
		require.NoError(t, w.WriteAll(records))
		return out.String()
	}
	encode := func(e encoding.Encoding, text string) string {
		encoded, err := e.NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	header, body, _ := strings.Cut(clean, "\n")
	german := resave(';', ".90", ",90", ".50", ",5 €", "1200", "1.200", "2099-11-23", "23.11.2099", "yes", "WAHR")
	rowNumbers := regexp.MustCompile(`row \d+`)
	want := rowNumbers.ReplaceAllString(s.must(clean, Options{DryRun: true}), "")
	for name, c := range map[string]struct{ file, encoding string }{
		"German Excel":       {encode(charmap.Windows1252, german), "windows-1252"},
		"American Excel":     {"\uFEFF" + resave(',', "1200", "1,200", "129.90", "€129.9", "2099-11-23 20:00", "11/23/2099 8:00 PM", "yes", "TRUE"), "gbk"},
		"Unicode text":       {encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), resave('\t')), ""},
		"old Mac":            {strings.ReplaceAll(clean, "\n", "\r"), ""},
		"titles":             {"sep=;\n\"Sales, week 47\nby external_ref\";;\n\n" + german, ""},
		"empty rows":         {header + "\n,,,\n\n" + strings.ReplaceAll(body, "\n", "\n , ,\n"), ""},
		"spelled-out header": {strings.ToUpper(strings.NewReplacer("_", " ", ",", " , ", "stock", "total").Replace(header)) + "\n" + body, ""},
		"empty columns":      {"," + strings.ReplaceAll(clean, "\n", ",,\n,"), ""},
		"notes":              {"# owner,Remarks," + header + "\nMei,later\n,," + strings.ReplaceAll(body, "\n", "\nMei,ask first,"), ""},
		"repeated header":    {clean + header, ""},
	} {
		report, err := s.run(c.file, Options{DryRun: true, Encoding: c.encoding})
		if assert.NoError(t, err, name) {
			assert.Equal(t, want, rowNumbers.ReplaceAllString(report, ""), name)
		}
	}
	require.Zero(t, s.writes)

	assert.Contains(t, s.must(clean, Options{}), "3 created, 0 edited, 0 unchanged.")
	stored, err := json.Marshal(s.voucher("runner-44"))
	require.NoError(t, err)
	var fields map[string]any
	require.NoError(t, json.Unmarshal(stored, &fields))
	assert.Subset(t, fields, map[string]any{
		"title": "Café Runner, size 44", "total": 1200.0, "price_cents": 13450.0, "currency": "EUR", "hidden": true, "max_attempts": 2.0,
		"begin_time": "2099-11-23T19:00:00Z", "end_time": "2099-11-23T20:30:00Z", "pay_within_seconds": 900.0, "limit_by": "phone_number",
		"campaign": "cafe-runner", "requires": map[string]any{"tier": []any{"gold", "platinum"}}, "metadata": map[string]any{"sku": "CR-44"},
	})
	assert.Equal(t, "0 created, 0 edited, 3 unchanged.\n", s.must(german, Options{}))
	assert.Equal(t, 3, s.writes)
}

func TestAnEditChangesOnlyWhatDiffers(t *testing.T) {
	s := newShop(t)
	s.must("external_ref,title,stock,price,currency,end_time,hidden\na,Tea,5,500,JPY,2099-01-01 00:00,yes\n", Options{})

	const file = "external_ref,title,stock,price,paused,end_time,hidden\na,Tea,9,600,yes,null,\n"
	assert.Contains(t, s.must(file, Options{DryRun: true}), `would edit "a": {"end_time":null,"price_cents":600}`)
	assert.Contains(t, s.must(file, Options{}), `row 2: kept total=5 and paused=false of "a"`)
	v := s.voucher("a")
	assert.Equal(t, []any{int64(5), int64(600), false, true, true}, []any{v.Total, v.PriceCents, v.Paused, v.Hidden, v.EndTime == nil})

	assert.Contains(t, s.must(file+"b,Water,1\n", Options{DryRun: true}), `row 3: "b" has no price`)

	s.must(file, Options{Overwrite: true})
	v = s.voucher("a")
	assert.Equal(t, []any{int64(9), true}, []any{v.Total, v.Paused})
	assert.Equal(t, 3, s.writes)
}

func TestEveryBadRowIsNamedAndNothingIsSent(t *testing.T) {
	s := newShop(t)
	s.must("external_ref,title,stock,campaign\nold,Old,1,shoe\n", Options{})
	_, err := s.run(`Week 47
external_ref,title,stock,price,begin_time,end_time,campaign,limit_by
good,"Two
lines",1

a,A,1,,03/04/2031 20:00
b,B,1,12,,,,,x
c,C,1,,2031-05-02 20:00,2031-05-01 20:00
good,Again,1
,Nameless,1
d,D
old,Old,1,,,,boot
e,E,1,,,,shoe,phone
1.23457E+15,F,1
g,G,2000000000
`, Options{})
	for _, want := range []string{
		`row 5: begin_time "03/04/2031 20:00" is ambiguous`, `row 6: cell 9, "x", has no column`, "row 7: end_time must be after",
		`row 8: external_ref "good" is also in row 3`, "row 9: external_ref must not be empty", "row 10: a new voucher needs",
		"row 11: campaign is fixed", "row 12: limit_by must be left out", "row 13: external_ref", "row 14: stock must be from",
	} {
		assert.ErrorContains(t, err, want)
	}
	for file, want := range map[string]string{
		"external_ref,title,stock,hiden\n":                                  `row 1: the column "hiden" is not known`,
		"external_ref,stock,Total\n":                                        "two columns for stock",
		"external_ref,title,stock,price,pay_within_seconds\na,A,1,12,50,\n": "row 2: it has more cells than the header, so its price may be 12,50",
		"title,stock\nA,1\n":                                                "no header has the column external_ref",
		"external_ref,stock,title\na,1,\"Open\nb,1,Swallowed\n":             "row 2: a cell begins with",
		"external_ref,stock,title\na,1,Caf\xe9\n":                           "row 2 is not text in utf-8",
		"external_ref\n" + strings.Repeat("a\n", maxRows+1):                 "over 20000 rows",
		strings.Repeat("a", maxFileBytes+1):                                 "over 16 MiB",
	} {
		_, err := s.run(file, Options{})
		assert.ErrorContains(t, err, want)
	}
	s.token = "wrong"
	_, err = s.run(sample(t), Options{DryRun: true})
	require.ErrorContains(t, err, "SECKILL_ADMIN_TOKEN")
	assert.Equal(t, 1, s.writes)
}

func TestARunThatWasCutOffIsFinishedByTheNext(t *testing.T) {
	s, file := newShop(t), "external_ref,title,stock\n"
	for i := range 110 {
		file += fmt.Sprintf("r%d,A 27\" screen,1\n", i)
	}
	s.cutAt = 30
	_, err := s.run(file, Options{})
	require.ErrorContains(t, err, "29 of 110 rows are done")

	s.cutAt = 0
	report := s.must(file, Options{})
	assert.Contains(t, report, "Imported 100 of 110 rows.")
	assert.Contains(t, report, "80 created, 0 edited, 30 unchanged.")
	assert.Equal(t, `A 27" screen`, s.voucher("r109").Title)
}

func TestAServiceWithNoDataKeyGetsNoRow(t *testing.T) {
	s := shopAt(t, testenv.Serve(t, testenv.Settings(t)).Addr)
	_, err := s.run("external_ref,title,stock,limit_by\na,A,1,\nb,B,1,phone\n", Options{})
	require.ErrorContains(t, err, "row 3: the service answered invalid_request: limit_by needs the setting SECKILL_DATA_KEY")
	assert.Equal(t, 1, s.writes)
}
