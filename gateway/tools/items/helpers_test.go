package items_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/livedoc"
	"remit/polarion/standin"
)

var mentions = servertest.Mentions

// A shop is a workshop with the steps that these tests take again and again.
type shop struct {
	*servertest.Workshop
	t     testing.TB
	names int
}

func open(t *testing.T, opts standin.Options) *shop {
	t.Helper()
	t.Parallel()
	return &shop{Workshop: servertest.StartWorkshop(t, opts), t: t}
}

func (s *shop) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// args fills in a template whose %s are given as JSON strings.
func args(template string, texts ...string) string {
	quoted := make([]any, len(texts))
	for i, text := range texts {
		quoted[i], _ = json.Marshal(text)
	}
	return fmt.Sprintf(template, quoted...)
}

// run has the analyst make a call that must succeed, and returns its text.
func (s *shop) run(tool, template string, texts ...string) string {
	s.t.Helper()
	return s.Analyst.Expect("ran", tool, args(template, texts...)).Text()
}

// fails has the analyst make a call that must be an error and write nothing, and returns its text.
func (s *shop) fails(tool, template string, texts ...string) string {
	s.t.Helper()
	return s.inert("error", tool, template, texts...).Text()
}

// inert has the analyst make a call that must get that verdict, and write nothing.
func (s *shop) inert(verdict, tool, template string, texts ...string) *servertest.Reply {
	s.t.Helper()
	before := s.writes()
	reply := s.Analyst.Expect(verdict, tool, args(template, texts...))
	if after := s.writes(); !slices.Equal(after, before) {
		s.t.Fatalf("%s %s wrote %v", tool, args(template, texts...), after[len(before):])
	}
	return reply
}

// writes returns what bot users have asked Polarion to change.
func (s *shop) writes() (writes []string) {
	for _, r := range s.Polarion.Requests() {
		if r.Method != http.MethodGet && strings.HasPrefix(r.User, "bot-") {
			writes = append(writes, r.User+" "+r.Method+" "+r.Path)
		}
	}
	return writes
}

var created = regexp.MustCompile(`Created (PU-\d+)`)

// make has an agent create an item.
func (s *shop) make(agent *servertest.Agent, itemType string) string {
	s.t.Helper()
	return created.FindStringSubmatch(agent.Expect("ran", "create_work_item", args(`{"type":%s,"title":"As made"}`, itemType)).Text())[1]
}

func (s *shop) newName() string {
	s.names++
	return fmt.Sprint("Document ", s.names)
}

// makeDocument has an agent create a document with a paragraph and an empty chapter.
func (s *shop) makeDocument(agent *servertest.Agent) string {
	s.t.Helper()
	name := s.newName()
	agent.Expect("ran", "create_document", args(`{"name":%s,"introduction":"As made","chapters":[{"heading":"Scope"}]}`, name))
	return "_default/" + name
}

// writeDocument has a person write a document.
func (s *shop) writeDocument(space, body string) string {
	s.t.Helper()
	d := &polarion.Document{
		DocumentName: polarion.DocumentName{Space: space, Name: s.newName()}, Title: "Specification", Type: "generic", StructureRole: "parent",
		Body: body, ItemTypes: []string{"requirement", "testcase"},
	}
	s.must(s.PU.CreateDocument(s.t.Context(), d))
	return d.String()
}

const plainBody = `<h1>Specification</h1><p id="polarion_1">As made</p><h2>Scope</h2>`

func nameOf(document string) polarion.DocumentName {
	name, _ := polarion.ParseDocumentName(document)
	return name
}

func (s *shop) body(document string) string {
	s.t.Helper()
	return servertest.Must(s.PU.Document(s.t.Context(), nameOf(document)))(s.t).Body
}

func (s *shop) parts(document string) []livedoc.Part { return livedoc.Parse(s.body(document)).Parts }

// outline returns a document's parts as the titles of headings, the ids of items and the HTML inside the rest.
func (s *shop) outline(document string) string {
	s.t.Helper()
	var parts []string
	for _, p := range s.parts(document) {
		switch p.Kind {
		case livedoc.Heading:
			parts = append(parts, fmt.Sprintf("h%d %s", p.Level, s.Item(p.Item).Title))
		case livedoc.Item:
			parts = append(parts, p.Item)
		default:
			parts = append(parts, p.HTML[strings.Index(p.HTML, ">")+1:strings.LastIndex(p.HTML, "<")])
		}
	}
	return strings.Join(parts, " | ")
}

// edit has a person set a field.
func (s *shop) edit(id, field string, value polarion.Value) {
	s.t.Helper()
	s.must(s.PU.Update(s.t.Context(), id, polarion.Values{field: value}))
}

// html returns a text field as Polarion has it.
func (s *shop) html(id, field string) string {
	s.t.Helper()
	text, _ := polarion.As[polarion.Text](s.Item(id).Values[field])
	return text.Value
}

// decide approves a held call, and ends the test unless it then has that status.
func (s *shop) decide(id, status string) wire.Held {
	s.t.Helper()
	held := servertest.Must(s.Approve(s.Lead, id))(s.t)
	if held.Status != status {
		s.t.Fatalf("the approved call is %s (%s), want %s", held.Status, held.Note, status)
	}
	return held
}

// owns reports whether the analyst may change an item without asking.
func (s *shop) owns(id string) bool {
	s.t.Helper()
	return s.Analyst.Call("update_fields", args(`{"id":%s,"fields":{"component":%s}}`, id, s.newName())).Verdict() == "ran"
}

func picture(width int) []byte {
	var b bytes.Buffer
	_ = png.Encode(&b, image.NewGray(image.Rect(0, 0, width, 1)))
	return b.Bytes()
}

func imageResult(images ...[]byte) string {
	blocks := []string{`{"type":"text","text":"A screen."}`}
	for _, data := range images {
		blocks = append(blocks, fmt.Sprintf(`{"type":"image","mimeType":"image/png","data":%q}`, base64.StdEncoding.EncodeToString(data)))
	}
	return `{"content":[` + strings.Join(blocks, ",") + `]}`
}

var handles = regexp.MustCompile(`img-[0-9a-f]+`)

// handle has the analyst get an image from a connected system.
func (s *shop) handle(data []byte) string {
	s.t.Helper()
	s.Tracker.Handle("get_issue", func(*upstreamtest.Request) string { return imageResult(data) })
	return handles.FindString(s.Analyst.Expect("ran", "tracker__get_issue", `{}`).Body)
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in: %s", part, text)
		}
	}
}
