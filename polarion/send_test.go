package polarion_test

import (
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"remit/polarion"
	"remit/polarion/standin"
)

// inProcess is a transport without a network, as a fake clock needs.
type inProcess struct{ http.Handler }

func (h inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w.Result(), nil
}

func connectInProcess(t testing.TB, opts polarion.Options, h http.Handler) *polarion.Server {
	opts.URL = "http://polarion.invalid"
	server := connect(t, opts)
	server.HTTP().Transport = inProcess{h}
	return server
}

var retitle = polarion.Values{"title": polarion.ValueOf("new")}

// withItem returns a rig that has PU-1, titled "old", and whose client knows the server's limits.
func withItem(t *testing.T) rig {
	r := newRig(t, standin.Options{})
	must(r.pu.CreateItems(t.Context(), titled("task", "old")))(t)
	return r
}

func (r rig) title(t *testing.T) string {
	return must(r.pu.Item(t.Context(), "PU-1", polarion.Summary))(t).Title
}

func statuses(requests []standin.Request) []int {
	return each(requests, func(r standin.Request) int { return r.Status })
}

func TestAReadIsTriedAgainAfterAPassingFailure(t *testing.T) {
	for name, fault := range map[string]standin.Fault{
		"a cut connection": {Drop: true},
		"a bad gateway":    {Status: 502},
		"a timeout":        {Status: 504},
		"a rate limit":     {Status: 429},
		"no seat":          {Status: 401, Detail: "The limit of concurrent users has been reached."},
	} {
		t.Run(name, func(t *testing.T) {
			r := withItem(t)
			fault.Times = 3
			r.Inject(fault)
			requests := r.during(func() { same(t, "the title", r.title(t), "old") })
			same(t, "the answers", statuses(requests), []int{fault.Status, fault.Status, fault.Status, 200})
		})
	}
}

func TestAReadIsNotTriedAgainAfterALastingFailure(t *testing.T) {
	for status, want := range map[int]error{
		400: polarion.ErrRejected, 401: polarion.ErrBadToken, 403: polarion.ErrForbidden, 404: polarion.ErrNotFound,
		500: polarion.ErrDown, 503: polarion.ErrRESTOff,
	} {
		r := withItem(t)
		r.Inject(standin.Fault{Status: status})
		requests := r.during(func() { fails(t, errOf(r.pu.Name(t.Context())), want) })
		same(t, "the answers", statuses(requests), []int{status})
	}
}

func TestAWriteIsTriedAgainWhenPolarionDidNotTakeIt(t *testing.T) {
	r := withItem(t)
	r.DenySeats(1)
	r.Inject(standin.Fault{Status: 429})
	requests := r.during(func() {
		same(t, "the new item", must(r.pu.CreateItems(t.Context(), titled("task", "x")))(t), []string{"PU-2"})
	})
	same(t, "the answers", statuses(requests), []int{401, 429, 201})
}

func TestAWriteOfUnknownOutcomeIsNotRepeated(t *testing.T) {
	for _, fault := range []standin.Fault{{Drop: true}, {Status: 500}, {Status: 502}, {Status: 504}} {
		for applied, title := range map[bool]string{false: "old", true: "new"} {
			r := withItem(t)
			fault.AfterApplying = applied
			r.Inject(fault)
			requests := r.during(func() { fails(t, r.pu.Update(t.Context(), "PU-1", retitle), polarion.ErrUncertain) })
			same(t, "the answers", statuses(requests), []int{fault.Status})
			same(t, "the title", r.title(t), title)
		}
	}
}

func TestAWriteThatIsAbandonedOnItsWayIsUncertain(t *testing.T) {
	r := withItem(t)
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	defer close(release)
	r.Inject(standin.Fault{Before: func() {
		cancel()
		<-release
	}})
	err := r.pu.Update(ctx, "PU-1", retitle)
	fails(t, err, polarion.ErrUncertain)
	fails(t, err, context.Canceled)
}

func TestAWriteThatNeverLeftIsCertain(t *testing.T) {
	s := newStandin(t, standin.Options{})
	web := httptest.NewServer(s)
	server := connect(t, polarion.Options{URL: web.URL})
	pu := server.As(s.Token("bot")).Project("PU")
	must(pu.Name(t.Context()))(t)
	server.Close()
	web.Close()
	if err := pu.Update(t.Context(), "PU-1", retitle); !errors.Is(err, polarion.ErrUnreachable) || errors.Is(err, polarion.ErrUncertain) {
		t.Errorf("got %v, want a certain failure to connect", err)
	}
}

