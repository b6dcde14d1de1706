package importer

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	errNotTime = errors.New("must be a date and time, such as 2031-04-03 20:00")
	errSerial  = errors.New("is a spreadsheet's count of days, which begins in 1900 or 1904; format the column as a date")
	errNoDay   = errors.New("is not a day in the calendar")
)

var (
	// dateForm has three parts, each a number or a word, and the first separator.
	dateForm = regexp.MustCompile(`^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?` +
		`(\d{1,4}|[a-z]+)(?:st|nd|rd|th)?([ ./年-]+)(\d\d?|[a-z]+)(?:st|nd|rd|th)?[ ,./月-]+(\d{1,4})[.,日 ]*$`)
	compactDate = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)$`)
	serialDate  = regexp.MustCompile(`^\d{5}(?:[.,]\d+)?$`)
)

// readDate tries each order that the text allows, and takes its day only if they agree on one.
func readDate(text string) (time.Time, error) {
	parts := dateForm.FindStringSubmatch(compactDate.ReplaceAllString(text, "$1-$2-$3"))
	switch {
	case serialDate.MatchString(text):
		return time.Time{}, errSerial
	case parts == nil:
		return time.Time{}, errNotTime
	}
	first, separator, second, third := parts[1], parts[2], parts[3], parts[4]
	hasWord := number(first) == 0 || number(second) == 0
	isDotted := !hasWord && strings.HasPrefix(separator, ".") // and so has the day before the month
	var days []time.Time
	try := func(year, month, day string) {
		if date, ok := dayOf(year, month, day); ok && !slices.Contains(days, date) {
			days = append(days, date)
		}
	}
	try(third, second, first)
	if !isDotted {
		try(third, first, second)
	}
	// A short year first only casts doubt. Taken alone, it would turn a slip such as 31/04/27 into 2031.
	if len(first) == 4 || len(days) > 0 && !hasWord && !isDotted {
		try(first, second, third)
	}
	switch len(days) {
	case 0:
		return time.Time{}, errNoDay
	case 1:
		return days[0], nil
	default:
		const inWords = "2 January 2006"
		return time.Time{}, fmt.Errorf("is ambiguous, since it could be %s or %s; write the whole year first, as in %s",
			days[0].Format(inWords), days[1].Format(inWords), days[0].Format(time.DateOnly))
	}
}

func dayOf(year, month, day string) (time.Time, bool) {
	if len(year) == 2 {
		year = "20" + year
	}
	if month == "sept" {
		month = "sep"
	}
	for _, layout := range []string{"2006 1 2", "2006 Jan 2", "2006 January 2"} {
		if date, err := time.Parse(layout, year+" "+month+" "+day); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}
