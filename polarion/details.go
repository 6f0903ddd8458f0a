package polarion

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"
)

// An itemList is one of an item's lists, which can come with the item or from an endpoint of its own.
type itemList struct {
	detail       Detail
	relationship string
	resourceType string // "" if the ids say everything

	take  func(item *Item, ids []string, included index) bool
	fetch func(context.Context, Project, *Item) error
}

var itemLists = []itemList{
	listOf(Links, "linkedWorkItems", "linkedworkitems", "", func(item *Item, found []untyped) { item.Links = each(found, linkOf) }),
	listOf(Backlinks, "backlinkedWorkItems", "backlinkedworkitems", "", func(item *Item, found []untyped) { item.Backlinks = each(found, linkOf) }),
	listOf(Steps, "testSteps", "teststeps", "teststeps", func(item *Item, found []resource[Step]) { item.Steps = stepsOf(found) }),
	listOf(Approvals, "approvals", "approvals", "workitem_approvals", func(item *Item, found []resource[Approval]) { item.Approvals = each(found, approvalOf) }),
	listOf(Comments, "comments", "comments", "workitem_comments", func(item *Item, found []resource[Comment]) { item.Comments = commentsOf(found) }),
	listOf(Attachments, "attachments", "attachments", "workitem_attachments", func(item *Item, found []resource[Attachment]) {
		item.Attachments = each(found, attachmentOf)
	}),
}

func isList(relationship string) bool {
	return slices.ContainsFunc(itemLists, func(l itemList) bool { return l.relationship == relationship })
}

func listOf[A any](detail Detail, relationship, endpoint, resourceType string, set func(*Item, []resource[A])) itemList {
	return itemList{
		detail: detail, relationship: relationship, resourceType: resourceType,
		take: func(item *Item, ids []string, included index) bool {
			found, ok := lookUp[A](included, resourceType, ids)
			set(item, found)
			return ok
		},
		fetch: func(ctx context.Context, p Project, item *Item) error {
			r := p.item(item.ID, endpoint)
			if resourceType != "" {
				r = r.fields(resourceType, all)
			}
			found, err := getAll[resource[A]](ctx, p.client, r)
			if set(item, found); detail == Steps && errors.Is(err, ErrNotFound) {
				return nil // its type has no test steps
			}
			return err
		},
	}
}

// withDetail asks for items with those details included.
func withDetail(r request, detail Detail) request {
	if detail == Summary {
		return r.fields("workitems", basic)
	}
	r = r.fields("workitems", all).fields("documents", "status")
	include := []string{"module", "assignee"} // some servers name assignees only when they are included
	for _, l := range itemLists {
		if detail&l.detail != 0 && l.resourceType != "" {
			r, include = r.fields(l.resourceType, all), append(include, l.relationship)
		}
	}
	return r.with("include", strings.Join(include, ","))
}

// complete fills in an item from an answer, and fetches each list that the answer cut short.
func (p Project) complete(ctx context.Context, item *Item, r resource[attributes], included index, detail Detail) error {
	if err := item.fill(r, included); err != nil {
		return err
	}
	if err := p.completeValues(ctx, item, r.Relationships); err != nil {
		return err
	}
	var rest errgroup.Group
	for _, l := range itemLists {
		if detail&l.detail == 0 {
			continue
		}
		related := r.Relationships[l.relationship]
		if ids := related.ids(); related.Meta.Total > len(ids) || !l.take(item, ids, included) {
			rest.Go(func() error { return l.fetch(ctx, p, item) })
		}
	}
	if detail != Summary && item.Document != (DocumentName{}) && !included.has("documents", r.Relationships["module"].id()) {
		rest.Go(func() error {
			document, err := getOne[documentAttributes](ctx, p.client, p.document(item.Document).fields("documents", "status"))
			if item.DocumentStatus = document.Attributes.Status; errors.Is(err, ErrForbidden) {
				return nil // which is why it was not included
			}
			return err
		})
	}
	return rest.Wait()
}

// completeValues fetches the fields that name too many users or objects to come
// with the item. Writing back a part of such a list would drop the rest.
func (p Project) completeValues(ctx context.Context, item *Item, relationships map[string]relationship) error {
	for field, related := range relationships {
		if _, given := item.Values[field]; !given || related.Meta.Total <= len(related.ids()) {
			continue
		}
		named, err := getAll[identifier](ctx, p.client, p.item(item.ID, "relationships", field))
		if err != nil {
			return err
		}
		if len(named) < related.Meta.Total {
			return fmt.Errorf("%w: it gives only %d of the %d entries in %s of %s", ErrDown, len(named), related.Meta.Total, field, item.ID)
		}
		item.Values[field] = Value{JSON: toMany(named).Data, Related: true}
	}
	return nil
}

// An index holds the resources that an answer included. Polarion stops at a limit without saying so.
type index map[identifier]untyped

func indexOf(included []untyped) index {
	x := make(index, len(included))
	for _, r := range included {
		x[identifier{r.Type, r.ID}] = r
	}
	return x
}

func (x index) has(resourceType, id string) bool {
	_, ok := x[identifier{resourceType, id}]
	return ok
}

// lookUp returns resources by id, and whether all were there. Without a type, it returns the bare ids.
func lookUp[A any](x index, resourceType string, ids []string) ([]resource[A], bool) {
	found := make([]resource[A], len(ids))
	for i, id := range ids {
		if found[i].ID = id; resourceType == "" {
			continue
		}
		r, ok := x[identifier{resourceType, id}]
		if !ok || r.whole() != nil || len(r.Attributes) > 0 && json.Unmarshal(r.Attributes, &found[i].Attributes, jsontext.AllowInvalidUTF8(true)) != nil {
			return nil, false
		}
		found[i].Relationships = r.Relationships
	}
	return found, true
}

func each[T, U any](list []T, convert func(T) U) (converted []U) {
	for _, one := range list {
		converted = append(converted, convert(one))
	}
	return converted
}
