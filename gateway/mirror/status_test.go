package mirror_test

import (
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

// signIns sums up the status, as "user project problem" for each token and project.
func (s shop) signIns() (list []string) {
	for _, in := range s.status().SignIns {
		list = append(list, strings.TrimSpace(fmt.Sprint(in.User, " ", in.Project, " ", in.Problem)))
	}
	return list
}

func TestStatus(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{Version: "2512"})
	setSecret := func(name, value string) { st.Must(w.Admin.SetSecret(t.Context(), name, value))(t) }

	run(t, w, "tries each token in each of its projects", func(t *testing.T, s shop) {
		st.Same(t, "sign-ins", strings.Join(s.signIns(), ", "), "service POOL, service PU, bot-analyst PU, bot-tester PU, bot-reader PU")
		status := s.status()
		st.Same(t, "the release", status.Release, 2512)
		st.Same(t, "the expiry is missing", status.SignIns[0].Expires.IsZero(), false)
	})

	run(t, w, "finds a server with a private CA, however its URL is written", func(t *testing.T, s shop) {
		web := httptest.NewUnstartedServer(s.Polarion)
		web.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
		web.StartTLS()
		defer web.Close()
		defer s.Apply(s.Team())
		s.Apply(fmt.Sprintf("polarion: {url: %q, secret: service}", web.URL))
		st.Mentions(t, s.signIns()[0], "if it has a private CA, give that as ca")
		ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw})
		for _, path := range []string{"", "/", "/polarion/", "/polarion/rest/v1", "/polarion/rest/v1/"} {
			s.Apply(fmt.Sprintf("polarion: {url: %q, secret: service, ca: %q}", web.URL+path, ca))
			st.Same(t, "with "+path, s.signIns()[0], "service PU")
		}
	})

	run(t, w, "shows only what the policy allows", func(t *testing.T, s shop) {
		st.Same(t, "a supervisor", st.Answer(s.Lead.PolarionStatus(t.Context())), "403 no_permit")
		s.Site(`refuse contains {"rule": "site.closed", "reason": "closed"} if {
			input.person.id == "auditor"
			input.project == "PU"
		}`)
		st.Must(s.Admin.DeleteSecret(t.Context(), "bot-reader"))(t)
		signIns := st.Must(s.Person("auditor").PolarionStatus(t.Context()))(t).SignIns
		st.Same(t, "an auditor's sign-ins", len(signIns), 1)
		st.Same(t, "their project", signIns[0].Project, "POOL")
	})

	run(t, w, "names what is wrong with each token", func(t *testing.T, s shop) {
		setSecret("bot-analyst", s.Polarion.Token("author"))
		setSecret("bot-tester", "mistyped")
		st.Mentions(t, lines(s.signIns()),
			`bot-analyst PU the secret bot-analyst is a token of the Polarion user "author"`,
			"bot-tester PU "+polarion.ErrBadToken.Error(),
			"bot-reader PU there is no Polarion token yet")
	})

	run(t, w, "asks for no token of an agent that was let go", func(t *testing.T, s shop) {
		s.move("reader", "end")
		s.settle()
		st.Same(t, "it is listed", strings.Contains(lines(s.signIns()), "bot-reader"), false)
	})

	run(t, w, "no token shows, even if Polarion quotes it", func(t *testing.T, s shop) {
		log := st.Must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
		defer log.Close()
		s.Options.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		s.Restart()
		token := s.Polarion.Token("service")
		setSecret("service", token)
		s.Polarion.Inject(standin.Fault{Path: "/users/bot-tester", Status: http.StatusBadRequest, Detail: "Bearer " + token, Times: -1})
		s.move("tester", "end")
		for where, text := range map[string]string{
			"the status": s.stuck().Problem + string(st.Must(json.Marshal(s.status()))(t)),
			"the error":  s.failedSetup(wire.Setup{}),
			"the ledger": string(st.Must(json.Marshal(s.Ledger(wire.LedgerFilter{})))(t)),
			"the log":    string(st.Must(os.ReadFile(log.Name()))(t)),
		} {
			st.Mentions(t, text, "Bearer [masked]")
			st.Same(t, "the token is in "+where, strings.Contains(text, token), false)
		}
	})

	run(t, w, "says when there is no Polarion", func(t *testing.T, s shop) {
		s.settle() // or the job that was stuck may write in the middle of this
		s.Prune(s.Team("polarion: {url", "#"))
		st.Same(t, "the status", st.Answer(s.Admin.PolarionStatus(t.Context())), "422")
		s.refusesSetup(wire.Setup{}, "422", "no polarion section")
	})
}
