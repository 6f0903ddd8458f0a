package reload_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"remit/gateway"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/reload"
	"remit/gateway/server"
	"remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func (s *site) rollBack(to string) {
	s.t.Helper()
	servertest.Must(s.Admin.Rollback(s.t.Context(), wire.Rollback{To: to}))(s.t)
}

func TestARollbackIsRecordedAndHoldsUntilTheSourceChanges(t *testing.T) {
	t.Parallel()
	p := folder(t)
	s := follow(t, p, edition(1), store.Options{})
	s.advance(p, 2)
	s.rollBack("")
	s.judgesBy(1)
	recorded := s.Ledger(wire.LedgerFilter{Name: gateway.OperationRollback})[0]
	servertest.Mentions(t, recorded.Actor+" "+recorded.Outcome+" "+recorded.Note, "admin done bundle "+edition(1).Digest())

	s.Restart()
	s.settle(p, edition(2))
	s.judgesBy(1)
	servertest.Same(t, "the bundle passed over", s.status().Active.Passed, edition(2).Digest())
	s.advance(p, 3, 2)
}

func TestRollbacksGoFurtherBack(t *testing.T) {
	t.Parallel()
	p := folder(t)
	s := follow(t, p, edition(1), store.Options{})
	s.advance(p, 2, 3)
	for _, n := range []int{2, 1} {
		s.rollBack("")
		s.judgesBy(n)
	}
	for _, to := range []string{"", "no such revision"} {
		servertest.Same(t, "a rollback to "+to, servertest.Answer(s.Admin.Rollback(t.Context(), wire.Rollback{To: to})), "404")
	}
	s.rollBack(edition(3).Digest()[:8])
	s.judgesBy(3)
	servertest.Same(t, "the bundle passed over, back in step with the source", s.status().Active.Passed, "")
	s.rollBack(reload.Stock)
	s.Analyst.Expect("refuse connection.block", "tracker__delete_repo", servertest.InScope)
}

func TestARollbackDoesNotLowerTheSerial(t *testing.T) {
	t.Parallel()
	p := newBundleServer(t)
	s := follow(t, p.place, edition(1), store.Options{})
	older := p.archive.Load()
	s.advance(p.place, 2)
	s.rollBack("")
	p.archive.Store(older)
	s.awaitFailure("serial 2 has been in force")
	s.advance(p.place, 2) // signed anew, which is a change
}

func TestAnOfflineRollbackNeedsNoWorkingBundle(t *testing.T) {
	t.Parallel()
	p := folder(t)
	s := follow(t, p, edition(1), store.Options{})
	// As if an upgrade had dropped something that the bundle uses.
	outdated := servertest.Must(policy.Load(edition(2)))(t)
	outdated.Files = with(edition(2), "old.rego", "package old\n\nx := gone(1)\n")
	outdated.Revision = outdated.Files.Digest()
	p.put(outdated.Files)
	s.awaitFailure("gone")
	activateAs(t, s.Core(), outdated, p.spec)
	check(t, s.Stop())
	_, err := server.Open(t.Context(), s.Options)
	servertest.Mentions(t, fmt.Sprint(err), "old.rego:3", "remit policy rollback --data")

	data := servertest.Must(store.Open(s.Options.Store))(t)
	g := servertest.Must(gateway.Open(data, gateway.Options{EvalTimeout: time.Minute}))(t)
	servertest.Must(reload.Rollback(t.Context(), g, g.Notice(ledger.Notice{Actor: "(offline)", Name: gateway.OperationRollback}), ""))(t)
	check(t, g.Close())
	check(t, data.Close())

	s.Restart()
	s.judgesBy(1)
	servertest.Same(t, "who rolled back", s.notices(gateway.OperationRollback)[0].Actor, "(offline)")
}

func TestHistorySaysWhatWasInForceWhen(t *testing.T) {
	t.Parallel()
	p := folder(t)
	s := follow(t, p, edition(1), store.Options{})
	s.Advance(time.Hour)
	s.advance(p, 2)
	s.Advance(time.Hour)
	s.rollBack("")

	var got strings.Builder
	for _, r := range servertest.Must(s.Admin.History(t.Context()))(t) {
		fmt.Fprintf(&got, "%d-%d %s %.8s %s %s\n", r.From.Hour(), r.Until.Hour(), r.Kind, r.ID, r.By, r.Route)
	}
	servertest.Same(t, "the history", got.String(), fmt.Sprintf(`9-10 bundle %.8s (gateway) policy.load
9-9 roster 1 admin roster.apply
9-0 roster 2 admin connection.accept
10-11 bundle %.8s (gateway) policy.load
11-0 bundle %.8[1]s admin policy.rollback
`, edition(1).Digest(), edition(2).Digest()))
	then := servertest.Must(s.Admin.Bundle(t.Context(), "2030-03-04 10:30"))(t)
	servertest.Same(t, "the bundle at half past ten", policy.Files(then.Files).Digest(), edition(2).Digest())
}

func TestARollbackOutlastsAnotherSpellingOfTheSource(t *testing.T) {
	t.Parallel()
	p := folder(t)
	s := follow(t, p, edition(1), store.Options{})
	s.advance(p, 2)
	s.rollBack("")
	s.Options.Policy += "/."
	s.Restart()
	s.judgesBy(1)
}

func TestAFolderThatChangedWhileStoppedIsInForceFromTheFirstCall(t *testing.T) {
	t.Parallel()
	p := folder(t)
	s := follow(t, p, edition(1), store.Options{})
	check(t, s.Stop())
	p.put(edition(2))
	s.Restart()
	s.judgesBy(2)
}
