// Package console keeps what machines and their programs print.
package console

import (
	"fmt"
	"slices"
	"sync"
)

const logLimit = 1 << 20

// Log keeps the last megabyte or so that was written to it, by any number of goroutines.
type Log struct {
	mu   sync.Mutex
	text []byte
	last map[string]string
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	if len(l.text) > 2*logLimit {
		l.text = slices.Clone(l.text[len(l.text)-logLimit:])
	}
	return len(p), nil
}

// Notef writes a line, unless it repeats the last one of that source: retries are quick at high speed.
func (l *Log) Notef(source, format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	l.mu.Lock()
	if l.last == nil {
		l.last = map[string]string{}
	}
	repeated := l.last[source] == line
	l.last[source] = line
	l.mu.Unlock()
	if !repeated {
		_, _ = fmt.Fprintf(l, "%s: %s\n", source, line)
	}
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text)
}
