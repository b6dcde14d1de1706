package main

import (
	"errors"
	"strings"
	"time"
)

// days is a long duration, which may be written as 30d as well as 720h.
type days time.Duration

// UnmarshalText is called by kong.
func (d *days) UnmarshalText(text []byte) error {
	number, inDays := strings.CutSuffix(string(text), "d")
	if inDays {
		number += "h"
	}
	length, err := time.ParseDuration(number)
	if inDays {
		length = 24 * min(max(length, 0), 100*365*time.Hour) // a century cannot overflow
	}
	if err != nil || length < time.Second {
		return errors.New("must be a time of at least 1s, such as 30d or 12h; leave it unset for no limit")
	}
	*d = days(length)
	return nil
}
