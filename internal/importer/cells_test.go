package importer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func berlin(t *testing.T) timeStyle {
	t.Helper()
	zone, err := ParseZone("Europe/Berlin")
	require.NoError(t, err)
	return timeStyle{zone}
}

func TestTheUsualSpellingsOfATime(t *testing.T) {
	for _, text := range []string{
		"2031-04-23 20:00", "2031-04-23T20:00:00", "2031-04-23 20:00:00.000", "2031/4/23 20:00", "2031.04.23 20:00", "2031. 4. 23. 20:00", "20310423 20:00",
		"23.04.2031 20:00", "23.4.31 20:00", "23.04.2031, 20:00 Uhr", "23/04/2031 20:00", "23-04-2031 20:00", "4/23/2031 8:00 PM", "4/23/31 20:00",
		"4/23/2031 8:00:00\u202fp.m.", "23 Apr 2031 20:00", "23-Apr-31 20:00", "April 23, 2031 8pm", "Wednesday, April 23rd, 2031 at 8:00 PM", "Apr. 23, 2031 20:00",
		"2031年4月23日 20:00", "2031年4月23日20:00", "2031/4/23 下午8:00", "２０３１／４／２３　２０：００",
		"2031-04-23T18:00:00Z", "2031-04-23 18:00 UTC", "2031-04-23 13:30 -0430", "2031-04-24 02:00 GMT+8", "2031-04-23T20:00+02:00", "Wed, 23 Apr 2031 18:00:00 GMT",
		"23.4.2031 20.00", "23.4.2031 20.00.00", "23/04/2031 8:00 p. m.", "2031-04-23 오후 8:00", "2031-04-23 24:00 +06:00", "2031-04-24 12:00 AM +06",
	} {
		got, err := berlin(t).end(text)
		if assert.NoError(t, err, text) {
			assert.Equal(t, time.Date(2031, 4, 23, 18, 0, 0, 0, time.UTC), got, text)
		}
	}
	for text, want := range map[string]string{
		"2031-01-05": "2031-01-04T23:00:00Z", "03.04.2031 12:00 PM": "2031-04-03T10:00:00Z", "04/04/2031 0:00": "2031-04-03T22:00:00Z",
		"15.03.27 20:00": "2027-03-15T19:00:00Z", "2031-03-30 03:00": "2031-03-30T01:00:00Z", "2031-10-26 02:30 +01:00": "2031-10-26T01:30:00Z", "2031-10-26 03:00": "2031-10-26T02:00:00Z",
	} {
		got, err := berlin(t).start(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got.Format(time.RFC3339), text)
	}
}

func TestADoubtfulTimeIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"03/04/2031 20:00": "3 April 2031 or 4 March 2031", "03-04-2031 20:00": "ambiguous", "31/03/25 20:00": "ambiguous",
		"2031-03-30 02:30": "skip that hour", "2031-10-26 02:30": "comes twice", "2031-04-23": "no time of day",
		"2031-04-23 20:00 CST": "several meanings", "47961.83": "count of days", "2031-02-30 20:00": "not a day",
		"31.04.27 20:00": "not a day", "31/06/27 20:00": "not a day",
		"2031-04-23 25:00": "does not exist", "2031-04-23 13:00 AM": "does not exist", "1969-04-23 20:00": "1970", "next Friday": "such as", "########": "such as",
	} {
		_, err := berlin(t).end(text)
		assert.ErrorContains(t, err, cause, text)
	}
	_, err := timeStyle{}.start("2031-04-23 20:00")
	require.ErrorContains(t, err, "--tz")
	_, err = ParseZone("EST")
	require.Error(t, err)
}

func TestPricesAndCounts(t *testing.T) {
	for _, c := range []struct {
		text, currency string
		style          numberStyle
		want           int64
	}{
		{"12.50", "", "", 1250}, {"12,5", "EUR", "", 1250}, {"12", "EUR", "", 1200}, {",5", "", "", 50}, {"19.99", "", "", 1999}, {"0.500", "", "", 50},
		{"1.234,56", "", "", 123456}, {"1,234.56", "", "", 123456}, {"1\u00a0234,56 €", "EUR", "", 123456}, {"CHF 1’234.56", "CHF", "", 123456},
		{"$1,234,567", "USD", "", 123456700}, {"₹1,23,456.00", "INR", "", 12345600}, {"1,234", "", ".", 123400}, {"1.234", "", ",", 123400},
		{"¥1,500", "JPY", "", 1500}, {"1500", "IDR", "", 150000}, {"1.250", "KWD", ".", 1250},
		{"129,90 zł", "PLN", "", 12990}, {"kr. 129,90", "DKK", "", 12990}, {"129,90 kr.", "DKK", "", 12990}, {"R$ 129,90", "BRL", "", 12990},
		{"$5", "CAD", "", 500}, {"$5", "", "", 500}, {"￥12.5", "CNY", "", 1250}, {"12.5元", "CNY", "", 1250}, {"5 eur", "EUR", "", 500},
	} {
		got, err := c.style.price(c.text, c.currency)
		if assert.NoError(t, err, c.text) {
			assert.Equal(t, c.want, got, c.text)
		}
	}
	for text, cause := range map[string]string{
		"1,234": "ambiguous", "1.250": "ambiguous", "12.5055": "2 decimals", "-1": "0 or more", "1,2,3": "number", "12 50": "number",
		"1E+03": "number", "free": "number", "USD 5": "not known for EUR", "$5": "not known for EUR", "50¢": "not known for EUR", "5k": "not known for EUR", "99999999999999999999": "too large", ".": "number",
	} {
		_, err := numberStyle("").price(text, "EUR")
		assert.ErrorContains(t, err, cause, text)
	}
	_, err := numberStyle("").price("1500円", "")
	require.ErrorContains(t, err, "currency column")
	for text, want := range map[string]int64{"1200": 1200, "1,200": 1200, "1.200": 1200, "1 000": 1000, "7.0": 7, "7,00": 7, "007": 7} {
		got, err := numberStyle("").whole(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for text, cause := range map[string]string{"1,000": "ambiguous", "7.5": "whole"} {
		_, err := numberStyle("").whole(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestTheDecimalMarkComesFromNumbersThatShowIt(t *testing.T) {
	rows := func(prices ...string) (rows []row) {
		for _, price := range prices {
			rows = append(rows, row{cells: map[string]string{"price": price}})
		}
		return rows
	}
	assert.EqualValues(t, ",", styleOf(rows("1.000", "12", "12,50 €")))
	assert.Empty(t, styleOf(rows("1.000", "12")))
	assert.Empty(t, styleOf(rows("12.50", "12,50", "12.50")))
}

func TestMapsInBothForms(t *testing.T) {
	for _, text := range []string{"tier=gold|platinum;level=3", " tier = gold | platinum ; level=3;", `{"tier": ["gold", "platinum"], "level": 3}`} {
		got, err := asRequires(text)
		require.NoError(t, err, text)
		assert.Equal(t, map[string][]string{"tier": {"gold", "platinum"}, "level": {"3"}}, got)
	}
	for _, text := range []string{"gold", "tier=", "tier=gold, platinum", "tier=a; tier=b", `{"tier": [{}]}`, `{“tier”: [“gold”]}`} {
		_, err := asRequires(text)
		require.Error(t, err, text)
	}
	_, err := asMetadata("sku=A-1, colour=red")
	require.Error(t, err)
	got, err := asMetadata("sku=A-1; picture=https://shop.example/a?w=1")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"sku": "A-1", "picture": "https://shop.example/a?w=1"}, got)
}
