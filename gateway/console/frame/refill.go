package frame

import (
	"bytes"
	"cmp"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"remit/gateway/console/dom"
)

// pageField names the page that a form is on, when the address bar no longer does.
const pageField = "_page"

// formField has a form's id, for one that may lose the button that sent it.
const formField = "_form"

// A sentForm is a form as a browser sent it.
type sentForm struct {
	method, path string
	values       url.Values
	prose        []string
	problem      *problem
}

// refill puts what was sent back into a rendered page, so that no template need do it.
func (v *Visit) refill(page *bytes.Buffer) error {
	doc, err := html.Parse(page)
	if err != nil {
		return err
	}
	form := v.sent.find(doc)
	var controls []*html.Node
	if form != nil {
		// Hidden fields say which version is being decided, which must be the one now shown,
		// unless it is the one that what was typed was based on.
		controls = slices.DeleteFunc(dom.All(form, "input", "textarea", "select"), func(n *html.Node) bool {
			return dom.Get(n, "type") == "hidden" && !dom.Has(n, "data-basis") || dom.Has(n, "disabled")
		})
		v.sent.fill(slices.DeleteFunc(slices.Clone(controls), isSecret))
		dom.Toggle(form, "data-typed", true) // a live update is to leave it alone
	}
	if v.sent.problem != nil {
		if err := v.explain(doc, form, controls); err != nil {
			return err
		}
	}
	for _, form := range dom.All(doc, "form") {
		if dom.Get(form, "method") == "post" {
			form.AppendChild(&html.Node{Type: html.ElementNode, Data: "input", Attr: []html.Attribute{
				{Key: "type", Val: "hidden"}, {Key: "name", Val: pageField}, {Key: "value", Val: v.address},
			}})
		}
	}
	return html.Render(page, doc)
}

// fill also brings each text area that was written in into view, with what the page had there as data-was.
func (s *sentForm) fill(controls []*html.Node) {
	for _, n := range controls {
		if name := dom.Get(n, "name"); n.Data == "textarea" && s.values.Has(name) && typed(s.values.Get(name)) != dom.Text(n) {
			dom.Set(n, "data-was", dom.Text(n))
			unfold(n)
		}
	}
	dom.Fill(controls, s.values)
}

func unfold(n *html.Node) {
	for around := range n.Ancestors() {
		if around.Data == "details" {
			dom.Toggle(around, "open", true)
		}
	}
}

func isSecret(n *html.Node) bool {
	return dom.Get(n, "type") == "password" || dom.Has(n, "data-secret")
}

// find returns the form that was sent. Of several with its action, it is the one whose hidden fields agree most.
func (s *sentForm) find(doc *html.Node) (best *html.Node) {
	most := -1
	for _, form := range dom.All(doc, "form") {
		if cmp.Or(dom.Get(form, "method"), "get") != s.method || !s.canBeFrom(form) {
			continue
		}
		agree := 0
		for _, input := range dom.All(form, "input") {
			if dom.Get(input, "type") == "hidden" && slices.Contains(s.values[dom.Get(input, "name")], dom.Get(input, "value")) {
				agree++
			}
		}
		if agree > most {
			best, most = form, agree
		}
	}
	return best
}

func (s *sentForm) canBeFrom(form *html.Node) bool {
	leadsHere := func(action string) bool {
		to, err := url.Parse(action)
		return err == nil && to.Path == s.path
	}
	named := s.values.Has(formField) && s.values.Get(formField) == dom.Get(form, "id")
	return named || leadsHere(cmp.Or(dom.Get(form, "action"), s.path)) ||
		slices.ContainsFunc(dom.All(form, "button"), func(b *html.Node) bool { return leadsHere(dom.Get(b, "formaction")) })
}

// explain puts the problem beside its field, or else at the top of its form, or else of the page.
func (v *Visit) explain(doc, form *html.Node, controls []*html.Node) error {
	p, name := *v.sent.problem, "alert"
	parent := cmp.Or(form, dom.All(doc, "main")[0])
	before := parent.FirstChild
	if form != nil {
		p.Prose = nil
	}
	if i := slices.IndexFunc(controls, func(n *html.Node) bool { return p.field != "" && dom.Get(n, "name") == p.field }); i >= 0 {
		control := controls[i]
		dom.Set(control, "aria-invalid", "true")
		dom.Set(control, "aria-describedby", strings.TrimSpace("form-problem "+dom.Get(control, "aria-describedby")))
		dom.Toggle(control, "autofocus", true)
		after := cmp.Or(dom.Closest(control, "label"), control)
		name, parent, before = "field-error", after.Parent, after.NextSibling
	}
	var markup strings.Builder
	if err := v.view.ExecuteTemplate(&markup, name, p); err != nil {
		return err
	}
	message := &html.Node{Type: html.RawNode, Data: markup.String()}
	parent.InsertBefore(message, before)
	unfold(message)
	return nil
}
