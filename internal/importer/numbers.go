package importer

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	errNotNumber = errors.New("must be a number, of 0 or more")
	errAmbiguous = errors.New("is ambiguous, since its mark may begin decimals or group thousands; write it without, or give --decimal point or --decimal comma")
)

// numberForms has the form of a number for each decimal mark. Its groups are the whole
// part and the fraction. Digits are grouped in threes, or in India's twos before the last three.
var numberForms = map[string]*regexp.Regexp{
	".": regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?$`),
	",": regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,(\d*))?$`),
}

// A decimal is a number's digits, with no zeros at the end of its fraction.
type decimal struct{ whole, fraction string }

// A numberStyle is a file's decimal mark, or "" if that is not known.
type numberStyle string

// styleOf takes the mark from the numbers that can be read in only one way, if they all agree.
func styleOf(rows []row) (style numberStyle) {
	for _, r := range rows {
		for _, column := range []string{"price", "price_cents", "stock", "pay_within_seconds"} {
			amount, _ := cutSign(r.cells[column])
			readings := readingsOf(amount)
			for mark := range readings {
				switch {
				case len(readings) > 1:
				case style == "" || style == numberStyle(mark):
					style = numberStyle(mark)
				default:
					return ""
				}
			}
		}
	}
	return style
}

// readingsOf returns what text means with each decimal mark that it can have.
func readingsOf(text string) map[string]decimal {
	readings := map[string]decimal{}
	for mark, form := range numberForms {
		if parts := form.FindStringSubmatch(strings.TrimPrefix(plain(text), "+")); parts != nil && parts[1]+parts[2] != "" {
			readings[mark] = decimal{whole: strings.Map(keepDigit, "0"+parts[1]), fraction: strings.TrimRight(parts[2], "0")}
		}
	}
	return readings
}

func keepDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

func (style numberStyle) whole(text string) (int64, error) { return style.scaled(text, 0) }

// scaled moves the decimal mark so many places to the right. It never rounds.
func (style numberStyle) scaled(text string, places int) (int64, error) {
	number, err := style.choose(readingsOf(text), places)
	switch {
	case err != nil:
		return 0, err
	case len(number.fraction) > places && places == 0:
		return 0, errors.New("must be a whole number")
	case len(number.fraction) > places:
		return 0, fmt.Errorf("has more than the currency's %d decimals", places)
	}
	n, err := strconv.ParseInt(number.whole+number.fraction+strings.Repeat("0", places-len(number.fraction)), 10, 64)
	if err != nil {
		return 0, errors.New("is too large a number")
	}
	return n, nil
}

func (style numberStyle) choose(readings map[string]decimal, places int) (decimal, error) {
	point, byPoint := readings["."]
	comma, byComma := readings[","]
	switch {
	case !byPoint && !byComma:
		return decimal{}, errNotNumber
	case !byComma || point == comma:
		return point, nil
	case !byPoint:
		return comma, nil
	case style != "":
		return readings[string(style)], nil
	case places == 0 && comma.fraction != "": // 1,500 units are not one and a half
		return point, nil
	case places == 0 && point.fraction != "":
		return comma, nil
	default:
		return decimal{}, errAmbiguous
	}
}
