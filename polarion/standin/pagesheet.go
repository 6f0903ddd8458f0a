package standin

import (
	"cmp"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A sheet is what the page of an item, a document or a test run shows. Empty
// sections are left out.
type sheet struct {
	entry
	Document    *entry
	Facts       []fact // short fields
	Sections    []fact // rich text and tables
	Blocks      []block
	Links       []note
	Results     []note
	Hyperlinks  []hyperlink
	Approvals   []fact
	Attachments []file
	Comments    []remark
}

type fact struct {
	Label, Text string
	HTML        template.HTML
	Grid        grid
}

// A block is a part of a document.
type block struct {
	Level   int // of a heading
	Outline string
	Item    *entry
	HTML    template.HTML
}

// A note says something about another item.
type note struct {
	Label string
	Item  entry
	HTML  template.HTML
}

type file struct {
	Name, URL string
	Image     bool
}

type remark struct {
	Author, Time, Title string
	Reply, Resolved     bool
	HTML                template.HTML
}

func (st *state) userName(id string) string {
	if u := st.Users[id]; u != nil {
		return cmp.Or(u.Name, id)
	}
	return id
}

const pageTime = "2 Jan 2006 15:04 UTC"

func (st *state) newSheet(owner ref, r *record, e entry) *sheet {
	s := &sheet{entry: e, Facts: []fact{
		{Label: "Author", Text: st.userName(r.Author)},
		{Label: "Updated", Text: r.Updated.UTC().Format(pageTime)},
	}}
	// Like the real pages, these do not show a key that no field has.
	for _, f := range st.Projects[r.Project].schema(owner.Type, r.kind()).all() {
		if v, ok := r.Fields[f.ID]; ok && !slices.Contains([]string{"title", "type", "status"}, f.ID) {
			s.addField(owner, cmp.Or(f.Name, f.ID), v)
		}
	}
	for _, a := range r.Attachments {
		s.Attachments = append(s.Attachments, file{cmp.Or(a.Title, a.FileName), attachmentPage(owner, a.ID), a.mediaType() != binaryType})
	}
	for _, m := range r.Comments {
		s.Comments = append(s.Comments, remark{
			st.userName(m.Author), m.Created.Format(pageTime), m.Title, m.Parent != "", m.Resolved, safeHTML(owner, m.HTML),
		})
	}
	return s
}

func (s *sheet) addField(owner ref, label string, v value) {
	if t, ok := as[text](v); ok {
		s.Sections = append(s.Sections, fact{Label: label, HTML: safeHTML(owner, t.html())})
	} else if t, ok := as[table](v); ok {
		g := grid{Keys: t.Keys}
		for _, row := range t.Rows {
			g.add(owner, row.Values)
		}
		s.Sections = append(s.Sections, fact{Label: label, Grid: g})
	} else if hyperlinks, ok := as[[]hyperlink](v); ok {
		s.Hyperlinks = hyperlinks
	} else {
		s.Facts = append(s.Facts, fact{Label: label, Text: v.String()})
	}
}

func (st *state) showItem(project, id string, _ *http.Request) response {
	it := st.items[project+"/"+id]
	if it == nil {
		return missingPage(id)
	}
	s := st.newSheet(it.identity(), &it.record, it.entry("workitem", id))
	if d := st.findDocument(it.Module); d != nil {
		s.Document = new(d.entry("document", d.location()))
	}
	s.Facts, s.Links = append(s.Facts, st.refFacts(it)...), st.linkNotes(it)
	if len(it.Steps) > 0 {
		g := grid{Keys: it.Steps[0].Keys}
		for _, step := range it.Steps {
			g.add(it.identity(), step.Values)
		}
		s.Sections = append(s.Sections, fact{Label: stepsField.Name, Grid: g})
	}
	for _, a := range it.Approvals {
		s.Approvals = append(s.Approvals, fact{Label: st.userName(a.User), Text: a.Status})
	}
	return renderPage(http.StatusOK, "sheet.html", s)
}

func (st *state) refFacts(it *item) []fact {
	var facts []fact
	for _, id := range slices.Sorted(maps.Keys(it.Refs)) {
		var names []string
		for _, r := range it.Refs[id] {
			names = append(names, st.userName(r.ID))
		}
		if len(names) > 0 {
			facts = append(facts, fact{Label: cmp.Or(st.schemaOf(it).field(id).Name, id), Text: strings.Join(names, ", ")})
		}
	}
	return facts
}

func (st *state) linkNotes(it *item) []note {
	var notes []note
	p := st.Projects[it.Project]
	for _, l := range it.Links {
		notes = append(notes, note{Label: cmp.Or(p.linkRole(l.Role).Name, l.Role), Item: st.itemEntry(l.Target)})
	}
	for _, l := range st.incoming(it) {
		notes = append(notes, note{Label: cmp.Or(p.linkRole(l.Role).OppositeName, "← "+l.Role), Item: st.itemEntry(l.Source)})
	}
	return notes
}

func (st *state) showDocument(project, location string, _ *http.Request) response {
	d := st.findDocument(project + "/" + location)
	if d == nil {
		return missingPage(location)
	}
	s := st.newSheet(d.identity(), &d.record, d.entry("document", location))
	for _, n := range d.Body {
		b := block{HTML: safeHTML(d.identity(), n.HTML)}
		if n.Item != "" {
			b = block{Level: headingLevel(n.Tag), Item: new(st.itemEntry(d.itemID(n)))}
		}
		if it := st.items[d.itemID(n)]; it != nil {
			description, _ := as[text](it.Fields["description"])
			b.Outline, b.HTML = it.Outline, safeHTML(it.identity(), description.html())
		}
		s.Blocks = append(s.Blocks, b)
	}
	return renderPage(http.StatusOK, "sheet.html", s)
}

func (st *state) showRun(project, id string, _ *http.Request) response {
	p := st.Projects[project]
	if p == nil || p.Runs[id] == nil {
		return missingPage(id)
	}
	r := p.Runs[id]
	s := st.newSheet(r.identity(), &r.record, r.entry("testrun", id))
	for _, t := range r.Records {
		comment := cmp.Or(t.Comment, &text{})
		s.Results = append(s.Results, note{t.Result, st.itemEntry(t.Case), safeHTML(r.identity(), comment.html())})
	}
	return renderPage(http.StatusOK, "sheet.html", s)
}
