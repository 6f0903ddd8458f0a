package polarion_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"remit/polarion"
	"remit/polarion/standin"
)

// canned returns the project PU of a 2512 server that gives every other answer through h.
func canned(t *testing.T, h http.HandlerFunc) polarion.Project {
	return cannedClient(t, h).Project("PU")
}

func cannedClient(t *testing.T, h http.HandlerFunc) *polarion.Client {
	mux := http.NewServeMux()
	mux.Handle("/", h)
	mux.Handle("/polarion/rest/v1/metadata", answer(200, "{'data':{'attributes':{'version':'3.25.12'}}}"))
	return connect(t, polarion.Options{URL: listen(t, mux), Backoff: time.Microsecond}).As("the-token")
}

// answer always gives a body, in which ' stands for ".
func answer(status int, body string) http.HandlerFunc {
	return verbatim(status, strings.ReplaceAll(body, "'", `"`))
}

func verbatim(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // the client's error would show a failure
	}
}

func TestAnOutageIsNamed(t *testing.T) {
	for outage, want := range map[standin.Outage]error{
		standin.RESTOff: polarion.ErrRESTOff, standin.Down: polarion.ErrDown, standin.SSOPage: polarion.ErrSignInPage,
	} {
		for _, r := range []rig{newRig(t, standin.Options{}), withItem(t)} { // before and after it knows the server
			r.SetOutage(outage)
			fails(t, errOf(r.pu.Name(t.Context())), want)
			fails(t, r.pu.Update(t.Context(), "PU-1", retitle), want)
			r.SetOutage(standin.NoOutage)
			same(t, "the name afterwards", must(r.pu.Name(t.Context()))(t), "Pump")
		}
	}
}

func TestARefusalOfTheUserIsNamed(t *testing.T) {
	r := newRig(t, standin.Options{})
	for _, token := range []string{"", "wrong", newStandin(t, standin.Options{}).Token("bot"), r.Token("nobody")} {
		fails(t, errOf(r.client.As(token).Project("PU").Name(t.Context())), polarion.ErrBadToken)
	}
	bot := r.client.As(" " + r.Token("bot") + "\r\n") // as pasted from a file
	same(t, "the name", must(bot.Project("PU").Name(t.Context()))(t), "Pump")
	fails(t, errOf(bot.Project("XX").Name(t.Context())), polarion.ErrForbidden)
	fails(t, errOf(bot.User(t.Context(), "bot")), polarion.ErrForbidden)
	same(t, "what a token that is no JWT says", r.client.As("wrong").Token(), polarion.Token{})

	r.DenySeats(100)
	if _, err := r.pu.Name(t.Context()); !errors.Is(err, polarion.ErrNoSeat) || errors.Is(err, polarion.ErrBadToken) {
		t.Errorf("without a seat: %v", err)
	}
}

func TestAnOldServerIsNamed(t *testing.T) {
	metadata := func(h http.Handler) error {
		return errOf(connect(t, polarion.Options{URL: listen(t, h)}).As("t").Metadata(t.Context()))
	}
	fails(t, metadata(answer(404, "{'errors':[{'status':'404','detail':null}]}")), polarion.ErrTooOld)
	fails(t, metadata(answer(200, "{'data':{'attributes':{'version':'3.25.6'}}}")), polarion.ErrTooOld)
	if err := metadata(answer(200, "{'data':{'attributes':{'version':'new'}}}")); !strings.Contains(fmt.Sprint(err), `version as "new"`) {
		t.Errorf("for a strange version: %v", err)
	}
}

func TestAnUpgradeIsNoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		version := "3.25.12"
		client := connectInProcess(t, polarion.Options{}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answer(200, "{'data':{'attributes':{'version':'"+version+"'}}}")(w, r)
		})).As("t")
		release := func() polarion.Release { return must(client.Metadata(t.Context()))(t).Release }
		same(t, "the release", release(), polarion.Release2512)
		version = "3.26.6"
		same(t, "the remembered release", release(), polarion.Release2512)
		time.Sleep(time.Hour) // of the fake clock
		same(t, "the new release", release(), polarion.Release2606)
	})
}

func TestARedirectIsNotFollowed(t *testing.T) {
	signIn := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the sign-in page was given a request") }))
	pu := canned(t, http.RedirectHandler(signIn, http.StatusTemporaryRedirect).ServeHTTP)
	fails(t, errOf(pu.Name(t.Context())), polarion.ErrSignInPage)
}

func TestAnErrorSaysWhatFailedAndHidesTheToken(t *testing.T) {
	pu := canned(t, answer(400, "{'errors':[{'detail':'Bad header: Bearer the-token','source':null},{'title':'Bad Request','detail':null}]}"))
	same(t, "the error", fmt.Sprint(pu.Update(t.Context(), "PU-1", retitle)),
		"the request was rejected by Polarion (PATCH /projects/PU/workitems/PU-1: 400: Bad header: Bearer [masked]; Bad Request)")
}

func TestALongErrorIsNotCutWithinTheToken(t *testing.T) {
	pu := canned(t, answer(400, "{'errors':[{'detail':'"+strings.Repeat("x", 992)+"the-token'}]}"))
	if err := fmt.Sprint(pu.Update(t.Context(), "PU-1", retitle)); !strings.HasSuffix(err, "x[masked])") {
		t.Errorf("the error is %s", err)
	}
}

func TestAnAnswerThatCannotBeReadLeavesACreationUncertain(t *testing.T) {
	for _, body := range []string{"", "{'data':[", "{'data':[]}", "{'data':{}}"} {
		fails(t, errOf(canned(t, answer(201, body)).CreateItems(t.Context(), titled("task", "x"))), polarion.ErrUncertain)
	}
}
