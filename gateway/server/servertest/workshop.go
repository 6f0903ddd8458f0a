package servertest

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"remit/gateway/server"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

// Workshop is a gateway whose agents work in the project PU of a Polarion
// stand-in, which also has the projects HR and POOL. All start empty.
type Workshop struct {
	*Office
	Polarion    *standin.Server
	PolarionURL string
	Tester      *Agent           // has the same tools as the analyst
	PU          polarion.Project // as the person "author" has it

	server *polarion.Server
}

const workshopTeam = `polarion: {url: POLARION, secret: service, pool: POOL, step_columns: [step, description, expectedResult]}
people:
  - {id: lead, polarion_user: lead, projects: [PU]}
  - {id: auditor, roles: [auditor]}
skills:
  - {id: engineering, approved: true, tools: [create_work_item, comment, add_image, set_images]}
connections:
  - {id: tracker, url: TRACKER, tools: {get_issue: read}}
agents:
  - {id: analyst, role: Requirements engineer, skills: [engineering], connections: [tracker], polarion: {user: bot-analyst, secret: bot-analyst}}
  - {id: tester, role: Test engineer, skills: [engineering], connections: [tracker], polarion: {user: bot-tester, secret: bot-tester}}
  - {id: reader, connections: [tracker], polarion: {user: bot-reader, secret: bot-reader}}
engagements:
  - {agent: analyst, project: PU, supervisor: lead, calls_per_minute: 100000, connections: {tracker: {}}}
  - {agent: tester, project: PU, supervisor: lead, connections: {tracker: {}}}
  - {agent: reader, project: PU, supervisor: lead, connections: {tracker: {}}}
`

// StartWorkshop starts a workshop in which Polarion has been set up. Options may be zero.
func StartWorkshop(t testing.TB, opts standin.Options) *Workshop {
	t.Helper()
	w := StartBareWorkshop(t, opts)
	Must(w.Admin.SetUpPolarion(t.Context(), wire.Setup{DropLinkRules: true}))(t)
	for _, bot := range []string{"bot-analyst", "bot-tester", "bot-reader"} {
		Must(w.Admin.SetSecret(t.Context(), bot, w.Polarion.Token(bot)))(t)
	}
	return w
}

// StartBareWorkshop is [StartWorkshop] before the setup: there are no bot users yet.
func StartBareWorkshop(t testing.TB, opts standin.Options) *Workshop {
	t.Helper()
	w := &Workshop{Office: &Office{Tracker: upstreamtest.New(t, upstreamtest.Options{})}, Polarion: Must(standin.New(opts))(t)}
	w.Polarion.AddProject("PU", "Pump", "PU")
	w.Polarion.AddProject("HR", "Personnel", "HR")
	w.Polarion.AddProject("POOL", "Agent pool", "POOL")
	w.Polarion.AddUser("service", "Remit", "admin")
	w.Polarion.AddUser("author", "Author", "PU/project_user", "PU/project_approver", "HR/project_user")
	w.Polarion.AddUser("lead", "Lead", "PU/project_user", "PU/project_approver")
	web := httptest.NewServer(w.Polarion)
	t.Cleanup(web.Close)
	w.PolarionURL = web.URL + "/polarion"
	w.server = Must(polarion.New(polarion.Options{URL: w.PolarionURL, Backoff: time.Millisecond}))(t)
	t.Cleanup(w.server.Close)
	w.PU = w.As("author").Project("PU")

	w.Tracker.SetToolsQuietly(OfficeTool("get_issue", "As it was."))
	w.Gateway = Start(t, server.Options{Poll: time.Hour}) // a test polls when it wants to
	Must(w.Admin.SetSecret(t.Context(), "service", w.Polarion.Token("service")))(t)
	w.Apply(w.Team(), "tracker")
	w.Lead, w.Analyst, w.Tester = w.Person("lead"), w.Agent("analyst", "PU"), w.Agent("tester", "PU")
	return w
}

// As returns a client of the stand-in that goes round the gateway.
func (w *Workshop) As(user string) *polarion.Client { return w.server.As(w.Polarion.Token(user)) }

// Team returns the workshop's team file, with edits as for [Office.Team].
func (w *Workshop) Team(edits ...string) string {
	w.t.Helper()
	return strings.NewReplacer("POLARION", w.PolarionURL, "TRACKER", w.Tracker.URL).Replace(edited(w.t, workshopTeam, edits))
}

// Write has a person write an item in PU, and returns its id.
func (w *Workshop) Write(itemType, title, html string) string {
	w.t.Helper()
	return Must(w.PU.CreateItems(w.t.Context(), polarion.Values{
		"type": polarion.ValueOf(itemType), "title": polarion.ValueOf(title), "description": polarion.ValueOf(polarion.HTML(html)),
	}))(w.t)[0]
}

// Item returns all of an item of PU as Polarion has it.
func (w *Workshop) Item(id string) *polarion.Item {
	w.t.Helper()
	return Must(w.PU.Item(w.t.Context(), id, polarion.Everything))(w.t)
}
