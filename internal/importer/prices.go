package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bojanz/currency"
	"golang.org/x/text/language"
)

// signedAmount has a currency's sign or code before a number, or after it.
var signedAmount = regexp.MustCompile(`^(\pL+\.|[\pL\p{Sc}]*)(.*?)([\pL\p{Sc}][\pL\p{Sc}.]*)?$`)

// price gives the currency's minor units, or hundredths if there is no currency.
func (style numberStyle) price(text, currencyCode string) (int64, error) {
	places := 2
	if digits, known := currency.GetDigits(currencyCode); known {
		places = int(digits)
	}
	amount, sign := cutSign(text)
	price, err := style.scaled(amount, places)
	switch {
	case err != nil || sign == "" || slices.Contains(signsOf(currencyCode), sign):
		return price, err
	case currencyCode == "":
		return 0, errors.New("is in a currency that the row does not name; add a currency column")
	default:
		return 0, fmt.Errorf("has a sign that is not known for %s; write the number alone", currencyCode)
	}
}

func cutSign(text string) (amount, sign string) {
	parts := signedAmount.FindStringSubmatch(plain(text))
	return parts[2], plainSign(parts[1] + parts[3])
}

func plainSign(sign string) string { return strings.TrimSuffix(strings.ToUpper(plain(sign)), ".") }

// signsOf returns how a currency is written abroad and at home, which its code begins with.
func signsOf(code string) []string {
	if len(code) != 3 {
		return []string{"$", "€", "£"} // which all have hundredths
	}
	signs := []string{code, map[string]string{"CNY": "元", "TWD": "元", "JPY": "円", "KRW": "원"}[code]}
	spoken, _ := language.Make("und-" + code[:2]).Base()
	for _, locale := range []string{"en", spoken.String() + "-" + code[:2], "en-" + code[:2]} {
		sign, _ := currency.GetSymbol(code, currency.NewLocale(locale))
		signs = append(signs, plainSign(sign))
	}
	return signs
}
