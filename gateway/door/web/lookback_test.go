package web_test

import (
	"fmt"
	"net/http"
	"testing"

	"remit/gateway/client"
	"remit/gateway/door/web"
	"remit/gateway/input"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestTheExampleThatHoldsWritesAfterTheWeb(t *testing.T) {
	t.Parallel()
	r := start(t, web.Options{})
	const create = "tracker__create_issue"
	trusted := []byte("docs.example.test")
	for i := range input.MaxWebsites {
		trusted = fmt.Appendf(trusted, ", h%d.example.test", i)
	}
	rules := st.StockWithExample(t, "after_web.rego", "after_web_systems: [tracker]\nafter_web_connections: []\nafter_web_trusted_hosts: ["+string(trusted)+"]")
	r.Enforce(rules)
	writer := st.NewAgent(t, r.URL, r.token)
	st.Must(r.Always(r.Lead, writer.Hold(create, st.InScope)))(t)

	r.expect("200", "GET https://docs.example.test/")
	r.expect("web.unlisted", "GET https://elsewhere.test/")
	writer.Expect("ran", create, `{"repo":"acme/app","title":"after a trusted page and a refused one"}`)

	asked, answer := make(chan struct{}), make(chan struct{})
	r.serve(func(http.ResponseWriter, *http.Request) { close(asked); <-answer })
	go func() {
		<-asked
		defer close(answer)
		if reply, err := writer.Send(t.Context(), st.CallMessage(create, st.InScope)); err != nil || reply.Verdict() != "hold site.write_after_web" {
			t.Errorf("before the page has even come: %+v (%v)", reply, err)
		}
	}()
	r.expect("200", "GET https://forum.example.test/")

	nextRun := func() {
		r.token = st.Must(client.New(r.URL, r.RunnerToken()).Lease(t.Context(), wire.LeaseRequest{Harnesses: []string{"builtin"}, Seconds: 50}))(t).Token
		writer = st.NewAgent(t, r.URL, r.token)
	}
	r.Restart() // which ends the run
	r.Enforce(rules)
	nextRun()
	id := writer.Expect("hold site.write_after_web", create, st.InScope).Result.Meta.Decision.HeldID
	writer.Expect("ran", "tracker__get_issue", st.InScope)
	r.Ran(3)
	st.Same(t, "once a person has checked it", st.Must(r.Approve(r.Lead, id))(t).Status, "done")
	r.Ran(4)

	r.reset()
	r.Assign("writer", "Read widely")
	nextRun()
	visit := func(host string) {
		st.Same(t, host, r.post(r.token, wire.WebRequest{Method: http.MethodGet, URL: "http://" + host}).status, http.StatusOK)
	}
	for i := range input.MaxWebsites {
		visit(fmt.Sprintf("h%d.example.test", i))
	}
	writer.Expect("ran", create, st.InScope)
	visit("other.test")
	writer.Expect("hold site.write_after_web", create, st.InScope) // though every host that is listed is trusted
}
