package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// A push is a request to change refs, as a [gateway.Action].
type push struct {
	*exchange
	commands
	pack *pack

	host    *host
	history history
	report  report // the host's, once it has run
}

func (e *exchange) servePush(ctx context.Context, in packets) error {
	p := &push{exchange: e}
	err := p.read(in)
	if err == nil {
		p.pack, err = openPack(in.Reader, p.hash())
	}
	if err == nil {
		err = e.do(ctx, p)
	} else {
		err = unreadable(err)
	}
	e.body.drain()
	if err != nil && !p.wishes.has(reportStatus) {
		return err
	} else if err != nil {
		p.report = refusing(p.refs, sentence(err), p.pack != nil)
	}
	return e.answer(p.report.encode(p.wishes.has(sideband)))
}

// Facts finds out what each ref would discard. That can take questions to the
// host, which are put only about a repository that the agent may fetch anyway.
func (p *push) Facts(ctx context.Context, s *roster.Snapshot) (facts gateway.Facts, err error) {
	p.host, facts.Malformed = p.hostIn(s)
	p.history = history{exchange: p.exchange, commits: p.pack.commits, partial: p.pack.partial}
	if p.host != nil && p.g.Would(ctx, p.caller, p.factsOf(input.GitFetch, nil)).Effect == policy.Allow {
		p.history.oracle = &oracle{host: p.host}
	}
	refs := slices.Clone(p.refs)
	for i, ref := range refs {
		if ref.Change == input.RefUpdate {
			refs[i].Discards = p.history.discards(ctx, ref)
		}
	}
	facts.Facts = p.factsOf(input.GitPush, refs)
	return facts, ctx.Err()
}

// Run sends the push, and keeps the host's report for the agent.
func (p *push) Run(ctx context.Context, permit *gateway.Permit) (gateway.Result, error) {
	p.w.Header().Set(wire.DecisionHeader, fmt.Sprint(permit.Decision()))
	novel, err := p.history.novel(ctx, p.host)
	if err != nil {
		return gateway.Result{}, fmt.Errorf("nothing was pushed: %w", err)
	}
	body := &loan{r: io.MultiReader(bytes.NewReader(p.encode()), p.pack)}
	err = p.send(ctx, body)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](body.recall()); ok && err != nil {
		err = p.mayHaveRun(unreadable(tooLarge)) // the pack itself may have ended within the limit
	}
	if err != nil {
		return gateway.Result{}, err
	}
	if err := p.history.remember(novel, p.report.accepted(p.refs)); err != nil {
		p.g.Log.Warn("a push's commits will not count as the agent's own", "decision", permit.Decision(), "error", err)
	}
	return p.report.result(), nil
}

func (p *push) send(ctx context.Context, body io.Reader) error {
	answer, err := p.host.ask(ctx, p.route, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	if p.report, err = readReport(answer, p.wishes.has(sideband), p.host.mask); err != nil {
		return p.mayHaveRun(p.host.brokeOff(err))
	}
	return nil
}

// A loan is a reader in the hands of a transport, which may go on reading after its request has ended.
type loan struct {
	mu  sync.Mutex
	r   io.Reader
	err error
}

func (l *loan) Read(p []byte) (n int, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		n, l.err = l.r.Read(p)
	}
	return n, l.err
}

// recall ends the loan, and returns the error that the reader had come to, if any.
func (l *loan) recall() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err, l.err = l.err, io.ErrClosedPipe
	return err
}