func TestABodyAboveTheServersLimitIsNotSent(t *testing.T) {
	r := withItem(t)
	large := polarion.Values{"title": polarion.ValueOf(strings.Repeat("x", 2<<20))}
	same(t, "the requests", r.during(func() { fails(t, r.pu.Update(t.Context(), "PU-1", large), polarion.ErrTooLarge) }), nil)
}

func TestTriesBackOffAndEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStandin(t, standin.Options{})
		var tries []time.Time
		s.Inject(standin.Fault{Status: 429, Times: -1, Before: func() { tries = append(tries, time.Now()) }})
		client := connectInProcess(t, polarion.Options{Backoff: time.Second}, s).As(s.Token("bot"))
		fails(t, errOf(client.Metadata(t.Context())), polarion.ErrBusy)
		if len(tries) != 6 {
			t.Fatalf("it tried %d times", len(tries))
		}
		// Each wait is half as long again, give or take a half.
		if first, last := tries[1].Sub(tries[0]), tries[5].Sub(tries[4]); first < time.Second/2 || first > 2*time.Second || last < 2500*time.Millisecond {
			t.Errorf("it waited %v at first, and %v at last", first, last)
		}
	})
}

func TestWaitingEndsWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStandin(t, standin.Options{})
		s.DenySeats(100)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := connectInProcess(t, polarion.Options{Backoff: 5 * time.Minute}, s).As(s.Token("bot")).Metadata(ctx)
		fails(t, err, polarion.ErrNoSeat)
		fails(t, err, context.DeadlineExceeded)
		same(t, "the answers", statuses(s.Requests()), []int{401})
	})
}

// together reads the project's name n times at once, as two users.
func together(t *testing.T, server *polarion.Server, s *standin.Server, n int) {
	var readers sync.WaitGroup
	for i := range n {
		readers.Go(func() {
			if _, err := server.As(s.Token([]string{"bot", "root"}[i%2])).Project("PU").Name(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	readers.Wait()
}

func TestTheRateHoldsAcrossUsers(t *testing.T) {
	for rate, wantRefusals := range map[int]bool{0: true, 3: false} {
		synctest.Test(t, func(t *testing.T) {
			s := newStandin(t, standin.Options{})
			s.LimitRate(3)
			together(t, connectInProcess(t, polarion.Options{RequestsPerSecond: rate}, s), s, 8)
			if answers := statuses(s.Requests()); len(answers) > 1+8 != wantRefusals {
				t.Errorf("at a rate of %d, the answers were %v", rate, answers)
			}
		})
	}
}

func TestOnlySoManyRequestsAreUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStandin(t, standin.Options{})
		var arrived atomic.Int32
		release := make(chan struct{})
		s.Inject(standin.Fault{Path: "/PU", Times: -1, Before: func() {
			arrived.Add(1)
			<-release
		}})
		go func() {
			synctest.Wait()
			same(t, "the requests under way", arrived.Load(), 3)
			close(release)
		}()
		together(t, connectInProcess(t, polarion.Options{Parallel: 3}, s), s, 8)
	})
}

func TestAPrivateCAIsTrustedOnlyWhenGiven(t *testing.T) {
	s := newStandin(t, standin.Options{})
	web := httptest.NewUnstartedServer(s)
	web.Config.ErrorLog = log.New(io.Discard, "", 0) // it would report the refused handshake
	web.StartTLS()
	defer web.Close()
	name := func(ca []byte) (string, error) {
		// With this backoff, a second try would never end.
		return connect(t, polarion.Options{URL: web.URL, CA: ca, Backoff: 10 * time.Minute}).As(s.Token("bot")).Project("PU").Name(t.Context())
	}
	if _, err := name(nil); !errors.Is(err, polarion.ErrUnreachable) || !strings.Contains(err.Error(), "private CA") {
		t.Errorf("without the CA: %v", err)
	}
	same(t, "the requests", s.Requests(), nil)
	same(t, "the name", must(name(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})))(t), "Pump")
	if _, err := polarion.New(polarion.Options{URL: web.URL, CA: []byte("not PEM")}); err == nil {
		t.Error("a CA without a certificate was accepted")
	}
}
