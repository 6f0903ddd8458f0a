package items

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/alm"
	"remit/gateway/store"
	"remit/polarion"
	"remit/polarion/richtext"
)

// Some of Polarion's own fields.
const (
	titleField       = "title"
	descriptionField = "description"
	statusField      = "status"
	documentField    = "module"
	hyperlinksField  = "hyperlinks"
	linksField       = "linkedWorkItems"
	stepsField       = "testSteps"
	approvalsField   = "approvals"
)

// incidental fields change without anyone editing the item, or are read as lists of their own.
var incidental = []string{
	"id", "project", "created", "updated", "outlineNumber", "plannedStart", "plannedEnd", "plannedIn",
	"comments", "attachments", "watches", "votes", "workRecords", "linkedRevisions", "backlinkedWorkItems",
	linksField, stepsField, approvalsField,
}

// content is what counts as an item's or a document's substance, by field. Its
// digests are stored, so a change to its form would end every agent's ownership.
type content map[string]string

// contentDetail is how much of an item [contentOf] needs.
const contentDetail = polarion.Fields | polarion.Links | polarion.Steps | polarion.Approvals

func contentOf(it *polarion.Item) content {
	c := content{}
	for field, v := range it.Values {
		if !slices.Contains(incidental, field) {
			c[field] = exact(v)
		}
	}
	c[documentField] += it.DocumentStatus // approving a document approves what is in it
	// The mirror may add the link to the task at any time.
	links := slices.DeleteFunc(slices.Clone(it.Links), func(l polarion.Link) bool { return l.Role == alm.RoleProducedBy })
	c[linksField] = strings.Join(distinct(each(links, func(l polarion.Link) string { return l.Role + "/" + l.To.Project + "/" + l.To.ID })), " ")
	c[stepsField] = exactSteps(it.Steps)
	if slices.ContainsFunc(it.Approvals, func(a polarion.Approval) bool { return a.Verdict == polarion.Approved }) {
		c[approvalsField] = polarion.Approved
	}
	// A server may give a field that was only just defined as empty or false.
	maps.DeleteFunc(c, func(_, value string) bool { return value == "" || value == "false" })
	return c
}

func (c content) digest() string {
	encoded, _ := json.Marshal(c, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // strings always encode
	return store.Digest(encoded)
}

func (c content) sameBut(fields []string, other content) bool {
	c, other = maps.Clone(c), maps.Clone(other)
	for _, field := range fields {
		delete(c, field)
		delete(other, field)
	}
	return maps.Equal(c, other)
}

// exact returns a value in one spelling, without the anchors that commenting adds to a text.
func exact(v polarion.Value) string {
	if v.Related {
		return strings.Join(distinct(v.IDs()), " ")
	}
	if text, ok := textOf(v); ok {
		return richtext.WithoutCommentAnchors(alm.HTMLOf(text))
	}
	canonical := v.JSON.Clone()
	if canonical.Format(jsontext.ReorderRawObjects(true), jsontext.AllowInvalidUTF8(true)) != nil || canonical.Kind() == 'n' {
		return ""
	}
	return string(canonical)
}

func exactSteps(steps []polarion.Step) string {
	var b strings.Builder
	for i, step := range steps {
		for column, cell := range cellsOf(step) {
			fmt.Fprintf(&b, "%d %s: %q\n", i+1, column, alm.HTMLOf(cell))
		}
	}
	return b.String()
}

func textOf(v polarion.Value) (polarion.Text, bool) {
	text, ok := polarion.As[polarion.Text](v)
	return text, ok && (text.Type == polarion.TypeHTML || text.Type == polarion.TypePlain)
}

// htmlIn returns the HTML of a text field, or "" if it is empty.
func htmlIn(v polarion.Value) string {
	text, _ := textOf(v)
	return alm.HTMLOf(text)
}
