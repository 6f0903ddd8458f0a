package items

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/provenance"
	"remit/polarion"
)

func init() {
	register(tool{
		name: "read_work_item", readOnly: true, plan: taking(planRead), required: []string{"ids"},
		access: input.Read, kind: input.Item,
		description: "Reads up to 10 Polarion work items in full: text, fields, test steps, screens, links in and out, reviews and the latest comments.",
		arguments:   `"ids": {"type": "array", "minItems": 1, "maxItems": 10, "items": ` + anItem + `}, "comments": ` + howManyComments,
	})
}

type reading struct {
	IDs      []string `json:"ids"`
	Comments int      `json:"comments"`
}

func planRead(_ context.Context, c *call, args reading) (work, error) {
	if err := c.checkLocal(input.Read, args.IDs...); err != nil {
		return nil, err
	}
	ids := polarion.Lacking(nil, args.IDs, itself)
	for _, id := range ids {
		c.touch(c.about(input.Read, &polarion.Item{ID: id}))
	}
	return func(ctx context.Context) (string, error) {
		found, err := c.project.Items(ctx, ids, polarion.Everything)
		if err != nil {
			return "", err
		} else if len(found) == 0 {
			return "", c.checkFound(ids, found)
		}
		hidden := c.hiddenItems(ctx, slices.Collect(maps.Values(found)))
		maps.DeleteFunc(found, func(id string, _ *polarion.Item) bool { return hidden[id] != "" })
		linked, err := c.linkedTo(ctx, found)
		if err != nil {
			return "", err
		}
		var s sheet
		for _, id := range ids {
			switch it := found[id]; {
			case hidden[id] != "":
				s.line("%s is withheld: %s.\n", id, hidden[id])
			case it == nil:
				s.line("There is no work item %.100q in %s.\n", id, c.project.ID)
			default:
				made, err := c.makerOf(ctx, it)
				if err != nil {
					return "", err
				}
				s.line("%s\n", c.showItem(it, made, linked, cmp.Or(args.Comments, defaultComments)))
			}
		}
		return s.text(), nil
	}, nil
}

// makerOf says whose an item is that was read out of turn. If it differs from
// the record, a write may be under way, so only a read in turn can tell.
func (c *call) makerOf(ctx context.Context, it *polarion.Item) (provenance.Made, error) {
	made, err := provenance.Get(c.g.Store, c.object(it.ID))
	if err != nil || !made.Intact() || made.Content == contentOf(it).digest() {
		return made, err
	}
	defer c.turn.end()
	again, err := c.item(ctx, input.Read, contentDetail, it.ID)
	if err != nil {
		return made, err
	}
	return again.made, nil
}

// maxLinks is how many links into an item are shown. A search finds the rest.
const maxLinks = 40

func otherEnd(it *polarion.Item, project string, l polarion.Link) polarion.ItemRef {
	if l.From == (polarion.ItemRef{Project: project, ID: it.ID}) {
		return l.To
	}
	return l.From
}

// linkedTo returns the items at the other ends of links, as far as the agent may read them.
func (c *call) linkedTo(ctx context.Context, items map[string]*polarion.Item) (map[string]*polarion.Item, error) {
	var ids []string
	for _, it := range items {
		for _, l := range slices.Concat(it.Links, it.Backlinks[:min(len(it.Backlinks), maxLinks)]) {
			if end := otherEnd(it, c.project.ID, l); end.Project == c.project.ID && items[end.ID] == nil {
				ids = append(ids, end.ID)
			}
		}
	}
	linked, err := c.project.ReadableItems(ctx, ids, polarion.Summary)
	if err != nil {
		return nil, err
	}
	for id := range c.hiddenItems(ctx, slices.Collect(maps.Values(linked))) {
		delete(linked, id)
	}
	maps.Copy(linked, items)
	return linked, nil
}

// shownApart fields have a place of their own in showItem.
var shownApart = []string{"type", titleField, statusField, descriptionField, documentField, hyperlinksField}

func (c *call) showItem(it *polarion.Item, made provenance.Made, linked map[string]*polarion.Item, comments int) string {
	var s sheet
	s.line("# %s", summary(it))
	s.entry("whose", c.whose(made))
	if it.Document != (polarion.DocumentName{}) {
		s.entry("document", strings.TrimSuffix(it.Document.String()+", at "+it.Values["outlineNumber"].String(), ", at "))
	}
	s.entry("updated", it.Values["updated"].String())
	for _, field := range slices.Sorted(maps.Keys(it.Values)) {
		if !slices.Contains(incidental, field) && !slices.Contains(shownApart, field) {
			s.entry(field, show(field, it.Values[field]))
		}
	}
	s.entry(descriptionField, show(descriptionField, it.Values[descriptionField]))
	s.block("test steps", showSteps(it.Steps))
	s.block("links out", c.showLinks(it, it.Links, linked))
	backlinks := c.showLinks(it, it.Backlinks[:min(len(it.Backlinks), maxLinks)], linked)
	if more := len(it.Backlinks) - maxLinks; more > 0 {
		backlinks += fmt.Sprintf("\n(%d more; query_work_items finds all with linkedWorkItems:%s)", more, it.ID)
	}
	s.block("links in", backlinks)
	s.block(hyperlinksField, strings.Join(each(hyperlinksOf(it), showHyperlink), "\n"))
	s.entry("attachments", strings.Join(each(it.Attachments, func(a polarion.Attachment) string { return a.ID }), ", "))
	s.entry("reviews", strings.Join(each(it.Approvals, func(a polarion.Approval) string { return a.User + " " + a.Verdict }), ", "))
	s.block("comments", showComments(it.Comments, comments))
	return s.text()
}

func (c *call) showLinks(it *polarion.Item, links []polarion.Link, linked map[string]*polarion.Item) string {
	var s sheet
	var unseen int
	for _, l := range links {
		switch end := otherEnd(it, c.project.ID, l); {
		case end.Project != c.project.ID || linked[end.ID] == nil:
			unseen++
		case end == l.To:
			s.line("%s %s", l.Role, summary(linked[end.ID]))
		default:
			s.line("%s %s this: %s", end.ID, l.Role, described(linked[end.ID]))
		}
	}
	if unseen > 0 {
		s.line("(%d that you cannot follow)", unseen)
	}
	return s.text()
}
