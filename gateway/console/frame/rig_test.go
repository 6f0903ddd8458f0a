package frame_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/console/admin"
	"remit/gateway/console/agent"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/console/frame"
	"remit/gateway/console/records"
	"remit/gateway/console/rules"
	"remit/gateway/console/signin"
	"remit/gateway/console/team"
	"remit/gateway/ops"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestMain(m *testing.M) { ct.Main(m) }

// sample is a section with the gallery, and a live page on which real held calls are denied.
var sample = frame.Section{
	Files: os.DirFS("testdata"),
	Routes: []frame.Route{
		frame.Page("/gallery", "gallery", gallery),
		frame.Action("/gallery/settings", func(_ *frame.Visit, f struct{ Name string }) (frame.Done, error) {
			return frame.Done{}, frame.Invalid("name", "%s is taken", f.Name)
		}),
		frame.Page("/waiting/{project}", "waiting", waiting),
		frame.Page("/log/{project}", "log", waiting),
		frame.Action("/waiting/{id}/deny", func(v *frame.Visit, f denial) (frame.Done, error) {
			_, err := v.Deny(v.Context(), v.PathValue("id"), wire.Deny(f))
			return frame.Done{Notice: "Denied."}, err
		}),
	},
}

type denial struct {
	Note string `form:"note,required,prose"`
}

type exhibits struct {
	Now           time.Time
	Spent, Budget roster.USD
	Arguments     []byte
	Agents        []string
}

func gallery(v *frame.Visit) (exhibits, error) {
	v.Project = "PU"
	return exhibits{v.Gateway.Now(), 18 * roster.Dollar, 50 * roster.Dollar, []byte(st.InScope), []string{"analyst", "tester", "writer"}}, nil
}

type queue struct {
	Held     []wire.Held
	Revision string
}

func waiting(v *frame.Visit) (queue, error) {
	v.Watch(ops.Interest{Project: v.PathValue("project")})
	held, err := v.HeldCalls(v.Context(), wire.HeldFilter{Project: v.PathValue("project"), Status: "pending", Limit: 100})
	return queue{held, fmt.Sprint(v.Gateway.Roster().Revision)}, err
}

// An office is a gateway whose console has the sample section, and only the links of the real ones.
type office struct {
	*st.Office
	ops     *ops.Ops
	network *network
}

// A network stands between browsers and the console, and can fail.
type network struct {
	console http.Handler
	up      atomic.Pointer[context.Context] // ends with the next outage
}

// connect ends an outage, and returns what starts the next.
func (n *network) connect(t *testing.T) (cut func()) {
	up, cut := context.WithCancel(t.Context())
	n.up.Store(&up)
	return cut
}

func (n *network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	up := *n.up.Load()
	if up.Err() != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	defer context.AfterFunc(up, stop)()
	n.console.ServeHTTP(w, r.WithContext(ctx))
}

func open(t *testing.T) office {
	t.Parallel()
	o := office{Office: st.StartOffice(t, server.Options{})}
	o.ops = &ops.Ops{Gateway: o.Core(), Budget: o.Budget}
	sections := []frame.Section{signin.Section(signin.Options{}), sample}
	for _, s := range []frame.Section{team.Section, agent.Section, admin.Section, rules.Section, records.Section} {
		sections = append(sections, frame.Section{Title: s.Title, Links: s.Links, Files: sample.Files})
	}
	mux := http.NewServeMux()
	mux.Handle("/api/", o.Handler)
	mux.Handle("/mcp", o.Handler)
	o.network = &network{console: frame.Register(http.NewServeMux(), o.ops, frame.Options{PublicURL: o.URL, Closing: t.Context()}, signin.Identify, sections...)}
	o.network.connect(t)
	mux.Handle("/", o.network)
	o.Handler = mux
	return o
}

// hold has the analyst make a call that is held, and returns its id.
func (o office) hold(reason string) string {
	return o.Analyst.Hold("tracker__create_issue", fmt.Sprintf(`{"repo":"acme/app","title":%q,"remit_reason":%[1]q}`, reason))
}
