package importer

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files
)

var (
	errNoZone   = errors.New("has no zone; give --tz, as in --tz Europe/Berlin, or add an offset such as +01:00")
	errNoClock  = errors.New("has no time of day, so it could mean the start or the end of that day; add one, such as 00:00 or 24:00")
	errBadClock = errors.New("has a time of day that does not exist")
	errBadZone  = errors.New("has a zone that is not known or has several meanings; write an offset such as +01:00, or drop it and give --tz")
)

var (
	// clockForm has the groups date, hour, minute, second, fraction, am or pm, and zone.
	clockForm = regexp.MustCompile(`^(.*?\d\D*?)(?:t|[ ,]+(?:at )?)(\d\d?)(?::(\d\d)(?:[:.](\d\d)(?:[.,](\d+))?)?(?: ?([ap])\.? ?m\.?)?| ?([ap])\.? ?m\.?)(?: uhr)? ?(.*)$`)
	// dottedClock is Finland's 20.00, after a date.
	dottedClock = regexp.MustCompile(`(\d{4} \d\d?)\.(\d\d)(\.\d\d)?$`)
	// halfDayFirst is how Chinese, Japanese and Korean say am and pm.
	halfDayFirst = regexp.MustCompile(`(?:(上午|午前|오전)|下午|午後|오후) ?([\d:]+)`)
	offsetForm   = regexp.MustCompile(`^(?:utc|gmt)? ?([+-])(\d\d?):?([0-5]\d)?$`)
)

// ParseZone reads a name such as Asia/Shanghai, or an offset such as +08:00.
func ParseZone(text string) (*time.Location, error) {
	if zone := zoneOfOffset(strings.ToLower(text)); zone != nil {
		return zone, nil
	}
	// EST and its like are zones too, but not the ones that people mean in summer.
	if zone, err := time.LoadLocation(text); err == nil && (strings.Contains(text, "/") || text == "Local") {
		return zone, nil
	}
	return nil, fmt.Errorf("%q is not a zone such as Europe/Berlin, UTC or +08:00", text)
}

func zoneOfOffset(text string) *time.Location {
	if text == "z" || text == "utc" || text == "gmt" {
		return time.UTC
	}
	parts := offsetForm.FindStringSubmatch(text)
	if parts == nil || number(parts[2]) > 14 {
		return nil
	}
	return time.FixedZone(text, number(parts[1]+"1")*(number(parts[2])*3600+number(parts[3])*60))
}

// number reads digits that a pattern has matched. None are 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// A timeStyle is the zone of a file's times, or nil.
type timeStyle struct{ zone *time.Location }

// start takes a date alone for the start of its day.
func (style timeStyle) start(text string) (time.Time, error) { return style.read(text, false) }

func (style timeStyle) end(text string) (time.Time, error) { return style.read(text, true) }

func (style timeStyle) read(text string, needsClock bool) (time.Time, error) {
	text = dottedClock.ReplaceAllString(strings.ToLower(plain(text)), "$1:$2$3")
	if half := halfDayFirst.FindStringSubmatch(text); half != nil {
		suffix := "pm"
		if half[1] != "" {
			suffix = "am"
		}
		text = strings.Replace(text, half[0], " "+half[2]+suffix, 1)
	}
	parts := clockForm.FindStringSubmatch(strings.Replace(text, "日", "日 ", 1))
	hasClock := parts != nil
	if !hasClock {
		parts = []string{1: text, 8: ""}
	}
	day, err := readDate(parts[1])
	if err != nil {
		return time.Time{}, err
	}
	sinceMidnight, err := readClock(number(parts[2]), number(parts[3]), number(parts[4]), parts[5], parts[6]+parts[7])
	zone := style.zone
	switch {
	case err != nil:
		return time.Time{}, err
	case needsClock && !hasClock:
		return time.Time{}, errNoClock
	case parts[8] != "":
		if zone = zoneOfOffset(parts[8]); zone == nil {
			return time.Time{}, errBadZone
		}
	case zone == nil:
		return time.Time{}, errNoZone
	}
	return instantOf(day.Add(sinceMidnight), zone)
}

func readClock(hour, minute, second int, fraction, half string) (time.Duration, error) {
	if half != "" {
		if hour > 12 {
			return 0, errBadClock
		}
		hour = hour%12 + map[string]int{"p": 12}[half]
	}
	micros := number((fraction + "000000")[:6])
	clock := time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(micros)*time.Microsecond
	if minute > 59 || second > 59 || clock > 24*time.Hour {
		return 0, errBadClock
	}
	return clock, nil
}

// instantOf finds when a zone's clocks show wall. time.Date would guess if they skip or repeat it.
func instantOf(wall time.Time, zone *time.Location) (time.Time, error) {
	var found time.Time
	for _, nearby := range []time.Time{wall.AddDate(0, 0, -1), wall.AddDate(0, 0, 1)} {
		_, offset := nearby.In(zone).Zone()
		instant := wall.Add(-time.Duration(offset) * time.Second)
		if _, actual := instant.In(zone).Zone(); actual != offset {
			continue
		}
		if !found.IsZero() && !found.Equal(instant) {
			return time.Time{}, fmt.Errorf("is ambiguous, since it comes twice in %s when the clocks go back; add an offset", zone)
		}
		found = instant
	}
	switch {
	case found.IsZero():
		return found, fmt.Errorf("does not exist in %s, where the clocks skip that hour", zone)
	case found.Year() < 1970 || found.Year() > 9999:
		return found, errors.New("must be in the years 1970 to 9999")
	}
	return found, nil
}
