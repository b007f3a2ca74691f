package model

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WindowAnnotation on a Cluster says when a roll may take its next machine: five
// cron fields, a duration, and optionally a time zone, as in "0 2 * * SAT 4h Europe/Berlin".
const WindowAnnotation = Prefix + "maintenance-window"

// Window is a recurring span of time. The zero Window is always open.
type Window struct {
	schedule Schedule
	length   time.Duration
	never    bool
}

// WindowOf reads a Cluster's maintenance window. Its error is an *InvalidError.
func WindowOf(obj metav1.Object) (Window, error) {
	var p validator
	w := p.window(obj, WindowAnnotation)
	return w, p.err()
}

// WindowOrClosed keeps a typing error, which the Cluster reports, from stopping more than rolls.
func WindowOrClosed(obj metav1.Object) Window {
	w, err := WindowOf(obj)
	w.never = err != nil
	return w
}

// Opens returns now while the window is open, and otherwise when it next opens, in its time zone.
func (w Window) Opens(now time.Time) time.Time {
	switch {
	case w.never:
		return time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
	case w.schedule == "":
		return now
	}
	if start := w.schedule.Next(now.Add(-w.length)); start.After(now) {
		return start
	}
	return now
}

// closes returns when the latest opening of the window ends. It is zero while the window is closed.
func (w Window) closes(now time.Time) time.Time {
	if start := w.schedule.Latest(now.Add(-w.length), now); !start.IsZero() {
		return start.Add(w.length)
	}
	return time.Time{}
}

func (p *validator) window(obj metav1.Object, key string) Window {
	value := obj.GetAnnotations()[key]
	refuse := func(why string) Window {
		p.add(annotationPath.Key(key),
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
		return refuse("is not a " + strings.ReplaceAll(strings.TrimPrefix(key, Prefix), "-", " "))
	}

	length, err := time.ParseDuration(strings.ToLower(words[cronFields]))
	if err != nil || length < time.Minute {
		return refuse("has no duration of a minute or more")
	}
	schedule, err := parseSchedule(words[:cronFields], words[cronFields+1])
	if err != nil {
		return refuse(err.Error())
	}
	return Window{schedule: schedule, length: length}
}
