package consoletest

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"remit/gateway/console/dom"
	st "remit/gateway/server/servertest"
)

// Page is a response, or a part of one. Selectors are those of CSS.
type Page struct {
	Status int
	Header http.Header
	Path   string // after redirects, with the query
	Body   string

	client *Client
	root   *html.Node
}

// All returns the elements that a selector finds.
func (p *Page) All(selector string) []*html.Node {
	p.client.t.Helper()
	return cascadia.QueryAll(p.root, st.Must(cascadia.ParseGroup(selector))(p.client.t))
}

// In narrows the page to the first element that a selector finds, and ends the test if there is none.
func (p *Page) In(selector string) *Page {
	p.client.t.Helper()
	found := p.All(selector)
	if len(found) == 0 {
		p.client.t.Fatalf("%s has no %s: %s", p.Path, selector, p.Text())
	}
	part := *p
	part.root = found[0]
	return &part
}

// Text returns the page's text, with each run of white space as one space.
func (p *Page) Text() string { return words(p.root) }

// Attr returns an attribute of the element that [Page.In] found.
func (p *Page) Attr(name string) string { return dom.Get(p.root, name) }

func words(n *html.Node) string { return strings.Join(strings.Fields(dom.Text(n)), " ") }

// Is ends the test unless the response has that status.
func (p *Page) Is(status int) *Page {
	p.client.t.Helper()
	if p.Status != status {
		p.client.t.Fatalf("%s: got status %d, want %d: %s", p.Path, p.Status, status, cmp.Or(p.Text(), p.Body))
	}
	return p
}

// Shows ends the test unless the page's text has each of the parts.
func (p *Page) Shows(parts ...string) *Page {
	p.client.t.Helper()
	st.Mentions(p.client.t, p.Text(), parts...)
	return p
}

// Lacks ends the test if the page's text has any of the parts.
func (p *Page) Lacks(parts ...string) *Page {
	p.client.t.Helper()
	for _, part := range parts {
		if strings.Contains(p.Text(), part) {
			p.client.t.Fatalf("%s shows %q: %s", p.Path, part, p.Text())
		}
	}
	return p
}

// Follow follows the link with that text.
func (p *Page) Follow(label string) *Page {
	p.client.t.Helper()
	return p.client.send(http.MethodGet, p.resolve(dom.Get(p.labelled("a[href]", label), "href")).RequestURI(), nil, p.Path)
}

// Submit fills in the form of the button with that text, and presses the button. Fields are
// names and values in turn. Repeat a name to tick several boxes, and give "" to tick none.
func (p *Page) Submit(label string, fields ...string) *Page {
	t := p.client.t
	t.Helper()
	button := p.labelled("form button:not([type=button]):not([disabled])", label)
	form := dom.Closest(button, "form")
	controls := slices.DeleteFunc(dom.All(form, "input", "textarea", "select"), func(n *html.Node) bool {
		return dom.Has(n, "disabled") || dom.Get(n, "name") == ""
	})
	typed := url.Values{}
	for field := range slices.Chunk(fields, 2) {
		typed.Add(field[0], field[1])
	}
	dom.Fill(slices.DeleteFunc(slices.Clone(controls), func(n *html.Node) bool {
		return !typed.Has(dom.Get(n, "name")) || dom.Get(n, "type") == "hidden"
	}), typed)
	sent := valuesOf(append(controls, button))
	for field := range slices.Chunk(fields, 2) {
		if !slices.Contains(sent[field[0]], withCRLF(field[1])) && field[1] != "" {
			t.Fatalf("the form of %q has nowhere to put %s=%q", label, field[0], field[1])
		}
	}
	to := p.resolve(cmp.Or(dom.Get(button, "formaction"), dom.Get(form, "action")))
	if dom.Get(form, "method") == "post" {
		return p.client.send(http.MethodPost, to.RequestURI(), sent, p.Path)
	}
	to.RawQuery = sent.Encode()
	return p.client.send(http.MethodGet, to.RequestURI(), nil, p.Path)
}

func (p *Page) labelled(selector, label string) *html.Node {
	p.client.t.Helper()
	found := slices.DeleteFunc(p.All(selector), func(n *html.Node) bool { return words(n) != label })
	if len(found) != 1 {
		p.client.t.Fatalf("%s has %d of %q, want one (In narrows a page): %s", p.Path, len(found), label, p.Text())
	}
	return found[0]
}

func (p *Page) resolve(address string) *url.URL {
	return st.Must(st.Must(url.Parse(p.Path))(p.client.t).Parse(address))(p.client.t)
}

func withCRLF(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }

// valuesOf returns what a browser sends for the controls.
func valuesOf(controls []*html.Node) url.Values {
	values := url.Values{}
	for _, n := range controls {
		switch name, kind := dom.Get(n, "name"), dom.Get(n, "type"); {
		case name == "":
		case n.Data == "select":
			for _, option := range chosen(n) {
				values.Add(name, dom.Choice(option))
			}
		case n.Data == "textarea":
			values.Add(name, withCRLF(dom.Text(n)))
		case kind != "checkbox" && kind != "radio":
			values.Add(name, dom.Get(n, "value"))
		case dom.Has(n, "checked"):
			values.Add(name, dom.Choice(n))
		}
	}
	return values
}

func chosen(list *html.Node) []*html.Node {
	options := dom.All(list, "option")
	selected := slices.DeleteFunc(slices.Clone(options), func(n *html.Node) bool { return !dom.Has(n, "selected") })
	if len(selected) == 0 && !dom.Has(list, "multiple") {
		return options[:min(len(options), 1)]
	}
	return selected
}

// checkMarkup fails the test for what the content policy would block, or would break live updates or a screen reader.
func (p *Page) checkMarkup() {
	t := p.client.t
	t.Helper()
	for _, n := range p.All(`style, [style], script:not([src]), [src^="http"], [src^="//"], link[href^="http"], [data-live]:not([id]), [data-decision]:not([id])`) {
		t.Errorf("%s: <%s %v> is inline, from another host, or live without an id", p.Path, n.Data, n.Attr)
	}
	seen := map[string]bool{}
	for _, n := range p.All("*") {
		if id := dom.Get(n, "id"); id != "" && seen[id] {
			t.Errorf("%s has the id %q twice", p.Path, id)
		}
		seen[dom.Get(n, "id")] = true
		if slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return strings.HasPrefix(a.Key, "on") }) {
			t.Errorf("%s: <%s %v> has inline script", p.Path, n.Data, n.Attr)
		}
	}
	labels := p.All("label[for]")
	for _, n := range p.All("input:not([type=hidden]), select, textarea") {
		named := slices.ContainsFunc(labels, func(label *html.Node) bool { return dom.Get(label, "for") == dom.Get(n, "id") })
		if !named && dom.Closest(n, "label") == nil && !dom.Has(n, "aria-label") && !dom.Has(n, "aria-labelledby") {
			t.Errorf("%s: the field %q has no label", p.Path, dom.Get(n, "name"))
		}
	}
}
