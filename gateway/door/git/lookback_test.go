package git_test

import (
	"testing"
	"time"

	"remit/gateway/server"
	st "remit/gateway/server/servertest"
)

func TestSiteRulesSeeAFetchInThePastAndAPushAsAWrite(t *testing.T) {
	t.Parallel()
	o := st.StartOffice(t, server.Options{}) // at nine on a Monday
	r := rigOn(t, o.Gateway)
	o.Enforce(st.StockWithExample(t, "freeze.rego", `freezes: [{name: the night, zone: America/New_York, from: "22:00", until: "05:00"}]`))
	d := r.clone()
	st.Mentions(t, r.refused(d, "site.freeze", "origin", "HEAD:refs/heads/agent/fix"), "the night")

	o.Advance(time.Hour)
	st.Must(d.Try("push", "origin", "HEAD:refs/heads/agent/fix"))(t)

	o.Site(`refuse contains {"rule": "site.read", "reason": "it has read"} if { data.remit.stock.writes; input.past.read.git }`)
	r.refused(d, "site.read", "origin", "HEAD:refs/heads/agent/other")
}
