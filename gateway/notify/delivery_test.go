package notify_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/notify"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func TestANoticeIsRetriedUnderOneIDAndThenGivenUp(t *testing.T) {
	r := start(t)
	r.hook.answers(broken)
	hold(r.Analyst, "one")
	first, _ := r.after(time.Minute)
	st.Mentions(t, r.receiver("webhook:chat").Problem, "HTTP 502")
	for _, wait := range []time.Duration{10 * time.Second, 20 * time.Second, 40 * time.Second} {
		r.isSilent(wait - time.Second)
		again, letters := r.after(time.Second)
		st.Same(t, "the next attempt", fmt.Sprint(again, letters), fmt.Sprint(first, " []"))
	}
	r.Restart()
	r.hook.answers(nil)
	last, _ := r.after(80 * time.Second)
	st.Same(t, "the attempt after a restart", fmt.Sprint(last), fmt.Sprint(first))
	r.isSilent(2 * time.Hour)

	r.hook.answers(broken)
	hold(r.Agent("manager", "PU"), "two")
	r.tells(time.Minute, needsYou, "lead")
	r.tells(notify.Patience-time.Minute, needsYou, "")
	st.Same(t, "waiting within its time", r.receiver("webhook:chat").Waiting, 1)
	r.tells(time.Minute, needsYou, "")
	r.isSilent(day)
	st.Same(t, "the webhook", r.receiver("webhook:chat"), wire.Receiver{
		ID: "webhook:chat", Status: wire.ReceiverFailing, Sent: 1, GivenUp: 1, Problem: "it answered HTTP 502 Bad Gateway",
	})
}

func TestOneDeadReceiverDelaysNoOther(t *testing.T) {
	r := start(t)
	hung, release := startHook(t), make(chan struct{})
	hung.answers(func(http.ResponseWriter, *http.Request) { <-release })
	defer close(release)
	r.configure(fmt.Sprintf("{id: a-hung-one, url: %q, secret: key}", hung.url))
	r.Apply(`people: [{id: gone, email: gone@example.com, roles: [security]}]`)
	for i, left := range []string{"create_issue", "get_issue"} {
		r.Accept("tracker")
		r.Tracker.SetToolsQuietly(st.OfficeTools(st.OfficeTool(left, "Changed."))...)
		st.Must(r.Admin.Review(t.Context(), "tracker"))(t)
		st.Eventually(t, "the others have it", func() bool {
			list := fmt.Sprint(st.Must(r.Admin.Receivers(t.Context()))(t))
			return strings.Contains(list, fmt.Sprint("webhook:chat ok ", i+1)) && strings.Contains(list, fmt.Sprint("mail:security@example.com ok ", i+1))
		})
	}
	st.Same(t, "waiting for the hung one", r.receiver("webhook:a-hung-one").Sent, 0)
	st.Eventually(t, "the dead mailbox is reported", func() bool { return strings.Contains(r.receiver("mail:gone@example.com").Problem, "no such mailbox") })
}

func TestAFailedWriteRepeatsNoNotice(t *testing.T) {
	var failing atomic.Int64
	r := startQuiet(t, server.Options{Store: store.Options{Commit: func(commit func() error) error {
		if failing.Add(-1) >= 0 {
			return errors.New("the disk is full")
		}
		return commit()
	}}})
	r.Apply(fmt.Sprintf("notifications: {webhooks: [{id: chat, url: %q, secret: key}]}", r.hook.url))
	r.hook.answers(func(http.ResponseWriter, *http.Request) { failing.Store(2) })
	hold(r.Analyst, "one")
	r.tells(time.Minute, needsYou, "")
	r.isSilent(time.Hour)
}

func TestANoisyAgentCannotFloodAMailbox(t *testing.T) {
	r := start(t)
	var notices, mails int
	for i := range 12 {
		id := hold(r.Analyst, fmt.Sprint(i))
		hooked, letters := r.after(30 * time.Second)
		notices, mails = notices+len(hooked), mails+len(letters)
		r.Analyst.Expect("ran", "check_held_call", fmt.Sprintf(`{"id":%q,"withdraw":true}`, id))
	}
	st.Same(t, "notices and mails", fmt.Sprint(notices, mails), "12 10")

	hold(r.Analyst, "this one stays")
	hold(r.Agent("manager", "PU"), "and another agent's")
	_, letters := r.after(time.Minute)
	st.Same(t, "mails past the limit", len(letters), 0)
	_, letters = r.after(15 * time.Minute)
	st.Same(t, "the digest", fmt.Sprint(len(letters), " ", letters[0].subject), "1 [Remit] 2 notices")
	st.Mentions(t, letters[0].body, "analyst in PU has 1 held call", "manager in PU has 1 held call")
	r.isSilent(time.Hour)
}

