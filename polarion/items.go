package polarion

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Item is a work item. Its lists are filled in only as far as a [Detail] asked for them.
type Item struct {
	ID, Type, Title, Status string

	Values         Values       // all its fields but the lists below, from [Fields] on
	Document       DocumentName // where it lives, if anywhere
	DocumentStatus string

	Links, Backlinks []Link
	Steps            []Step
	Approvals        []Approval
	Comments         []Comment
	Attachments      []Attachment
}

// Detail says how much of an item to read. Each of its lists implies [Fields].
type Detail uint

// The details of an item.
const (
	Fields Detail = 1 << iota
	Links
	Backlinks
	Steps
	Approvals
	Comments
	Attachments

	Summary    Detail = 0 // id, type, title and status
	Everything        = Attachments<<1 - 1
)

var itemID = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]{0,100}-\d{1,12}$`)

// IsItemID reports whether id has the form of a work item's id, such as PU-12.
func IsItemID(id string) bool { return itemID.MatchString(id) }

// ItemURL returns the address at which a person sees an item.
func (p Project) ItemURL(id string) string {
	return fmt.Sprintf("%s/redirect/project/%s/workitem?id=%s", p.client.server.base, url.PathEscape(p.ID), url.QueryEscape(id))
}

func (p Project) item(id string, below ...string) request {
	return p.at("workitems", id).below(below...)
}

// Item reads one item by its id, and so never through the search index, which
// can lag. Its lists are read beside it, each from its own endpoint.
func (p Project) Item(ctx context.Context, id string, detail Detail) (*Item, error) {
	missing := fmt.Errorf("there is no work item %.120q in %s: %w", id, p.ID, ErrNotFound)
	if !IsItemID(id) {
		return nil, missing
	}
	var answer single[attributes]
	var lists errgroup.Group
	item := &Item{ID: id}
	for _, l := range itemLists {
		if detail&l.detail != 0 {
			lists.Go(func() error { return l.fetch(ctx, p, item) })
		}
	}
	err := p.client.do(ctx, withDetail(p.item(id), min(detail, Fields)), &answer)
	switch listsErr := lists.Wait(); {
	case errors.Is(err, ErrNotFound), err == nil && answer.Data.ID != p.full(id):
		return nil, missing
	case err != nil:
		return nil, err
	case listsErr != nil:
		return nil, listsErr
	}
	return item, p.complete(ctx, item, answer.Data, indexOf(answer.Included), min(detail, Fields))
}

// Items reads several items in few requests. Those that do not exist are left out.
func (p Project) Items(ctx context.Context, ids []string, detail Detail) (map[string]*Item, error) {
	return p.items(ctx, ids, detail, ErrNotFound)
}

// ReadableItems is [Project.Items], but also leaves out those that the user has no permission to read.
func (p Project) ReadableItems(ctx context.Context, ids []string, detail Detail) (map[string]*Item, error) {
	return p.items(ctx, ids, detail, ErrNotFound, ErrForbidden)
}

// items leaves out each item whose reading fails with one of the errors in skip.
func (p Project) items(ctx context.Context, ids []string, detail Detail, skip ...error) (map[string]*Item, error) {
	m, err := p.client.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	ids = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool { return !IsItemID(id) })
	var mu sync.Mutex
	items := make(map[string]*Item, len(ids))
	const perQuery = 100 // keeps the URL well under the 8 KB that Apache takes
	batches, ctx := errgroup.WithContext(ctx)
	for batch := range slices.Chunk(ids, min(perQuery, m.Limits.PageSize)) {
		batches.Go(func() error {
			found, err := p.batch(ctx, batch, detail, skip)
			mu.Lock()
			defer mu.Unlock()
			for _, item := range found {
				if item != nil {
					items[item.ID] = item
				}
			}
			return err
		})
	}
	return items, batches.Wait()
}

// batch finds items with one query, then reads by id whatever that left out or cut short.
func (p Project) batch(ctx context.Context, ids []string, detail Detail, skip []error) ([]*Item, error) {
	var answer page[resource[attributes]]
	if len(ids) > 1 {
		var err error
		query := withDetail(p.at("workitems"), detail).with("query", "id:("+strings.Join(ids, " ")+")")
		if answer, err = getPage[resource[attributes]](ctx, p.client, query, 1, len(ids)); err != nil {
			return nil, err
		}
	}
	items, included := make([]*Item, len(ids)), indexOf(answer.Included)
	var rest errgroup.Group
	for i, id := range ids {
		at := slices.IndexFunc(answer.Data, func(r resource[attributes]) bool { return r.ID == p.full(id) })
		rest.Go(func() error {
			if at >= 0 {
				items[i] = &Item{ID: id}
				return p.complete(ctx, items[i], answer.Data[at], included, detail)
			}
			item, err := p.Item(ctx, id, detail)
			if slices.ContainsFunc(skip, func(cause error) bool { return errors.Is(err, cause) }) {
				return nil
			}
			items[i] = item
			return err
		})
	}
	return items, rest.Wait()
}

func (item *Item) fill(r resource[attributes], included index) error {
	item.Values = valuesOf(r)
	item.Type, item.Title, item.Status = item.Values["type"].String(), item.Values["title"].String(), item.Values["status"].String()
	if module := r.Relationships["module"].id(); module != "" {
		_, name, _ := strings.Cut(module, "/")
		item.Document, _ = ParseDocumentName(name)
		if documents, ok := lookUp[documentAttributes](included, "documents", []string{module}); ok {
			item.DocumentStatus = documents[0].Attributes.Status
		}
	}
	return r.whole()
}

// CreateItems makes items, all or none, and returns their ids. Each needs a type.
func (p Project) CreateItems(ctx context.Context, items ...Values) ([]string, error) {
	resources := make([]resource[attributes], len(items))
	for i, values := range items {
		resources[i] = values.resource("")
	}
	ids, err := create(ctx, p.client, p.at("workitems"), resources...)
	for i, id := range ids {
		ids[i], _ = p.local(id)
	}
	return ids, err
}

// Update sets some fields of an item. A list replaces the whole list.
func (p Project) Update(ctx context.Context, id string, values Values) error {
	return patch(ctx, p.client, p.item(id), values.resource(p.full(id)))
}
