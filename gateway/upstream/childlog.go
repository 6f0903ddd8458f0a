package upstream

import (
	"bufio"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	logLinesPerMinute = 200
	tailLines         = 5
)

// A childLog takes what a child prints besides its messages. Every line is
// masked and cut short; a flood is left out of the log, but not of the tail.
type childLog struct {
	conn *Conn

	mu     sync.Mutex
	tail   []string  // guarded by mu
	since  time.Time // guarded by mu: when the current minute began
	logged int       // guarded by mu: lines in that minute
}

// readFrom logs the start of each line of r.
func (l *childLog) readFrom(r io.Reader) {
	in := bufio.NewReaderSize(r, 64<<10)
	for continued := false; ; {
		line, more, err := in.ReadLine()
		if err != nil {
			return
		}
		if !continued {
			l.add("stderr", line)
		}
		continued = more
	}
}

func (l *childLog) add(stream string, line []byte) {
	text := l.conn.excerpt(line)
	if text == "" {
		return
	}
	switch n := l.record(text); {
	case n <= logLinesPerMinute:
		l.conn.log.Info("server output", stream, text)
	case n == logLinesPerMinute+1:
		l.conn.log.Warn("too much server output: dropping it for the rest of the minute")
	}
}

// record adds a line to the tail and returns its number within the minute.
func (l *childLog) record(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail = append(l.tail[max(0, len(l.tail)-tailLines+1):], text)
	if time.Since(l.since) > time.Minute {
		l.since, l.logged = time.Now(), 0
	}
	l.logged++
	return l.logged
}

// lastWords returns the tail, as the end of an error message.
func (l *childLog) lastWords() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.tail) == 0 {
		return ""
	}
	return "; its last output: " + strings.Join(l.tail, " | ")
}
