package items

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"remit/gateway/alm"
	"remit/gateway/input"
	"remit/polarion"
)

func init() {
	register(tool{
		name: "query_work_items", readOnly: true, plan: taking(planQuery), required: []string{"query"},
		access: input.Read, kind: input.Item,
		description: "Searches the project's work items with a Polarion Lucene query, and lists one page of hits.",
		arguments: `
			"query": {"type": "string", "description": "Such as: type:requirement AND status:(draft in_review) AND title:alarm*. Operators are upper case, and a blank means OR. linkedWorkItems:PU-1 finds what links to PU-1; NOT HAS_VALUE:severity, what lacks a field; created:[20310101 TO 20311231], a period. Empty matches everything; headings need type:heading."},
			"sort": {"type": "string", "pattern": "^-?[A-Za-z][A-Za-z0-9_]{0,99}$", "description": "A field, after - to descend; id by default."},
			"page": ` + aPage,
	})
}

const (
	aPage    = `{"type": "integer", "minimum": 1, "maximum": 1000000, "description": "From 1."}`
	pageSize = 100
)

type query struct {
	Query string `json:"query"`
	Sort  string `json:"sort"`
	Page  int    `json:"page"`
}

// planQuery leaves checking the query to the work, so that a bad one is recorded.
func planQuery(_ context.Context, c *call, args query) (work, error) {
	return func(ctx context.Context) (string, error) {
		page := cmp.Or(args.Page, 1)
		search := polarion.Search{Query: args.Query, WithoutTypes: c.hiddenTypes(ctx), Sort: args.Sort, Page: page, Size: pageSize}
		if args.Query == "*" { // as models write "everything", which Polarion rejects
			search.Query = ""
		}
		if !strings.Contains(args.Query, headingType) {
			search.WithoutTypes = append(search.WithoutTypes, headingType)
		}
		hits, err := c.project.Search(ctx, search)
		if err != nil {
			return "", err
		}
		var s sheet
		s.page("hits", page, hits.Size, len(hits.Items), hits.Total, hits.More)
		hidden := c.hiddenItems(ctx, hits.Items)
		for _, it := range hits.Items {
			if hidden[it.ID] == "" {
				s.line("%s", summary(it))
			}
		}
		if s.leftOut(len(hidden)); len(hits.Items) == 0 && page == 1 && strings.Contains(args.Query, ":") {
			s.line("Polarion says the same for a field or a value that does not exist, and a custom field's option may need field.KEY:id.")
		}
		return s.text(), nil
	}, nil
}

// hiddenTypes returns those of Remit's own types that the agent may not read.
// They are kept out of a search, whose count would otherwise tell of their text.
func (c *call) hiddenTypes(ctx context.Context) []string {
	kinds := each(alm.Types, func(itemType string) input.Target {
		return c.about(input.Read, &polarion.Item{ID: itemType, Type: itemType})
	})
	return slices.Sorted(maps.Keys(c.hidden(ctx, kinds)))
}

// page says which part of a list follows. A total of 0 is unknown.
func (s *sheet) page(what string, number, size, count, total int, more bool) {
	first := (number-1)*size + 1
	switch {
	case count == 0 && number == 1:
		s.line("No %s.", what)
	case count == 0:
		s.line("No %s on page %d: the list ends before it.", what, number)
	case total == 0:
		s.line("%d–%d of more %s; go on with page %d.", first, first+count-1, what, number+1)
	case more:
		s.line("%d–%d of %d %s; go on with page %d.", first, first+count-1, total, what, number+1)
	default:
		s.line("%d–%d of %d %s.", first, first+count-1, total, what)
	}
}

func (s *sheet) leftOut(count int) {
	if count > 0 {
		s.line("(%d of these withheld by the policy)", count)
	}
}
