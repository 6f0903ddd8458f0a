package items_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/alm"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/server/servertest"
	"remit/gateway/tools/items"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"

	"go.yaml.in/yaml/v3"
)

func contextIn(changes []wire.Change) string {
	var shown []string
	for _, c := range changes {
		if c.Context {
			shown = append(shown, fmt.Sprintf("%s %s: %s", c.Target, c.Field, c.New))
		}
	}
	return strings.Join(shown, ", ")
}

// review approves all of a task's change set at once, and returns the statuses.
func (s *shop) review(task string) string {
	s.t.Helper()
	var decisions []wire.HeldDecision
	for _, h := range servertest.Must(s.Lead.ChangeSet(s.t.Context(), task))(s.t).Held {
		decisions = append(decisions, wire.HeldDecision{ID: h.ID, Digest: h.Digest})
	}
	var statuses []string
	for _, h := range servertest.Must(s.Lead.ReviewChanges(s.t.Context(), task, decisions...))(s.t).Held {
		statuses = append(statuses, h.Status)
	}
	return strings.Join(statuses, " ")
}

func (s *shop) producedBy(id string) (tasks string) {
	for _, l := range s.Item(id).Links {
		if l.Role == alm.RoleProducedBy {
			tasks += l.To.ID
		}
	}
	return tasks
}

func (s *shop) holdEdit(id, field, value string) {
	s.t.Helper()
	s.Analyst.Hold("update_field", args(`{"id":%s,"field":%s,"value":%s}`, id, field, value))
}

func TestAnItemIsLinkedToItsTaskWheneverThatGetsAnItem(t *testing.T) {
	s := open(t, standin.Options{})
	other := s.Assign("analyst", "Another")
	s.Settle(s.t)

	release := make(chan struct{})
	arrived := make(chan struct{})
	s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "/PU/workitems", Before: func() { close(arrived); <-release }})
	task := s.Assign("analyst", "Write")
	s.Analyst = s.Worker(task)
	<-arrived
	early := s.make(s.Analyst, "requirement")
	servertest.Same(t, "its task while that has no item", s.producedBy(early), "")
	close(release)
	s.Settle(s.t)

	item := s.Task(task).Item
	servertest.Same(t, "the early item's task", s.producedBy(early), item)
	servertest.Same(t, "it is still the agent's own", s.owns(early), true)
	servertest.Same(t, "a later item's task", s.producedBy(s.make(s.Analyst, "risk")), item)
	s.run("comment", `{"id":%s,"text":"Under way"}`, item)
	s.inert("refuse polarion.remit_item", "comment", `{"id":%s,"text":"Not mine"}`, s.Task(other).Item)
}

func TestAProjectWithoutTheLinkRoleSaysWhatToDo(t *testing.T) {
	t.Parallel()
	s := &shop{Workshop: servertest.StartBareWorkshop(t, standin.Options{Version: "2512"}), t: t}
	servertest.Must(s.Admin.SetUpPolarion(t.Context(), wire.Setup{}))(t)
	servertest.Must(s.Admin.SetSecret(t.Context(), "bot-analyst", s.Polarion.Token("bot-analyst")))(t)
	s.Analyst = s.Worker(s.Assign("analyst", "Write"))
	mentions(t, s.fails("create_work_item", `{"type":"risk","title":"New"}`), "the link role ai_produced_by", "--drop-link-rules")
}

func TestAChangeSetFollowsOnFromItself(t *testing.T) {
	s := open(t, standin.Options{})
	task := s.Assign("analyst", "Rework")
	s.Analyst = s.Worker(task)
	document := s.writeDocument("_default", plainBody)
	write := func() string { return s.Write("requirement", "Alarm", "<p>Old</p>") }
	move := func(id string) string {
		return s.Analyst.Hold("move_to_document", args(`{"ids":[%s],"document":%s}`, id, document))
	}

	id := write()
	s.holdEdit(id, "description", "First")
	s.holdEdit(id, "description", "Second")
	servertest.Same(t, "two edits of a field", s.review(task), "done done")
	mentions(t, s.html(id, "description"), "Second")

	for _, text := range []string{"First", "Second"} {
		s.Analyst.Hold("edit_document_text", args(`{"document":%s,"part":"polarion_1","text":%s}`, document, text))
	}
	servertest.Same(t, "two edits of a paragraph", s.review(task), "done done")
	mentions(t, s.outline(document), "Second")

	id = write()
	s.holdEdit(id, "title", "Occlusion alarm")
	s.holdEdit(id, "description", "New")
	servertest.Same(t, "what a move shows", contextIn(s.Show(move(id)).Changes), id+" title: Alarm, "+id+" description: Old")
	servertest.Same(t, "edits and then a move", s.review(task), "done done done")
	s.Settle(s.t)
	mentions(t, s.Item(id).Comments[2].Text.Value+s.Item(id).Comments[1].Text.Value+s.Item(id).Comments[0].Text.Value, "move_to_document by the agent analyst (document)")

	id = write()
	s.holdEdit(id, "title", "Occlusion alarm")
	move(id)
	s.edit(id, "description", polarion.ValueOf(polarion.HTML("<p>A person's</p>")))
	servertest.Same(t, "a move of what a person has rewritten", s.review(task), "done stale")

	id = write()
	s.holdEdit(id, "title", "The agent's")
	s.edit(id, "title", polarion.ValueOf("A person's"))
	s.decide(move(id), "done")
	servertest.Same(t, "an edit over a person's, which a move only showed", s.review(task), "stale")
	servertest.Same(t, "the title", s.Item(id).Title, "A person's")
}

func TestThePolicyKnowsEachTool(t *testing.T) {
	var data struct {
		Polarion []string `yaml:"polarion_tools"`
		Reading  []string `yaml:"reading_tools"`
	}
	if err := yaml.Unmarshal(servertest.Must(policy.Stock())(t).Files["stock/data.yaml"], &data); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, tool := range items.New(nil, nil, nil, "").Tools() {
		names = append(names, tool.Name)
		servertest.Same(t, tool.Name+" is known to act in Polarion", input.BuiltinNamed(tool.Name).InPolarion(), true)
		var definition struct {
			Annotations struct {
				ReadOnly bool `json:"readOnlyHint"`
			} `json:"annotations"`
		}
		if err := json.Unmarshal(servertest.Must(tool.Definition.Listed(tool.Name))(t), &definition); err != nil {
			t.Fatal(err)
		}
		servertest.Same(t, tool.Name+" only reads", definition.Annotations.ReadOnly, slices.Contains(data.Reading, tool.Name))
	}
	sorted := func(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), " ") }
	servertest.Same(t, "polarion_tools", sorted(data.Polarion), sorted(names))
}
