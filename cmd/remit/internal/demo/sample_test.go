package demo

import (
	"bytes"
	"image/png"
	"net/http"
	"regexp"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/server/servertest"
	"remit/polarion"
	"remit/polarion/livedoc"
)

// Polarion takes any option, role or target, so a slip in the sample would load.
func TestTheSampleFitsTheProjectsConfiguration(t *testing.T) {
	d := startDemo(t, t.TempDir())
	d.wantSignedIn()
	ctx, pu := t.Context(), d.pu()
	content := servertest.Must(readSample[project]("project.yaml"))(t)
	types := map[string]string{}
	for _, it := range content.Items {
		types[it.ID] = it.Type
	}
	for _, id := range itemID.FindAllString(read(t, "sample/project.yaml")+read(t, "sample/tracker.yaml"), -1) {
		if types[id] == "" {
			t.Errorf("the sample names %s, and has no such item", id)
		}
	}
	roles := servertest.Must(pu.Enumeration(ctx, polarion.LinkRoles))(t)
	for _, it := range content.Items {
		got := servertest.Must(pu.Item(ctx, it.ID, polarion.Everything))(t)
		if author := got.Values["author"].IDs(); !slices.Equal(author, []string{it.Author}) || len(got.Steps) != len(it.Steps) || len(got.Comments) != len(it.Comments) {
			t.Errorf("%s is by %v, with %d steps and %d comments", it.ID, author, len(got.Steps), len(got.Comments))
		}
		checkOptions(t, pu, got)
		for role, targets := range it.Links {
			for _, target := range targets {
				allowed := slices.ContainsFunc(roles, func(o polarion.Option) bool { return o.ID == role && o.Links(it.Type, types[target]) })
				kept := slices.ContainsFunc(got.Links, func(l polarion.Link) bool { return l.Role == role && l.To.ID == target })
				if !allowed || !kept {
					t.Errorf("%s %s %s: allowed %t, kept %t", it.ID, role, target, allowed, kept)
				}
			}
		}
	}
}

func checkOptions(t *testing.T, pu polarion.Project, it *polarion.Item) {
	for _, f := range servertest.Must(pu.FieldsOfType(t.Context(), it.Type))(t) {
		value, set := it.Values[f.ID]
		if !set || f.Kind != polarion.KindEnumeration {
			continue
		}
		chosen, many := polarion.As[[]string](value)
		if !many {
			chosen = []string{value.String()}
		}
		options := servertest.Must(pu.OptionsOfType(t.Context(), it.Type, f.ID))(t)
		for _, id := range chosen {
			if !slices.ContainsFunc(options, func(o polarion.Option) bool { return o.ID == id }) {
				t.Errorf("%s: %q is no option of %s", it.ID, id, f.ID)
			}
		}
	}
}

func TestEachChapterHasItsItemsInOrder(t *testing.T) {
	pu := startDemo(t, t.TempDir()).pu()
	for _, d := range servertest.Must(readSample[project]("project.yaml"))(t).Documents {
		want := []string{d.Title}
		for _, chapter := range d.Chapters {
			want = append(append(want, chapter.Heading), chapter.Items...)
		}
		var got []string
		for _, part := range livedoc.Parse(servertest.Must(pu.Document(t.Context(), d.name()))(t).Body).Parts {
			switch part.Kind {
			case livedoc.Heading:
				got = append(got, servertest.Must(pu.Item(t.Context(), part.Item, polarion.Summary))(t).Title)
			case livedoc.Item:
				got = append(got, part.Item)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has\n%q, want\n%q", d.name(), got, want)
		}
	}
}

func TestEachAgentWritesAsItsOwnUserAndOnlyTheDesignerAddsImages(t *testing.T) {
	d := startDemo(t, t.TempDir())
	for name, withImages := range map[string]bool{"analyst": false, "tester": false, "designer": true} {
		agent := d.agent(name)
		id := newItem(agent, "design")
		agent.Expect("ran", "comment", `{"id": "`+id+`", "text": "A first sketch."}`)
		handle := regexp.MustCompile(`img-\w+`).FindString(agent.Expect("ran", "tracker__render_display", `{"rate": 2.5}`).Body)
		verdict := agent.Call("add_image", `{"id": "`+id+`", "image": "`+handle+`"}`).Verdict()

		got := servertest.Must(d.pu().Item(t.Context(), id, polarion.Everything))(t)
		if author := got.Values["author"].IDs(); !slices.Equal(author, []string{"bot-" + name}) || len(got.Comments) != 1 {
			t.Errorf("the item of %s is by %v, and has %d comments", name, author, len(got.Comments))
		}
		if slices.Contains(agent.Tools(), "set_images") != withImages || (len(got.Attachments) == 1) != withImages {
			t.Errorf("%s: add_image: %s; %d attachments; offered %v", name, verdict, len(got.Attachments), agent.Tools())
		}
	}
}

func TestTheTrackerShowsEachPolicy(t *testing.T) {
	d := startDemo(t, t.TempDir())
	tester := d.agent("tester")
	d.approve(tester.Hold("tracker__create_issue", `{"repo": "pump/ui", "title": "The light flickers"}`))
	tester.Expect("refuse connection.block", "tracker__delete_repo", `{"repo": "pump/ui"}`)
	tester.Expect("refuse scope.outside", "tracker__list_issues", `{"repo": "pump/billing"}`)
	tester.Expect("error: pump/ui has no issue 3", "tracker__get_issue", `{"repo": "pump/ui", "number": 3}`)
	wantIn(t, tester.Expect("ran", "tracker__list_issues", `{"repo": "pump/ui"}`).Text(), "#1 Decimal point", "#2 The light flickers")
	if status, _ := get(t, trackerURL(d.systems.address)); status != http.StatusUnauthorized {
		t.Errorf("without its token, the tracker answers %d", status)
	}

	// It was the gateway that blocked this, and not the tracker.
	team := d.team()
	team.Connections[0].Tools["delete_repo"] = team.Connections[0].Tools["create_issue"]
	d.apply(string(servertest.Must(team.YAML())(t)))
	d.approve(tester.Hold("tracker__delete_repo", `{"repo": "pump/ui"}`))
	tester.Expect("error: the sample tracker has no repository", "tracker__list_issues", `{"repo": "pump/ui"}`)
}

func TestTheDisplayIsAnImageOfItsArguments(t *testing.T) {
	designer := startDemo(t, t.TempDir()).agent("designer")
	seen := map[string]string{}
	for _, args := range []string{`{}`, `{"rate": 2.5}`, `{"rate": 25}`, `{"rate": 25, "alarm": true}`, `{"rate": 999}`} {
		var reply struct {
			Result struct {
				Content []struct {
					Data []byte `json:"data"`
				} `json:"content"`
			} `json:"result"`
		}
		if err := json.Unmarshal([]byte(designer.Expect("ran", "tracker__render_display", args).Body), &reply); err != nil {
			t.Fatal(err)
		}
		image := reply.Result.Content[1].Data
		servertest.Must(png.Decode(bytes.NewReader(image)))(t)
		if other, same := seen[string(image)]; same {
			t.Errorf("%s and %s look the same", args, other)
		}
		seen[string(image)] = args
	}
	designer.Expect("error: the pump's rates go from 0 to 999", "tracker__render_display", `{"rate": 1000}`)
}
