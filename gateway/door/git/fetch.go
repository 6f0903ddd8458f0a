package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// A fetch is one request that only reads, as a [gateway.Action]. A clone takes several.
type fetch struct {
	*exchange
	request []byte // as it is sent; nil for a listing
	host    *host
}

func (e *exchange) serveFetch(ctx context.Context, in packets) error {
	request, err := readFetch(in)
	if err == nil {
		err = e.do(ctx, &fetch{exchange: e, request: request})
	}
	if err == nil || e.answering {
		return err
	}
	e.body.drain()
	return e.answer(appendPacket(nil, "ERR "+sentence(err))) // of a status, git would print only the number
}

// fetchLine matches what git sends to list refs and to fetch, in either version
// of the protocol. Above all it leaves out server options, which reach the host's hooks.
var fetchLine = regexp.MustCompile(`^(command=(ls-refs|fetch)|object-format=sha(1|256)` +
	`|(want|have|shallow) [0-9a-f]{40,64}|want [0-9a-f]{40,64}( [!-~]+)+ ?|deepen(-since)? [0-9]{1,19}` +
	`|(ref-prefix|want-ref|deepen-not|filter) [^\x00-\x20]{0,255}` +
	`|done|deepen-relative|include-tag|no-progress|ofs-delta|peel|sideband-all|symrefs|thin-pack|unborn|wait-for-done)$`)

// fetchOffers are the capabilities of version 2 that such lines can make use of.
var fetchOffers = []string{"version 2", "agent", "fetch", "ls-refs", "object-format"}

// readFetch checks a request, and returns it without the client's description of itself.
func readFetch(in packets) (request []byte, _ error) {
	for {
		p, err := in.next()
		switch {
		case errors.Is(err, io.EOF):
			return request, nil
		case err != nil:
			return nil, unreadable(err)
		case p.isFlush() || string(p) == delimiter:
			request = append(request, p...)
		case isAboutClient(p.line()):
		case fetchLine.MatchString(p.line()):
			request = appendPacket(request, withoutClient(p.line())+"\n")
		default:
			return nil, unreadable(fmt.Errorf("a fetch cannot have the line %.80q", p.line()))
		}
	}
}

func isAboutClient(capability string) bool {
	return isOneOf(capability, []string{"agent", "session-id"})
}

func withoutClient(line string) string {
	if !strings.Contains(line, "=") {
		return line
	}
	return strings.Join(slices.DeleteFunc(strings.Split(line, " "), isAboutClient), " ")
}

func (e *exchange) factsOf(operation string, refs []input.Ref) input.Facts {
	return input.Facts{
		Kind: input.KindGit, Connection: e.connection,
		Git: &input.Git{Operation: operation, Repository: e.repository, Refs: refs},
	}
}

// Facts implements [gateway.Action].
func (f *fetch) Facts(_ context.Context, s *roster.Snapshot) (facts gateway.Facts, _ error) {
	facts.Facts = f.factsOf(input.GitFetch, nil)
	f.host, facts.Malformed = f.hostIn(s)
	return facts, nil
}

// Run sends the request, and passes the answer on as it comes.
func (f *fetch) Run(ctx context.Context, permit *gateway.Permit) (gateway.Result, error) {
	f.w.Header().Set(wire.DecisionHeader, fmt.Sprint(permit.Decision()))
	var body io.Reader
	if !f.listing {
		body = bytes.NewReader(f.request)
	}
	answer, err := f.host.ask(ctx, f.route, body)
	if err != nil {
		return gateway.Result{}, err
	}
	defer answer.Close()
	r := &relay{exchange: f.exchange, mask: f.host.mask}
	if err := r.run(answer); err != nil {
		return gateway.Result{}, f.host.brokeOff(err)
	}
	return r.result(), nil
}
