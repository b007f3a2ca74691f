package model

import (
	"strings"
	"time"
	_ "time/tzdata" // Not every computer that runs the commands has time zones.

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WindowAnnotation on a Cluster says when a roll may take its next machine: five
// cron fields, a duration, and optionally a time zone, as in "0 2 * * SAT 4h Europe/Berlin".
const WindowAnnotation = Prefix + "maintenance-window"

const cronFields = 5

// Window is a recurring time for maintenance. The zero Window is always open.
type Window struct {
	// schedule is text, with its time zone, so that windows compare and print by value.
	schedule string
	length   time.Duration
	never    bool
}

// WindowOf reads a Cluster's maintenance window. Its error is an *InvalidError.
func WindowOf(obj metav1.Object) (Window, error) {
	var p validator
	w := p.window(obj)
	return w, p.err()
}

// windowOrClosed keeps a typing error, which the Cluster reports, from stopping more than rolls.
func windowOrClosed(obj metav1.Object) Window {
	w, err := WindowOf(obj)
	w.never = err != nil
	return w
}

// Opens returns now while the window is open, and otherwise when it next opens, in its time zone.
func (w Window) Opens(now time.Time) time.Time {
	if w.never {
		return time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
	}
	schedule, err := cron.ParseStandard(w.schedule)
	if err != nil {
		return now // Only the zero Window has no schedule.
	}
	if spec, ok := schedule.(*cron.SpecSchedule); ok {
		if start := spec.Next(now.In(spec.Location).Add(-w.length)); start.After(now) {
			return start
		}
	}
	return now
}

func (p *validator) window(obj metav1.Object) Window {
	value := obj.GetAnnotations()[WindowAnnotation]
	refuse := func(why string) Window {
		p.add(annotationPath.Key(WindowAnnotation),
			`%q %s: write five cron fields, a duration and a time zone, such as "0 2 * * SAT 4h Europe/Berlin"`, value, why)
		return Window{}
	}
	words := strings.Fields(value)
	switch len(words) {
	case 0:
		return Window{}
	case cronFields + 1:
		words = append(words, "UTC")
	case cronFields + 2:
	default:
		return refuse("is not a maintenance window")
	}

	length, err := time.ParseDuration(strings.ToLower(words[cronFields]))
	if err != nil || length < time.Minute {
		return refuse("has no duration of a minute or more")
	}
	zone := words[cronFields+1]
	if strings.EqualFold(zone, "UTC") {
		zone = "UTC"
	}
	if _, err := time.LoadLocation(zone); err != nil || zone == "Local" {
		return refuse("names no time zone of the IANA database, in its letter case")
	}
	w := Window{schedule: "CRON_TZ=" + zone + " " + strings.Join(words[:cronFields], " "), length: length}
	schedule, err := cron.ParseStandard(w.schedule)
	if err != nil {
		return refuse("has a wrong schedule (" + err.Error() + ")")
	}
	// The library looks five years ahead, and so finds any day that exists.
	if schedule.Next(time.Unix(0, 0)).IsZero() {
		return refuse("never opens")
	}
	return w
}
