package handler

import (
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/seckill/seckill/internal/sale"
)

const exampleTime = "2030-01-31T20:00:00+08:00"

var (
	errNotTime   = errors.New("must be a date and time with an offset, such as " + exampleTime)
	errNoOffset  = errors.New("has no offset, so it is ambiguous; add Z for UTC or an offset, as in " + exampleTime)
	errWrongZone = errors.New("has an offset that its zone does not have at that time, so it is ambiguous; correct one, or drop the zone")
	errTimeRange = errors.New("must be in the years 1970 to 9999")
)

// zoneSuffix is RFC 9557's ending, as Java and Temporal print it: a zone in
// brackets, and perhaps a calendar.
var zoneSuffix = regexp.MustCompile(`\[!?([\w/:+-]+)](\[u-ca=[\w-]+])?$`)

func asTime(raw json.RawMessage) (time.Time, error) {
	text, err := asText(raw)
	if err != nil {
		return time.Time{}, errNotTime
	}
	return readTime(text)
}

// lostPlus is an offset whose + was not percent-encoded, and so arrives as a space.
var lostPlus = regexp.MustCompile(`(:\d\d(?:\.\d+)? ?) (\d\d(?::?\d\d)?(?:\[.*)?)$`)

// timeParameter returns the zero time if the query does not have the parameter.
func timeParameter(query url.Values, name string) (time.Time, error) {
	if !query.Has(name) {
		return time.Time{}, nil
	}
	t, err := readTime(lostPlus.ReplaceAllString(query.Get(name), "$1+$2"))
	if err != nil {
		return t, sale.Invalid(name, err.Error())
	}
	return t, nil
}

func readTime(text string) (time.Time, error) {
	text = strings.TrimSpace(text)
	var zone string
	if suffix := zoneSuffix.FindStringSubmatch(text); suffix != nil {
		text, zone = strings.TrimSuffix(text, suffix[0]), suffix[1]
	}
	text = strings.ToUpper(text)

	t, err := parseTime(text)
	if err != nil {
		return time.Time{}, err
	}
	// Z gives the instant, and makes no claim about the local time.
	if zone != "" && !strings.HasSuffix(text, "Z") && contradicts(zone, t) {
		return time.Time{}, errWrongZone
	}
	return storable(t)
}

// parseTime takes RFC 3339, and the ways in which databases and date(1) bend it:
// a space for the T, no seconds, and an offset of +08 or +0800.
func parseTime(text string) (time.Time, error) {
	for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
		layout := time.DateOnly + clock
		for _, offset := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " Z07", " UTC"} {
			if t, err := time.Parse(layout+offset, text); err == nil {
				return t, nil
			}
		}
		if _, err := time.Parse(layout, text); err == nil {
			return time.Time{}, errNoOffset
		}
	}
	return time.Time{}, errNotTime
}

// contradicts is false of a zone that we do not know, such as Java's GMT+08:00.
func contradicts(zone string, t time.Time) bool {
	location, err := time.LoadLocation(zone)
	if err != nil {
		return false
	}
	_, given := t.Zone()
	_, actual := t.In(location).Zone()
	return given != actual
}

func storable(t time.Time) (time.Time, error) {
	t = t.UTC().Truncate(time.Microsecond)
	if t.Year() < 1970 || t.Year() > 9999 {
		return time.Time{}, errTimeRange
	}
	return t, nil
}
