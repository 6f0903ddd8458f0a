package items

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"remit/gateway/alm"
	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/gateway/wire"
	"remit/polarion"
)

func init() {
	register(tool{
		name: "add_hyperlink", plan: taking(planHyperlink), required: []string{"id", "url"},
		access: input.Hyperlink, kind: input.Item,
		description: "Links a work item to something in a connected system, such as an issue or a merge request, by its URL.",
		arguments: `"id": ` + anItem + `, "url": ` + aLine + `, "title": ` + aLine + `,
			"role": {"type": "string", "maxLength": 200, "description": "tracked_in, implemented_in, verified_by or other, the default."}`,
	})
}

type hyperlinking struct {
	ID    string `json:"id"`
	URL   string `json:"url"`
	Role  string `json:"role"`
	Title string `json:"title"`
}

func planHyperlink(ctx context.Context, c *call, args hyperlinking) (work, error) {
	c.enumeration(ctx, polarion.HyperlinkRoles)
	it, err := c.item(ctx, input.Hyperlink, polarion.Fields, args.ID)
	if err != nil {
		return nil, err
	}
	link := polarion.Hyperlink{URI: args.URL, Role: cmp.Or(args.Role, alm.RoleOther), Title: plain.Collapse(args.Title)}
	if err := cmp.Or(checkURL(link.URI), checkText("title", link.Title)); err != nil {
		return nil, err
	}
	if err := c.checkOption(ctx, "a hyperlink role in "+c.project.ID, link.Role, polarion.HyperlinkRoles); err != nil {
		return nil, err
	}
	old, readable := polarion.As[[]polarion.Hyperlink](it.Values[hyperlinksField])
	if !readable && it.Values[hyperlinksField].JSON != nil { // the list is written whole, so what is there would be lost
		return nil, mistaken("the hyperlinks of %s are in a form that Remit cannot read; ask a person to add this one", it.ID)
	}
	if hasHyperlinks(it.Item, link) {
		return c.nothingToDo("%s has this hyperlink already.", it.ID), nil
	}
	all := slices.Concat(old, []polarion.Hyperlink{link})
	value := polarion.ValueOf(all)
	c.willChange(wire.Change{Target: it.ID, Field: "hyperlink", New: showHyperlink(link), OldExact: exact(it.Values[hyperlinksField]), NewExact: exact(value)})
	return func(ctx context.Context) (string, error) {
		return "", c.apply(ctx, it, write{
			send: func() error { return c.project.Update(ctx, it.ID, polarion.Values{hyperlinksField: value}) },
			kept: func(after *polarion.Item) error {
				if !hasHyperlinks(after, all...) || len(hyperlinksOf(after)) != len(all) {
					return notKept("%s has other hyperlinks; read the item to see them", it.ID)
				}
				return nil
			},
			fields: []string{hyperlinksField}, done: fmt.Sprintf("Added a hyperlink to %s.", it.ID),
		})
	}, nil
}

// checkURL lets through only what is safe for a person to click.
func checkURL(address string) error {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.ContainsFunc(address, unicode.IsSpace):
		return mistaken("url must be a whole http or https address without blanks, not %.100q", address)
	case u.User != nil:
		return mistaken("url may not hold a user name or a password")
	default:
		return checkText("url", address)
	}
}

func hyperlinksOf(it *polarion.Item) []polarion.Hyperlink {
	links, _ := polarion.As[[]polarion.Hyperlink](it.Values[hyperlinksField])
	return links
}

func hasHyperlinks(it *polarion.Item, links ...polarion.Hyperlink) bool {
	key := func(l polarion.Hyperlink) string { return l.Role + " " + l.URI }
	present := each(hyperlinksOf(it), key)
	return !slices.ContainsFunc(links, func(l polarion.Hyperlink) bool { return !slices.Contains(present, key(l)) })
}

func showHyperlink(l polarion.Hyperlink) string {
	return plain.Collapse(l.Role + ": " + l.URI + " " + l.Title)
}
