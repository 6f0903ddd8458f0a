package polarion

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// SearchAll returns the ids of all items that match a query, as far as the index has them.
func (p Project) SearchAll(ctx context.Context, query string) (ids []string, _ error) {
	for page := 1; ; page++ {
		hits, err := p.Search(ctx, Search{Query: query, Page: page})
		ids = append(ids, each(hits.Items, func(item *Item) string { return item.ID })...)
		if err != nil || !hits.More {
			return ids, err
		}
	}
}

// Candidates returns the items that match a query, and also every item that is
// too new for the index, whether it matches or not. The caller tells them apart.
func (p Project) Candidates(ctx context.Context, query string) (map[string]*Item, error) {
	found, err := p.unindexed(ctx) // first, so that an item that is indexed meanwhile is not missed
	if err != nil {
		return nil, err
	}
	ids, err := p.SearchAll(ctx, query)
	if err != nil {
		return nil, err
	}
	indexed, err := p.ReadableItems(ctx, ids, Fields)
	maps.Copy(found, indexed)
	return found, err
}

// unindexed relies on items being numbered in order. It reads on from the
// newest that the index has, until a whole stretch of numbers is not in use.
func (p Project) unindexed(ctx context.Context) (map[string]*Item, error) {
	const stretch = 5
	project, err := getOne[struct {
		Prefix string `json:"trackerPrefix"`
	}](ctx, p.client, p.at().fields("projects", "trackerPrefix"))
	if err != nil {
		return nil, err
	}
	newest, err := p.Search(ctx, Search{Sort: "-created"})
	if err != nil {
		return nil, err
	}
	prefix, last := project.Attributes.Prefix+"-", 0
	for _, item := range newest.Items {
		if n, err := strconv.Atoi(strings.TrimPrefix(item.ID, prefix)); err == nil {
			last = max(last, n)
		}
	}
	found := map[string]*Item{}
	for ; ; last += stretch {
		var ids []string
		for i := range stretch {
			ids = append(ids, fmt.Sprint(prefix, last+1+i))
		}
		more, err := p.ReadableItems(ctx, ids, Fields)
		if maps.Copy(found, more); err != nil || len(more) == 0 {
			return found, err
		}
	}
}
