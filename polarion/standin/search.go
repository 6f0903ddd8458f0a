package standin

import (
	"slices"
	"strings"

	"remit/polarion/standin/internal/lucene"
)

// A search is everything that decides which items a list holds.
type search struct {
	generation                 int
	user, project, query, sort string
}

func (c *call) listItems() (response, error) {
	key := search{c.generation, c.user.ID, c.param("project"), c.query.Get("query"), c.query.Get("sort")}
	hits, ok := c.searches.Get(key)
	if !ok {
		query, projects, err := c.scope(key.query)
		if err != nil {
			return response{}, err
		}
		hits = matching(c.candidates(projects, query), c.itemIndex, query, key.sort)
		c.searches.Add(key, hits)
	}
	return list(c, hits)
}

// scope parses a query and says which projects it reaches. A server that
// scopes a query by pasting it into a larger one can be led out of the project.
func (c *call) scope(text string) (lucene.Query, []*project, error) {
	query, err := parseQuery(text)
	switch {
	case c.project == nil:
		return query, c.visibleProjects(), err
	case c.opts.Quirks.ScopedQueries, err == nil && !query.SQL:
		return query, []*project{c.project}, err
	case err == nil:
		return query, inKeyOrder(c.Projects), nil
	}
	pasted, stillBad := lucene.Parse(`(project.id:"` + c.project.ID + `" AND ` + text + `)`)
	if stillBad != nil {
		return query, nil, err
	}
	return pasted, inKeyOrder(c.Projects), nil
}

func parseQuery(text string) (lucene.Query, error) {
	query, err := lucene.Parse(text)
	if err != nil {
		return query, badParameter("query", "The query cannot be parsed %v.", err)
	}
	return query, nil
}

// candidates returns the indexed items that a query could match. It looks up a
// batch of ids, or else reading a whole project in batches would take quadratic time.
func (c *call) candidates(projects []*project, query lucene.Query) []*item {
	var items []*item
	ids, byID := query.OneOf("id")
	for _, p := range projects {
		if byID {
			items = append(items, c.numberedLike(p, ids)...)
		} else {
			items = append(items, p.Items...)
		}
	}
	if c.opts.Quirks.IndexLag {
		items = slices.DeleteFunc(items, func(it *item) bool { return it.Serial > c.Indexed })
	}
	return items
}

// numberedLike returns the items that have the numbers in ids, oldest first. It leaves the prefixes to the query, which ignores their case.
func (c *call) numberedLike(p *project, ids []string) (items []*item) {
	for _, id := range ids {
		if it := c.items[p.ID+"/"+p.Prefix+"-"+id[strings.LastIndex(id, "-")+1:]]; it != nil {
			items = append(items, it)
		}
	}
	slices.SortFunc(items, func(a, b *item) int { return a.Serial - b.Serial })
	return slices.Compact(items)
}

// listMatching answers with what the request's query finds in all.
func listMatching[E entity](c *call, all []E, indexOf func(E) index) (response, error) {
	query, err := parseQuery(c.query.Get("query"))
	if err != nil {
		return response{}, err
	}
	return list(c, matching(all, indexOf, query, c.query.Get("sort")))
}

// matching filters and sorts all. A field in order that starts with - or ~ descends.
func matching[E any](all []E, indexOf func(E) index, query lucene.Query, order string) []E {
	type hit struct {
		found E
		keys  []string
	}
	fields := strings.FieldsFunc(order, func(r rune) bool { return r == ',' || r == ' ' })
	var hits []hit
	for _, e := range all {
		if doc := indexOf(e); query.Match(doc) {
			hits = append(hits, hit{e, sortKeys(doc, fields)})
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return compareKeys(a.keys, b.keys, fields) })
	found := make([]E, len(hits))
	for i, h := range hits {
		found[i] = h.found
	}
	return found
}

func sortKeys(doc index, fields []string) []string {
	keys := make([]string, len(fields))
	for i, name := range fields {
		keys[i] = strings.Join(doc(strings.TrimLeft(name, "-~")+sortSuffix).Keys, " ")
	}
	return keys
}

func compareKeys(a, b, fields []string) int {
	for i, name := range fields {
		switch order := lucene.Compare(a[i], b[i]); {
		case order == 0:
		case name[0] == '-' || name[0] == '~':
			return -order
		default:
			return order
		}
	}
	return 0
}