func TestTheTestNoticeSaysHowEachReceiverTookIt(t *testing.T) {
	r := startQuiet(t, server.Options{})
	try := func(section string, args ...any) wire.Receiver {
		t.Helper()
		r.Apply("notifications: " + fmt.Sprintf(section, args...))
		var notice wire.TestNotice
		if strings.HasPrefix(section, "{mail") {
			notice.To = "lead"
		}
		results := st.Must(r.Admin.TestNotifications(t.Context(), notice))(t)
		st.Same(t, "receivers", len(results), 1)
		return results[0]
	}
	st.Same(t, "with no section", st.Answer(r.Admin.TestNotifications(t.Context(), wire.TestNotice{})), "422")

	for _, mode := range []string{"starttls", "tls"} {
		p := startPostOffice(t, mode)
		st.Mentions(t, try("{mail: {%s, tls: %s}}", p.settings, mode).Problem, "certificate")
		st.Same(t, "passwords sent to an unknown server", len(p.logins.take()), 0)
		st.Same(t, mode, try("{mail: {%s, tls: %s, ca: %q}}", p.settings, mode, p.ca).Problem, "")
		l := p.take()[0]
		st.Same(t, "the mail", fmt.Sprintln(l.to, l.encrypted, l.subject, l.header.Get("From"), l.header.Get("Content-Type")),
			`lead@example.com true [Remit] A test of notifications "Remit" <remit@example.com> text/plain; charset=utf-8`+"\n")
	}
	st.Mentions(t, try("{mail: {%s}}", r.post.settings).Problem, "STARTTLS")
	st.Same(t, "passwords sent to a server without STARTTLS", len(r.post.logins.take()), 0)
	st.Same(t, "to someone with no address", st.Answer(r.Admin.TestNotifications(t.Context(), wire.TestNotice{To: "silent"})), "422")

	st.Must(r.Admin.SetSecret(t.Context(), "smtp", "a-password-that-is-wrong"))(t)
	echoed := try("{mail: {%s, tls: none}}", r.post.settings).Problem
	st.Same(t, echoed, strings.Contains(echoed, "wrong password") && !strings.Contains(echoed, "that-is-wrong"), true)

	const webhook = "{webhooks: [{id: chat, url: %q, secret: %s}]}"
	st.Same(t, "a webhook", try(webhook, r.hook.url, "key").Status, wire.ReceiverOK)
	st.Same(t, "its notice", r.hook.take()[0].Type, wire.NoticeTest)
	st.Same(t, "to a person, with no mail", st.Answer(r.Admin.TestNotifications(t.Context(), wire.TestNotice{To: "lead"})), "422")
	st.Mentions(t, try(webhook, r.hook.url, "unset").Problem, "the secret unset is not set")
	st.Mentions(t, try(webhook, r.hook.url, "smtp").Problem, "not a signing key")
	st.Must(r.Admin.SetSecret(t.Context(), "short", "whsec_c2VjcmV0"))(t)
	st.Mentions(t, try(webhook, r.hook.url, "short").Problem, "at least 24 random bytes")
	elsewhere := startHook(t)
	r.hook.answers(http.RedirectHandler(elsewhere.url, http.StatusTemporaryRedirect).ServeHTTP)
	st.Mentions(t, try(webhook, r.hook.url, "key").Problem, "redirects are not followed")
	st.Same(t, "requests that were redirected", len(elsewhere.take()), 0)

	mute := st.Must(net.Listen("tcp", "127.0.0.1:0"))(t) // it takes connections, and never speaks
	defer mute.Close()
	results := st.Must(notify.New(r.Core(), notify.Options{Timeout: 50 * time.Millisecond}).Test(context.Background(), &roster.Notifications{
		Mail:     &roster.Mail{Host: "127.0.0.1", Port: portOf(mute), From: "remit@example.com"},
		Webhooks: []roster.Webhook{{ID: "mute", URL: "http://" + mute.Addr().String(), Secret: "key"}},
	}, "admin", "lead@example.com"))(t)
	st.Same(t, "hung servers", results[0].Problem+", "+results[1].Problem, "it did not answer in time, it did not answer in time")
}
