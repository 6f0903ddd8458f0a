package items

import (
	"cmp"
	"context"
	"slices"

	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/polarion"
)

func init() {
	register(tool{
		name: "list_documents", readOnly: true, plan: taking(planList),
		access: input.Read, kind: input.Document,
		description: "Lists the project's documents (LiveDocs) by space/name.",
		arguments:   `"page": ` + aPage,
	})
}

type listing struct {
	Page int `json:"page"`
}

func planList(_ context.Context, c *call, args listing) (work, error) {
	return func(ctx context.Context) (string, error) {
		documents, err := c.project.Documents(ctx)
		if err != nil {
			return "", err
		}
		slices.SortFunc(documents, func(a, b *polarion.Document) int { return cmp.Compare(a.String(), b.String()) })
		page, total := cmp.Or(args.Page, 1), len(documents)
		documents = documents[min(total, (page-1)*pageSize):min(total, page*pageSize)]
		var s sheet
		s.page("documents", page, pageSize, len(documents), total, page*pageSize < total)
		hidden := c.hidden(ctx, each(documents, func(d *polarion.Document) input.Target { return c.aboutDocument(input.Read, d) }))
		for _, d := range documents {
			if hidden[d.String()] == "" {
				s.line("%s", documentSummary(d))
			} else {
				c.withheld = append(c.withheld, d.String())
			}
		}
		s.leftOut(len(hidden))
		return s.text(), nil
	}, nil
}

func documentSummary(d *polarion.Document) string {
	return d.String() + " (" + cmp.Or(d.Type, "no type") + ", " + cmp.Or(d.Status, "no status") + ") " + plain.Collapse(d.Title)
}
