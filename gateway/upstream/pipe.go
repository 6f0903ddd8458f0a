package upstream

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"sync"
	"time"

	"remit/gateway/inflight"
)

const (
	// maxQueuedNotices is how far a caller may fall behind before it misses some.
	maxQueuedNotices = 256

	// idMargin is how near to an end of an unreadable line its id is looked for.
	idMargin = 128
)

var idMember = regexp.MustCompile(`[{,]\s*"id"\s*:\s*("` + idPrefix + `\d+")`)

// A pipeLink speaks the stdio transport. One goroutine writes and one reads,
// and neither waits for a caller.
type pipeLink struct {
	session *session
	child   *child
	output  childLog
	lines   chan *line // unbuffered: a line that was not taken was not sent

	written int64 // owned by write, then by run

	dead     chan struct{}
	err      error // written before dead is closed
	consumed int64 // likewise: the child read at most this many bytes

	mu      sync.Mutex
	waiting map[string]*waiter // guarded by mu: by request id
}

// A line is a message on its way to the child.
type line struct {
	body   lease
	offset int64 // where it starts in the child's input; read only once the link is dead
}

// A waiter is a request that has no reply yet.
type waiter struct {
	line
	call    *Call       // nil unless it is made for an agent
	notices chan Notice // nil if the caller wants none
	done    chan struct{}
	reply   message // written before done is closed
	err     error   // likewise
}

func (s *session) linkChild() error {
	child, err := s.conn.startChild()
	if err != nil {
		return err
	}
	l := &pipeLink{
		session: s,
		child:   child,
		output:  childLog{conn: s.conn},
		lines:   make(chan *line),
		dead:    make(chan struct{}),
		waiting: map[string]*waiter{},
	}
	s.link = l
	go l.run()
	return nil
}

// run lasts as long as the child. It reads the child's last replies before it
// fails the requests that are left.
func (l *pipeLink) run() {
	var stalled bool
	var pumps sync.WaitGroup
	pumps.Go(func() { stalled = l.write() })
	pumps.Go(func() { l.output.readFrom(l.child.stderr) })
	l.read()
	l.child.stop()
	pumps.Wait()

	cause := errExited
	if stalled {
		cause = errStalled
	}
	l.err = fmt.Errorf("%w (%v)%s", cause, l.child.cmd.ProcessState, l.output.lastWords())
	l.consumed = l.written - int64(l.child.finish())
	if l.session.ctx.Err() == nil {
		l.session.conn.log.Warn("upstream has died", "error", l.err)
	}
	l.session.end(l.err)
	close(l.dead)
}

func (l *pipeLink) speak(string) {}

func (l *pipeLink) listen(context.Context) (time.Duration, error) { return 0, errNoStream }

func (l *pipeLink) close() {
	l.child.stop()
	<-l.dead
}

func (l *pipeLink) send(ctx context.Context, body lease) error {
	return l.enqueue(ctx, &line{body: body})
}

func (l *pipeLink) enqueue(ctx context.Context, ln *line) error {
	if b := ln.body.Bytes(); bytes.IndexByte(b, '\n') >= 0 || bytes.IndexByte(b, '\r') >= 0 {
		return notSent(errors.New("the message contains a line break"))
	}
	ln.body.WriteByte('\n')
	select {
	case l.lines <- ln:
		return nil
	case <-l.dead:
		return l.neverRead()
	case <-ctx.Done():
		return notSent(interrupted(ctx))
	}
}

func (l *pipeLink) neverRead() error { return notSent(fmt.Errorf("%w: %w", errSessionLost, l.err)) }

// write finishes each line even if its caller gives up, since half a line would
// spoil the next. A child that takes none within a call's limit is stopped.
func (l *pipeLink) write() (stalled bool) {
	for {
		select {
		case <-l.child.exited:
			return false
		case ln := <-l.lines:
			ln.offset = l.written
			_ = l.child.stdin.SetWriteDeadline(time.Now().Add(l.session.conn.cfg.Timeout))
			n, err := l.child.stdin.Write(ln.body.Bytes())
			l.written += int64(n)
			ln.body.release()
			if err != nil {
				l.child.stop()
				return errors.Is(err, os.ErrDeadlineExceeded)
			}
		}
	}
}

