package model

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Not every computer that runs the commands has time zones.

	"github.com/robfig/cron/v3"
)

const cronFields = 5

// Schedule is five cron fields after their time zone. It is text, so that it compares and prints by value.
// The zero Schedule has no times.
type Schedule string

// parseSchedule returns an error that completes a sentence about the user's text.
func parseSchedule(fields []string, zone string) (Schedule, error) {
	if strings.EqualFold(zone, "UTC") {
		zone = "UTC"
	}
	if _, err := time.LoadLocation(zone); err != nil || zone == "Local" {
		return "", errors.New("names no time zone of the IANA database, in its letter case")
	}
	s := Schedule("CRON_TZ=" + zone + " " + strings.Join(fields, " "))
	if _, err := cron.ParseStandard(string(s)); err != nil {
		return "", fmt.Errorf("has a wrong schedule (%w)", err)
	}
	// The library looks five years ahead, and so finds any day that exists.
	if s.Next(time.Unix(0, 0)).IsZero() {
		return "", errors.New("never opens")
	}
	return s, nil
}

// Next returns the first of its times after t, in its time zone, or zero if there is none.
func (s Schedule) Next(t time.Time) time.Time {
	parsed, _ := cron.ParseStandard(string(s)) // Only the zero Schedule cannot be read.
	if spec, ok := parsed.(*cron.SpecSchedule); ok {
		return spec.Next(t.In(spec.Location))
	}
	return time.Time{}
}

// Latest returns the last of its times that is after one time and not after another, or zero if there is none.
func (s Schedule) Latest(after, until time.Time) (latest time.Time) {
	// Each step halves the span, however many times lie in it.
	for upper := until; ; {
		next := s.Next(after)
		if next.IsZero() || next.After(upper) {
			return latest
		}
		latest, after = next, next
		middle := next.Add(upper.Sub(next) / 2)
		if later := s.Next(middle); later.IsZero() || later.After(upper) {
			upper = middle
		} else {
			after = middle
		}
	}
}