func (l *pipeLink) exchange(ctx context.Context, r *request) (message, error) {
	w := &waiter{line: line{body: r.body}, call: r.call, done: make(chan struct{})}
	if r.wantsNotices() && r.call.Progress {
		w.notices = make(chan Notice, maxQueuedNotices)
	}
	l.mu.Lock()
	l.waiting[r.id] = w
	l.mu.Unlock()
	defer l.take(r.id)

	if err := l.enqueue(ctx, &w.line); err != nil {
		return message{}, err
	}
	for {
		select {
		case notice := <-w.notices:
			r.call.Notify(notice)
			continue
		case <-w.done:
		case <-l.dead:
		case <-ctx.Done():
		}
		return l.outcome(ctx, r, w)
	}
}

// outcome prefers a reply to whatever else happened at the same time.
func (l *pipeLink) outcome(ctx context.Context, r *request, w *waiter) (message, error) {
	dead := isClosed(l.dead)
	if !isClosed(w.done) && l.take(r.id) == nil {
		<-w.done // the reply is being handed over, and nobody else would give its room back
	}
	switch {
	case isClosed(w.done):
		for len(w.notices) > 0 {
			r.call.Notify(<-w.notices)
		}
		return w.reply, w.err
	case !dead:
		return message{}, interrupted(ctx)
	case l.consumed <= w.offset:
		return message{}, l.neverRead()
	}
	return message{}, l.err
}

// take returns the request that waits under id, if any, which then waits no more.
func (l *pipeLink) take(id string) *waiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.waiting[id]
	delete(l.waiting, id)
	return w
}

func (l *pipeLink) read() {
	in := bufio.NewReaderSize(l.child.stdout, 64<<10)
	room := inflight.NewReply(l.session.ctx, l.session.conn.cfg.Name, "", maxMessage)
	defer room.Drop()
	for {
		text, err := readLine(in, &room)
		if err != nil && !errors.Is(err, errTooLarge) {
			return
		}
		text.keep(&room)
		var m message
		if err == nil {
			m, err = parse(text)
		}
		if err != nil {
			l.discard(text, err)
		} else {
			l.route(m)
		}
	}
}

// readLine reads up to a line feed. Of a line that is too long it returns the
// start and the end, with errTooLarge.
func readLine(in *bufio.Reader, room *inflight.Reply) (text lease, err error) {
	text = newLease()
	for {
		chunk, more, readErr := in.ReadLine()
		if readErr == nil {
			readErr = room.Grow(int64(text.Len() + len(chunk)))
		}
		if readErr != nil {
			return text, readErr
		}
		text.Write(chunk)
		if b := text.Bytes(); len(b) > maxMessage {
			const kept = 64 << 10
			text.Truncate(kept + copy(b[kept:], b[len(b)-idMargin:]))
			err = errTooLarge
		}
		if !more {
			return text, err
		}
	}
}

func (l *pipeLink) route(m message) {
	if m.method == "" {
		if l.deliver(string(m.id), m, nil) {
			return
		}
	} else if notice, token := l.session.receive(m); token != "" {
		l.notify(token, notice)
	}
	m.memory.release()
}

func (l *pipeLink) deliver(id string, reply message, err error) (awaited bool) {
	w := l.take(id)
	if w != nil {
		w.reply, w.err = l.session.conn.handOver(reply, w.call), err // here, since the caller may be stuck on a notice
		close(w.done)
	}
	return w != nil
}

func (l *pipeLink) notify(id string, notice Notice) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w := l.waiting[id]; w != nil {
		select {
		case w.notices <- notice:
		default:
		}
	}
}

// discard drops a line that is no message. If it was meant as a reply, its
// request fails now and not at its timeout. Other requests are not disturbed.
func (l *pipeLink) discard(text lease, err error) {
	defer text.release()
	b := text.Bytes()
	ends := slices.Concat(b[:min(len(b), idMargin)], b[max(0, len(b)-idMargin):])
	isReply := bytes.HasPrefix(b, []byte("{")) && !bytes.Contains(ends, []byte(`"method"`))
	if id := idMember.FindSubmatch(ends); !isReply || id == nil || !l.deliver(string(id[1]), message{}, err) {
		l.output.add("stdout", b)
	}
}
